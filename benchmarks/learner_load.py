"""Feed the learner two million posts with ever new tags: at 3,000 a second for a while, then as fast as it goes."""

import random
import time
from pathlib import Path

import click
import psutil
from redis import Redis

from benchmarks.commands import as_lines, cost_of, cost_since, started
from benchmarks.learner import running_learner, tagged_tweets
from postwarden.worker.local.stack import local_stack
from postwarden.worker.logs import start_logging

_RATE, _STEP, _REPORT_EVERY, _BACKLOG = 3000, 1000, 250_000, 30_000


def spliced(tweets: list[list[str]], number: int) -> str:
    """Halves of two real tweets, a tag that five posts will use, and one that no other will."""
    first, second = random.choice(tweets), random.choice(tweets)
    return " ".join([*first[: len(first) // 2], *second[len(second) // 2 :], f"#wave{number // 5} #once{number}"])


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--posts", default=2_000_000, show_default=True)
def main(data: Path, posts: int) -> None:
    start_logging()
    random.seed(0)
    tweets = [tweet.split() for tweet in tagged_tweets(data)]
    click.echo("| Posts | Posts a second | µs of CPU a post | Skipped | Learner MB | Redis MB |")
    click.echo("| --- | --- | --- | --- | --- | --- |")
    with local_stack() as stack, running_learner(stack) as learner, started(["publish", "-"], learner.settings) as pipe:
        for first in range(0, posts, _REPORT_EVERY):
            before, start = cost_of(learner.pid), time.monotonic()
            for sent in range(first, first + _REPORT_EVERY, _STEP):
                if first == 0:
                    time.sleep(max(start + sent / _RATE - time.monotonic(), 0))
                elif sent % (10 * _STEP) == 0:
                    learner.wait_for(sent - _BACKLOG)
                pipe.stdin.write(as_lines([spliced(tweets, sent + number) for number in range(_STEP)]))
                pipe.stdin.flush()
            learner.wait_for(1 + first + _REPORT_EVERY)
            figures = (
                first + _REPORT_EVERY,
                _REPORT_EVERY / (time.monotonic() - start),
                cost_since(before, learner.pid).cpu_seconds / _REPORT_EVERY * 1e6,
                learner.metric("skipped_records"),
                psutil.Process(learner.pid).memory_info().rss / 1e6,
                Redis.from_url(stack.redis_url).info("memory")["used_memory"] / 1e6,
            )
            click.echo("| " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |")


if __name__ == "__main__":
    main()
