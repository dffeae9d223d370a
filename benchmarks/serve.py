"""Load `postwarden serve`, pinned to one core, with one post a request over kept-alive connections (Linux)."""

import asyncio
import gc
import os
import random
import re
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, islice
from pathlib import Path

import click
import httptools
import numpy as np
import orjson

from benchmarks.commands import POSTWARDEN, cost_of, cost_since
from benchmarks.learner import tagged_tweets
from training.labelled import read_labelled

_LEAST_RATE, _MOST_P99_MILLISECONDS = 2000, 10
_OPEN_LOOP_CONNECTIONS, _WARM_UP = 256, 500


def distinct_posts(data: Path) -> list[str]:
    files = ("olid/olid-training-v1.0.tsv", "trac1/agr_en_train.csv", "trac1/agr_hi_train.csv")
    texts = sorted({text for file in files for text in read_labelled(data / file).texts} | {*tagged_tweets(data)})
    random.Random(0).shuffle(texts)
    return texts


def as_request(text: str) -> bytes:
    body = orjson.dumps({"text": text})
    head = (
        b"POST /v1/classify HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    )
    return head % len(body) + body


class Load:
    """A request's time runs from when it was due, so any wait for a connection, or for this client, counts too."""

    def __init__(self, count: int) -> None:
        self.idle: deque[Client] = deque()
        self.waiting: deque[tuple[bytes, float]] = deque()
        self.seconds: list[float] = []
        self.done, self._count = asyncio.get_running_loop().create_future(), count

    def send(self, request: bytes, due: float) -> None:
        self.waiting.append((request, due))
        if self.idle:
            self.idle.pop().take_next()

    def answered(self, due: float) -> None:
        self.seconds.append(time.perf_counter() - due)
        if len(self.seconds) == self._count:
            self.done.set_result(None)

    def fail(self, cause: str) -> None:
        if not self.done.done():
            self.done.set_exception(click.ClickException(cause))


class Client(asyncio.Protocol):
    def __init__(self, load: Load) -> None:
        self._load, self._parser = load, httptools.HttpResponseParser(self)

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self._load.idle.append(self)

    def connection_lost(self, _: Exception | None) -> None:
        self._load.fail("the server closed a connection")

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_complete(self) -> None:
        if (status := self._parser.get_status_code()) != 200:
            self._load.fail(f"the server answered {status}")
        self._load.answered(self._due)
        self.take_next()

    def take_next(self) -> None:
        if self._load.waiting:
            request, self._due = self._load.waiting.popleft()
            self.transport.write(request)
        else:
            self._load.idle.append(self)


async def run(port: int, requests: list[bytes], connections: int, rate: float | None) -> tuple[float, list[float]]:
    """The requests a second, and each one's time. With a rate they come at random, whether or not answers do."""
    load, chance = Load(len(requests)), random.Random(0)
    for _ in range(connections):
        await asyncio.get_running_loop().create_connection(lambda: Client(load), "127.0.0.1", port)
    delays = list(accumulate(chance.expovariate(rate) if rate else 0 for _ in requests))
    start = time.perf_counter()
    for request, delay in zip(requests, delays, strict=True):
        while time.perf_counter() < start + delay:
            await asyncio.sleep(0)  # Spins on the client's own core, as a timer is only good to a millisecond.
        load.send(request, start + delay)
    await load.done
    reached = len(requests) / (time.perf_counter() - start)
    for client in load.idle:
        client.transport.close()
    return reached, load.seconds


@contextmanager
def server_on(core: int) -> Iterator[tuple[int, int]]:
    """Its process id and port."""
    command = [*POSTWARDEN, "serve", "--port", "0", "--device", "cpu"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: os.sched_setaffinity(0, {core})
    ) as server:
        try:
            if not (ready := re.search(r"Ready at \S+:(\d+)", line := server.stderr.readline().decode())):
                raise click.ClickException(f"the server did not start: {line}")
            yield server.pid, int(ready[1])
        finally:
            server.kill()


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--requests", "count", default=25_000, show_default=True, help="In each of the three runs.")
@click.option("--connections", default=64, show_default=True, help="For the run at full speed.")
def main(data: Path, count: int, connections: int) -> None:
    texts, cores = distinct_posts(data), os.sched_getaffinity(0)
    if len(cores) < 2:
        raise click.ClickException("the client needs a core of its own: run this on two or more")
    if _WARM_UP + 3 * count > len(texts):
        raise click.UsageError(f"No post is sent twice, so --requests can be {(len(texts) - _WARM_UP) // 3} at most.")
    requests = iter([as_request(text) for text in texts])
    gc.disable()  # The client's pauses would count against the server.
    with server_on(max(cores)) as (pid, port):
        os.sched_setaffinity(0, cores - {max(cores)})
        asyncio.run(run(port, list(islice(requests, _WARM_UP)), connections, None))

        def measure(name: str, rate: float | None) -> tuple[float, float]:
            batch, before = list(islice(requests, count)), cost_of(pid)
            reached, seconds = asyncio.run(run(port, batch, _OPEN_LOOP_CONNECTIONS if rate else connections, rate))
            cost, (p50, p99) = cost_since(before, pid), np.percentile(seconds, [50, 99]) * 1000
            times = f"{p50:.1f} | {p99:.1f}" if rate else " | "
            print(f"| {name} | {reached:,.0f} | {count / cost.cpu_seconds:,.0f} | {times} | {cost.megabytes:.0f} |")
            return reached, p99

        print(f"{count:,} distinct posts a run, of {np.mean([len(text) for text in texts]):.0f} characters\n")
        print("| Load | Requests a second | Requests a CPU-second | p50 ms | p99 ms | Peak MB |\n" + "| --- " * 6 + "|")
        full, _ = measure(f"Full speed, {connections} connections", None)
        worst = max(measure("Half of that", full / 2)[1], measure("1,000 a second", 1000)[1])
    if full < _LEAST_RATE or worst >= _MOST_P99_MILLISECONDS:
        raise click.ClickException(
            f"the targets are {_LEAST_RATE:,} a second and p99 under {_MOST_P99_MILLISECONDS} ms"
        )


if __name__ == "__main__":
    main()
