"""Run postwarden's commands as users do, in processes of their own, and see what they cost once started (Linux)."""

import asyncio
import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.request import urlopen

import orjson
import psutil
from prometheus_client.parser import text_string_to_metric_families

from postwarden.worker.kafka.tail import follow
from postwarden.worker.settings import Settings

POSTWARDEN = [sys.executable, "-m", "postwarden"]
# Between them they make a command load all that it leaves until it is needed, which is part of its start.
_OPENERS = ["ready?", "Gracias por la ayuda, mis queridos amigos", "Привет всем", "so it goes. " * 60]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    megabytes: float  # The peak.


def own_topics(brokers: str, redis_url: str | None = None) -> Settings:
    name = uuid.uuid4().hex
    topics = {"input_topic": f"{name}.posts", "output_topic": f"{name}.labeled", "dead_letter_topic": f"{name}.dead"}
    return Settings(brokers, **topics, group=name, redis_url=redis_url, device="cpu")


def with_metrics(settings: Settings) -> Settings:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return replace(settings, metrics_port=free.getsockname()[1])


def metric(settings: Settings, name: str) -> float:
    """0 until the command serves it."""
    with suppress(OSError), urlopen(f"http://127.0.0.1:{settings.metrics_port}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
        return next(each.samples[0].value for each in families if each.name == f"postwarden_{name}")
    return 0


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "the command has stopped"
        time.sleep(0.25)


def as_lines(texts: list[str]) -> bytes:
    return b"".join(orjson.dumps({"id": number, "text": text}) + b"\n" for number, text in enumerate(texts))


@contextmanager
def started(command: list[str], settings: Settings) -> Iterator[subprocess.Popen[bytes]]:
    environment = os.environ | settings.as_variables()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*POSTWARDEN, *command], env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def publish(texts: list[str], settings: Settings) -> None:
    with started(["publish", "-"], settings) as process:
        process.communicate(as_lines(texts))
        assert process.returncode == 0


def time_batches(classify: Callable[[list[str]], object], texts: list[str], size: int = 1000) -> Cost:
    start = time.process_time()
    for first in range(0, len(texts), size):
        classify(texts[first : first + size])
    return Cost(time.process_time() - start, 0)


def time_classify(texts: list[str], folder: Path) -> Cost:
    """The clock runs from the openers' verdicts to the last post's."""
    (folder / "posts.jsonl").write_bytes(as_lines(texts))
    with started(["classify"], Settings(device="cpu")) as process:
        process.stdin.write(as_lines(_OPENERS))
        process.stdin.flush()
        for _ in _OPENERS:
            process.stdout.readline()
        before = cost_of(process.pid)
        with subprocess.Popen(["cat", folder / "posts.jsonl"], stdout=process.stdin):
            for _ in texts:
                process.stdout.readline()
        return cost_since(before, process.pid)


def time_whole(*command: str | Path) -> tuple[float, float]:
    """From its start to its end: seconds by the clock, and of CPU."""
    start, process = (
        time.perf_counter(),
        subprocess.Popen([*POSTWARDEN, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def take_one_core() -> None:
    """For this process, and those that it starts from now on."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def table_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table_head(*headings: str) -> None:
    print()
    table_row(*headings)
    table_row(*["---"] * len(headings))


def time_run(texts: list[str], settings: Settings) -> Cost:
    """The worker is paused while the posts are published, so that it meets a backlog."""
    with started(["run"], settings) as worker:
        publish(_OPENERS, settings)
        asyncio.run(_await_verdicts(settings, len(_OPENERS)))
        psutil.Process(worker.pid).suspend()
        publish(texts, settings)
        before = cost_of(worker.pid)
        psutil.Process(worker.pid).resume()
        asyncio.run(_await_verdicts(settings, len(_OPENERS) + len(texts)))
        return cost_since(before, worker.pid)


def cost_of(pid: int) -> Cost:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    process_clock = ~pid << 3 | 2  # As clock_getcpuclockid makes it: every thread's time, to the nanosecond.
    return Cost(time.clock_gettime(process_clock), int(status["VmHWM"].split()[0]) / 1000)


def cost_since(before: Cost, pid: int) -> Cost:
    now = cost_of(pid)
    return replace(now, cpu_seconds=now.cpu_seconds - before.cpu_seconds)


async def _await_verdicts(settings: Settings, count: int) -> None:
    async with asyncio.timeout(300), aclosing(follow(settings)) as batches:
        async for verdicts in batches:
            if (count := count - len(verdicts)) <= 0:
                return
