"""Load `postwarden serve`, pinned to one core, with one post a request over kept-alive connections (Linux).

Then do so beside a client that sends large requests, and compare the p99 with that of a quiet server.
"""

import asyncio
import gc
import os
import random
import re
import socket
import string
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, cycle, islice
from pathlib import Path

import click
import httptools
import numpy as np
import orjson
import psutil

from benchmarks.commands import POSTWARDEN, Cost, cost_of, table_head, table_row
from benchmarks.learner import tagged_tweets
from postwarden.training.labelled import read_labelled
from postwarden.worker.http.perspective.discovery import ANALYZE_PATH
from postwarden.worker.posts import MOST_CHARACTERS

_LEAST_RATE, _MOST_P99_MILLISECONDS, _MOST_P99_RATIO = 2000, 10, 5
_OPEN_LOOP_CONNECTIONS, _WARM_UP = 256, 500
_SMALL_RATE, _SMALL_BYTES, _PIECE = 500, 900, 1 << 16
_CLASSIFY, _EXPLAIN = "/v1/classify", "/v1/classify?explain=true"


def distinct_posts(data: Path) -> list[str]:
    files = ("olid/olid-training-v1.0.tsv", "trac1/agr_en_train.csv", "trac1/agr_hi_train.csv")
    texts = sorted({text for file in files for text in read_labelled(data / file).texts} | {*tagged_tweets(data)})
    random.Random(0).shuffle(texts)
    return texts


def as_request(content: object, path: str = _CLASSIFY, connection: str = "keep-alive") -> bytes:
    body = orjson.dumps(content)
    headers = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nConnection: {connection}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def large_loads(texts: list[str]) -> dict[str, tuple[int, list[bytes]]]:
    """Return each kind's number of connections, and the requests that they repeat."""
    chance = random.Random(0)

    def post(pieces: list[str] | str, length: int = MOST_CHARACTERS) -> dict[str, str]:
        return {"text": "".join(chance.choices(pieces, k=length))[:length]}

    ordinary, abusive = [f"{text} " for text in texts[:20_000]], ["you are a total moron. ", "shut up, idiot! "]
    disguised = ["y0u a r e a t.o.t.a.l m0r0n ", "youareanidiot ", "f*ck 𝐲𝐨𝐮 "]
    foreign = ["Gracias por la ayuda, amigos. ", "Привет, как дела? ", "今天天气很好。"]
    letters, signs = string.ascii_lowercase + " " * 4, "!?.,a1$@*"
    by_sentence = {"requestedAttributes": {"TOXICITY": {}}, "spanAnnotations": True}
    kinds = {
        "Ordinary posts": (1, _CLASSIFY, lambda: post(ordinary)),
        "Random letters": (1, _CLASSIFY, lambda: post(letters)),
        "Foreign posts": (1, _CLASSIFY, lambda: post(foreign)),
        "Disguised abuse": (8, _CLASSIFY, lambda: post(disguised)),
        "Abuse, explained": (1, _EXPLAIN, lambda: post(abusive)),
        "Random signs, explained": (8, _EXPLAIN, lambda: post([*signs * 20, " idiot "])),
        "Abuse of 4,000 characters, explained": (8, _EXPLAIN, lambda: post(abusive, 4000)),
        "Abuse of 900 characters, explained": (8, _EXPLAIN, lambda: post(abusive, 900)),
        "Random letters, 900 characters": (8, _CLASSIFY, lambda: post(letters, 900)),
        "Lists of 25 long posts": (4, _CLASSIFY, lambda: [post(ordinary) for _ in range(25)]),
        "Lists of 1,000 short posts": (4, _CLASSIFY, lambda: [{"text": each} for each in chance.sample(texts, 1000)]),
        "Perspective, by sentence": (8, ANALYZE_PATH, lambda: {"comment": post(abusive, 20_000), **by_sentence}),
        "2 MB of numbers in meta": (4, _CLASSIFY, lambda: {"text": "hello", "meta": [0.5] * 500_000}),
        "20 MB, refused": (4, _CLASSIFY, lambda: {"text": "a" * 20_000_000}),
    }
    return {
        name: (connections, [as_request(make(), path, "close") for _ in range(4)])
        for name, (connections, path, make) in kinds.items()
    }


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


async def run_beside(port: int, small: list[bytes], connections: int, large: list[bytes]) -> tuple[float, int]:
    """Return the small requests' p99 in milliseconds, and how many large ones were answered meanwhile."""
    requests, statuses, loop = cycle(large), [], asyncio.get_running_loop()

    async def send_large() -> None:
        for request in requests:
            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.setblocking(False)
                for start in range(0, len(request), _PIECE):  # In pieces, so that this client delays no small request.
                    await loop.sock_sendall(connection, request[start : start + _PIECE])
                    await asyncio.sleep(0)
                statuses.append((await loop.sock_recv(connection, _PIECE))[9:12])
                while await loop.sock_recv(connection, _PIECE):
                    await asyncio.sleep(0)

    async with asyncio.TaskGroup() as group:
        senders = [group.create_task(send_large()) for _ in range(connections)]
        _, seconds = await run(port, small, _OPEN_LOOP_CONNECTIONS, _SMALL_RATE)
        for sender in senders:
            sender.cancel()
    if unexpected := set(statuses) - {b"200", b"413"}:
        raise click.ClickException(f"the server answered a large request with {unexpected}")
    return np.percentile(seconds, 99) * 1000, len(statuses)


