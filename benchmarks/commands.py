"""Time postwarden's commands as users run them: in processes of their own, once those have started."""

import asyncio
import os
import subprocess
import sys
import uuid
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path

import orjson
import psutil

from worker.kafka.tail import follow
from worker.settings import Settings

POSTWARDEN = [sys.executable, "-m", "postwarden"]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    megabytes: float  # The peak.


def write_posts(texts: list[str], path: Path) -> Path:
    path.write_bytes(b"".join(orjson.dumps({"id": number, "text": text}) + b"\n" for number, text in enumerate(texts)))
    return path


def time_classify(texts: list[str], folder: Path) -> Cost:
    """The clock runs from the first post's verdict to the last one's."""
    command = [*POSTWARDEN, "classify", "--device=cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin
        assert process.stdout
        process.stdin.write(b'{"text": "ready?"}\n')
        process.stdin.flush()
        process.stdout.readline()
        before = _cost(process.pid)
        with subprocess.Popen(["cat", write_posts(texts, folder / "posts.jsonl")], stdout=process.stdin):
            for _ in texts:
                process.stdout.readline()
        return _since(before, process.pid)


def time_run(texts: list[str], folder: Path, brokers: str) -> Cost:
    """The worker is paused while the posts are published, so that it meets a backlog."""
    name = uuid.uuid4().hex
    settings = Settings(brokers, f"{name}.posts", f"{name}.labeled", f"{name}.dead", group=name)
    names = ("brokers", "input_topic", "output_topic", "dead_letter_topic", "group")
    environment = os.environ | {f"POSTWARDEN_{name.upper()}": getattr(settings, name) for name in names}

    def publish(posts: list[str]) -> None:
        command = [*POSTWARDEN, "publish", str(write_posts(posts, folder / "posts.jsonl"))]
        subprocess.run(command, env=environment, check=True, capture_output=True)

    with subprocess.Popen([*POSTWARDEN, "run", "--device=cpu"], env=environment, stderr=subprocess.DEVNULL) as worker:
        try:
            publish(["ready?"])
            asyncio.run(_await_verdicts(settings, 1))
            psutil.Process(worker.pid).suspend()
            publish(texts)
            before = _cost(worker.pid)
            psutil.Process(worker.pid).resume()
            asyncio.run(_await_verdicts(settings, 1 + len(texts)))
            return _since(before, worker.pid)
        finally:
            psutil.Process(worker.pid).resume()
            worker.terminate()


async def _await_verdicts(settings: Settings, count: int) -> None:
    async with asyncio.timeout(300), aclosing(follow(settings)) as batches:
        async for verdicts in batches:
            if (count := count - len(verdicts)) <= 0:
                return


def _cost(pid: int) -> Cost:
    process = psutil.Process(pid)
    nanoseconds = sum(
        int(Path(f"/proc/{pid}/task/{thread.id}/schedstat").read_text().split()[0]) for thread in process.threads()
    )
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return Cost(nanoseconds / 1e9, int(status["VmHWM"].split()[0]) / 1000)


def _since(before: Cost, pid: int) -> Cost:
    now = _cost(pid)
    return replace(now, cpu_seconds=now.cpu_seconds - before.cpu_seconds)
