"""A real learner on the local stack, for the hashtag benchmarks."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.commands import own_topics, publish, started
from worker.local.stack import Stack
from worker.settings import Settings


def tagged_tweets(data: Path) -> list[str]:
    return [line for line in (data / "unlabelled/tweets_en.txt").read_text("utf-8").split("\n") if "#" in line]


@dataclass(frozen=True)
class RunningLearner:
    settings: Settings
    pid: int

    def metric(self, name: str) -> float:
        with suppress(OSError), urlopen(f"http://127.0.0.1:{self.settings.metrics_port}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
            return next(each.samples[0].value for each in families if each.name == f"postwarden_learner_{name}")
        return 0

    def wait_for(self, records: int) -> None:
        """Until it has read or skipped this many."""
        deadline = time.monotonic() + 300
        while self.metric("records") + self.metric("skipped_records") < records:
            assert time.monotonic() < deadline, "the learner has stopped"
            time.sleep(0.25)


@contextmanager
def running_learner(stack: Stack) -> Iterator[RunningLearner]:
    """On one core, and ready: it has read one record."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings = replace(own_topics(stack.brokers, stack.redis_url), metrics_port=free.getsockname()[1])
    with started(["hashtags"], settings) as process:
        os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
        learner = RunningLearner(settings, process.pid)
        publish(["ready?"], settings)
        learner.wait_for(1)
        yield learner
