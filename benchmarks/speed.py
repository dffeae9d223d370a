"""Time `classify` and `run` on each kind of post, beside the plain ensemble, in one run on one core (Linux)."""

import tempfile
from pathlib import Path
from statistics import median

import click

from benchmarks.commands import own_topics, table_head, table_row, take_one_core, time_batches, time_classify, time_run
from benchmarks.inputs import kinds
from benchmarks.plain import PlainEnsemble
from postwarden.models.hashtags.learner import Learner
from postwarden.training.sources import read_source
from postwarden.worker.hashtags.bundled import load_space
from postwarden.worker.hashtags.store import VectorStore
from postwarden.worker.local.stack import local_stack
from postwarden.worker.logs import start_logging
from postwarden.worker.settings import Settings

_PLAIN_TAKES_ONE_IN = 5


def store_vectors(texts: list[str], redis_url: str) -> None:
    """As a learner beside the worker would have."""
    lexicon, space = load_space(Settings())
    learner = Learner(lexicon, space)
    lesson = learner.read(texts)
    VectorStore(redis_url, space).write(lesson.hashes, lesson.names, learner.learn(lesson))


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3, show_default=True, help="Each figure is the median of this many.")
def main(data: Path, rounds: int) -> None:
    start_logging()
    plain, of_tweets = PlainEnsemble(read_source("olid", data), epochs=0), None
    with local_stack() as stack, tempfile.TemporaryDirectory() as folder:
        take_one_core()  # After the broker has started, which may use any.
        table_head(
            *("Input", "Characters", "Plain, µs", "`classify`, µs", "Against plain", "A character, against tweets"),
            *("`run` with Redis, µs", "Against `classify`", "Its peak, MB"),
        )
        for name, texts in kinds(data).items():
            store_vectors(texts, stack.redis_url)
            sample, characters = texts[::_PLAIN_TAKES_ONE_IN], sum(map(len, texts)) / len(texts)
            # Paths take turns within a round, so that a noisy moment doesn't fall on one of them alone.
            costs = [
                (
                    time_batches(plain.classify, sample),
                    time_classify(texts, Path(folder)),
                    time_run(texts, own_topics(stack.brokers, stack.redis_url)),
                )
                for _ in range(rounds)
            ]
            peer, classify, run = (
                median(cost.cpu_seconds for cost in each) / len(posts) * 1e6
                for each, posts in zip(zip(*costs, strict=True), (sample, texts, texts), strict=True)
            )
            of_tweets = of_tweets or classify / characters
            table_row(
                *(f"{len(texts):,} {name}", round(characters), round(peer), f"{classify:.1f}"),
                *(f"{peer / classify:.1f}×", f"{of_tweets * characters / classify:.2f}×"),
                *(f"{run:.1f}", f"{classify / run:.2f}×", round(max(each[-1].megabytes for each in costs))),
            )


if __name__ == "__main__":
    main()
