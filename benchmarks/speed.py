"""Time the batch function, `classify` and `run` beside the plain ensemble, in one run on one core (Linux)."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click

from benchmarks.commands import Cost, own_topics, time_classify, time_run
from benchmarks.learner import tagged_tweets
from benchmarks.plain import PlainEnsemble
from models.hashtags.learner import Learner
from training.labelled import read_labelled
from worker.hashtags.bundled import load_space
from worker.hashtags.store import VectorStore
from worker.labelling import load_classifier
from worker.local.stack import local_stack
from worker.logs import start_logging
from worker.settings import Settings

_BATCH = 1000


def inputs(data: Path) -> dict[str, list[str]]:
    """No post is repeated to fill a run."""

    def texts(*files: str) -> list[str]:
        return [text for file in files for text in read_labelled(data / file).texts]

    return {
        "OLID tweets": texts("olid/olid-training-v1.0.tsv"),
        "TRAC-1 Hindi": texts("trac1/agr_hi_train.csv", "trac1/agr_hi_dev.csv"),
        "Wikipedia comments": texts("jigsaw/train.csv")[:6000],
        "tweets with hashtags": tagged_tweets(data),
        "tweets with a made-up tag each": [
            f"{tweet} #zq{number % 500}x" for number, tweet in enumerate(tagged_tweets(data)[:15_000])
        ],
    }


def time_batches(classify: Callable[[list[str]], object], texts: list[str]) -> Cost:
    start = time.process_time()
    for first in range(0, len(texts), _BATCH):
        classify(texts[first : first + _BATCH])
    return Cost(time.process_time() - start, 0)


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
    trac = read_labelled(data / "trac1/agr_en_train.csv")
    plain = PlainEnsemble(trac.texts, trac.labels["aggression"])
    classifier = load_classifier(Settings(device="cpu"))
    with local_stack() as stack, tempfile.TemporaryDirectory() as folder:
        # After the broker has started: it may use any core, and all that is timed shares this one.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        paths: dict[str, Callable[[list[str]], Cost]] = {
            "plain ensemble": lambda texts: time_batches(plain.classify, texts),
            "batch function": lambda texts: time_batches(lambda batch: classifier.classify(batch).as_dicts(), texts),
            "`classify`": lambda texts: time_classify(texts, Path(folder)),
            "`run` through Kafka": lambda texts: time_run(texts, own_topics(stack.brokers)),
            "`run` with Redis": lambda texts: time_run(texts, own_topics(stack.brokers, stack.redis_url)),
        }
        click.echo("| Input | Path | µs of CPU a post | Posts a CPU-second | Against plain | Peak MB |")
        click.echo("| --- | --- | --- | --- | --- | --- |")
        for name, texts in inputs(data).items():
            store_vectors(texts, stack.redis_url)
            # Paths take turns within a round, so that a noisy moment doesn't fall on one of them alone.
            costs = list(zip(*([path(texts) for path in paths.values()] for _ in range(rounds)), strict=True))
            seconds = [median(cost.cpu_seconds for cost in runs) / len(texts) for runs in costs]
            title = f"{len(texts):,} {name}, {sum(map(len, texts)) // len(texts)} characters"
            for path, each, runs in zip(paths, seconds, costs, strict=True):
                peak = round(max(cost.megabytes for cost in runs)) or ""
                click.echo(
                    f"| {title} | {path} | {each * 1e6:.1f} | {1 / each:,.0f} | {seconds[0] / each:.1f}× | {peak} |"
                )
                title = ""


if __name__ == "__main__":
    main()
