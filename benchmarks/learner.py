"""A real learner on the local stack, for the hashtag benchmarks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import metric, own_topics, publish, started, wait_until, with_metrics
from postwarden.worker.local.stack import Stack
from postwarden.worker.settings import Settings


def tagged_tweets(data: Path) -> list[str]:
    return [line for line in (data / "unlabelled/tweets_en.txt").read_text("utf-8").split("\n") if "#" in line]


@dataclass(frozen=True)
class RunningLearner:
    settings: Settings
    pid: int

    def metric(self, name: str) -> float:
        return metric(self.settings, f"learner_{name}")

    def wait_for(self, records: int) -> None:
        """Until it has read or skipped this many."""
        wait_until(lambda: self.metric("records") + self.metric("skipped_records") >= records)


@contextmanager
def running_learner(stack: Stack) -> Iterator[RunningLearner]:
    """On one core, and ready: it has read one record."""
    settings = with_metrics(own_topics(stack.brokers, stack.redis_url))
    with started(["hashtags"], settings) as process:
        os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
        learner = RunningLearner(settings, process.pid)
        publish(["ready?"], settings)
        learner.wait_for(1)
        yield learner
