"""One replica against two, each pinned to a core, on the same backlog. Also what a post costs the broker (Linux)."""

import os
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
import psutil

from benchmarks.commands import cost_of, cost_since, metric, own_topics, publish, started, wait_until, with_metrics
from postwarden.training.labelled import read_labelled
from postwarden.worker.local.stack import Stack, local_stack
from postwarden.worker.logs import start_logging


class Run(NamedTuple):
    per_cpu_second: float
    per_second: float
    megabytes: float
    broker_microseconds: float
    bytes_in: float
    bytes_out: float


def measure(stack: Stack, texts: list[str], cores: list[int], partitions: int) -> Run:
    """The replicas are paused while the posts are published, so that they meet a backlog."""
    settings = replace(own_topics(stack.brokers), session_timeout=60, partitions=partitions)
    replicas, broker = [with_metrics(settings) for _ in cores], stack.children[-1].process.pid
    with ExitStack() as cleanup:
        workers = []
        everywhere = os.sched_getaffinity(0)
        for core, replica in zip(cores, replicas, strict=True):
            os.sched_setaffinity(0, {core})  # Inherited by all its threads.
            workers.append(cleanup.enter_context(started(["run"], replica)).pid)
        os.sched_setaffinity(0, everywhere)
        wait_until(lambda: all(metric(replica, "assigned_partitions") for replica in replicas))
        for pid in workers:
            psutil.Process(pid).suspend()
        publish(texts, settings)
        before, start = {pid: cost_of(pid) for pid in (*workers, broker)}, time.monotonic()
        for pid in workers:
            psutil.Process(pid).resume()
        wait_until(lambda: sum(metric(replica, "records") for replica in replicas) >= len(texts))
        seconds = time.monotonic() - start
        *costs, brokers_cost = (cost_since(cost, pid) for pid, cost in before.items())
    return Run(
        len(texts) / sum(cost.cpu_seconds for cost in costs),
        len(texts) / seconds,
        max(cost.megabytes for cost in costs),
        brokers_cost.cpu_seconds / len(texts) * 1e6,
        *(stored_bytes(stack, topic) / len(texts) for topic in (settings.input_topic, settings.output_topic)),
    )


def stored_bytes(stack: Stack, topic: str) -> int:
    return sum(segment.stat().st_size for segment in stack.folder.glob(f"kafka-data/{topic}-*/*.log"))


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--posts", default=400_000, show_default=True, help="A round's backlog, of tweets taken in turn.")
@click.option("--rounds", default=5, show_default=True, help="Each figure is the median of this many.")
@click.option("--partitions", default=6, show_default=True, help="Of each topic.")
def main(data: Path, posts: int, rounds: int, partitions: int) -> None:
    start_logging()
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        raise click.ClickException("two replicas need two cores")
    tweets = read_labelled(data / "olid/olid-training-v1.0.tsv").texts
    texts = [tweets[number % len(tweets)] for number in range(posts)]
    with local_stack() as stack:
        # Taking turns, so that a noisy moment doesn't fall on one of them alone.
        pairs = [[measure(stack, texts, cores[-replicas:], partitions) for replicas in (1, 2)] for _ in range(rounds)]
    click.echo("| Replicas | Posts a CPU-second | Posts a second | Peak MB | Broker µs a post | Bytes in | Bytes out |")
    click.echo("| --- " * 7 + "|")
    for replicas, runs in enumerate(zip(*pairs, strict=True), start=1):
        figures = [median(column) for column in zip(*runs, strict=True)]
        click.echo(f"| {replicas} | " + " | ".join(f"{figure:,.{figure < 10:d}f}" for figure in figures) + " |")
    ratios = sorted(two.per_cpu_second / one.per_cpu_second for one, two in pairs)
    click.echo(f"Two keep {median(ratios):.1%} of the rate per CPU-second ({ratios[0]:.1%} to {ratios[-1]:.1%}).")


if __name__ == "__main__":
    main()