def cost_with_children(pid: int) -> Cost:
    costs = [cost_of(process.pid) for process in (psutil.Process(pid), *psutil.Process(pid).children())]
    return Cost(sum(cost.cpu_seconds for cost in costs), sum(cost.megabytes for cost in costs))


def worst_ratio(pid: int, port: int, texts: list[str], count: int) -> float:
    """Print the small requests' p99 beside each kind of large one, and return its highest ratio to the quiet p99."""
    small, ratios = [as_request({"text": text}) for text in texts if len(text.encode()) <= _SMALL_BYTES][:count], []
    loads = large_loads(texts)
    quiet = np.median([asyncio.run(run_beside(port, small, 0, []))[0] for _ in range(3)])
    table_head(f"Beside {_SMALL_RATE} small requests a second", "Connections", "Answered", "p99 ms", "Ratio", "Peak MB")
    table_row("Nothing", 0, 0, f"{quiet:.1f}", "1.0", f"{cost_with_children(pid).megabytes:.0f}")
    for name, (connections, large) in loads.items():
        p99, answered = asyncio.run(run_beside(port, small, connections, large))
        ratios.append(p99 / quiet)
        megabytes = cost_with_children(pid).megabytes
        table_row(name, connections, answered, f"{p99:.1f}", f"{ratios[-1]:.1f}", f"{megabytes:.0f}")
        time.sleep(1)  # For the batch that its client has left.
    return max(ratios)


@contextmanager
def server_on(core: int) -> Iterator[tuple[int, int]]:
    """Its process id and port."""
    command = [*POSTWARDEN, "serve", "--port", "0", "--device", "cpu"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: os.sched_setaffinity(0, {core})
    ) as server:
        try:
            line = next((line for line in server.stderr if b"Compiling" not in line), b"").decode()
            if not (ready := re.search(r"Ready at \S+:(\d+)", line)):
                raise click.ClickException(f"the server did not start: {line}")
            yield server.pid, int(ready[1])
        finally:
            server.kill()


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--requests", "count", default=25_000, show_default=True, help="In each of the three runs.")
@click.option("--connections", default=64, show_default=True, help="For the run at full speed.")
@click.option("--beside", default=2500, show_default=True, help="Small requests beside each kind of large one.")
def main(data: Path, count: int, connections: int, beside: int) -> None:
    texts, cores = distinct_posts(data), os.sched_getaffinity(0)
    if len(cores) < 2:
        raise click.ClickException("the client needs a core of its own: run this on two or more")
    if _WARM_UP + 3 * count > len(texts):
        raise click.UsageError(f"No post is sent twice, so --requests can be {(len(texts) - _WARM_UP) // 3} at most.")
    requests = iter([as_request({"text": text}) for text in texts])
    gc.disable()  # The client's pauses would count against the server.
    with server_on(max(cores)) as (pid, port):
        os.sched_setaffinity(0, cores - {max(cores)})
        asyncio.run(run(port, list(islice(requests, _WARM_UP)), connections, None))

        def measure(name: str, rate: float | None) -> tuple[float, float]:
            batch, before = list(islice(requests, count)), cost_with_children(pid)
            reached, seconds = asyncio.run(run(port, batch, _OPEN_LOOP_CONNECTIONS if rate else connections, rate))
            cost, (p50, p99) = cost_with_children(pid), np.percentile(seconds, [50, 99]) * 1000
            times = f"{p50:.1f} | {p99:.1f}" if rate else " | "
            per_cpu_second = count / (cost.cpu_seconds - before.cpu_seconds)
            print(f"| {name} | {reached:,.0f} | {per_cpu_second:,.0f} | {times} | {cost.megabytes:.0f} |")
            return reached, p99

        print(f"{count:,} distinct posts a run, of {np.mean([len(text) for text in texts]):.0f} characters\n")
        print("| Load | Requests a second | Requests a CPU-second | p50 ms | p99 ms | Peak MB |\n" + "| --- " * 6 + "|")
        full, _ = measure(f"Full speed, {connections} connections", None)
        worst = max(measure("Half of that", full / 2)[1], measure("1,000 a second", 1000)[1])
        ratio = worst_ratio(pid, port, texts, beside)
    if full < _LEAST_RATE or worst >= _MOST_P99_MILLISECONDS or ratio >= _MOST_P99_RATIO:
        raise click.ClickException(
            f"the targets are {_LEAST_RATE:,} a second, p99 under {_MOST_P99_MILLISECONDS} ms, "
            f"and a ratio under {_MOST_P99_RATIO}"
        )


if __name__ == "__main__":
    main()
