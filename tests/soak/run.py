"""A million posts through real workers and twenty faults. Fails if a post is lost, or if memory grows."""

import random
import tempfile
import time
from pathlib import Path
from statistics import median

import click
import psutil

from postwarden.worker.logs import start_logging
from tests.integration.faults import own_broker
from tests.integration.harness import Topics, wait_until
from tests.soak.faults import Faults
from tests.soak.stream import OUTPUT_LIMIT, feed, reckon

_MOST_GROWTH, _MOST_IDLE_MEGABYTES = 1.1, 2
_CLEAN = ("one_three_one", "slow_batch", "broken_model")  # These may repeat nothing.


class Soak:
    def __init__(self, topics, faults):
        self._topics, self._faults = topics, faults
        self._survivor = psutil.Process(faults.survivor.process.pid)
        self.posts, self.sizes, self.failures = 0, [], []

    def suffer(self, fault, posts):
        topics, waiting, start, repeats = self._topics, 0, time.monotonic(), self._repeats()

        def load(share=1):
            nonlocal waiting
            before, deadline = topics.committed(), time.monotonic() + 6  # Some faults have stopped the work already.
            feed(topics, numbers := range(self.posts, self.posts + round(posts * share)))
            self.posts = numbers.stop
            wait_until(lambda: topics.committed() > before or time.monotonic() > deadline)
            time.sleep(random.uniform(0, 0.3))
            waiting = self.posts - topics.committed()

        fault(load)
        survivor = self._faults.survivor
        topics.wait_until_drained()
        wait_until(lambda: survivor.probes() == (200, 200) and survivor.metric("assigned_partitions") == 6)
        self.sizes.append(self._megabytes())
        if (repeats := self._repeats() - repeats) and fault.__name__ in _CLEAN:
            self.failures.append(f"{fault.__name__} repeated posts")
        figures = (waiting, repeats, time.monotonic() - start, self.sizes[-1], self._survivor.num_fds())
        click.echo(f"| {fault.__name__} | " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |")

    def check_memory(self, idle_seconds):
        third = len(self.sizes) // 3  # The first third lets the allocator reach its working size.
        middle, last = median(self.sizes[third:-third]), median(self.sizes[-third:])
        before = self._megabytes()
        time.sleep(idle_seconds)
        growth = self._megabytes() - before
        click.echo(f"Memory: {middle:.0f} MB in the middle third, {last:.0f} in the last, {growth:+.1f} while idle.")
        if last > middle * _MOST_GROWTH or growth > _MOST_IDLE_MEGABYTES:
            self.failures.append("memory grew")

    def check_results(self):
        lost, wrong, repeats = reckon(self._topics, self.posts)
        click.echo(f"{self.posts:,} posts, {len(self.sizes)} faults: {lost} lost, {wrong} wrong, {repeats:,} repeated.")
        if lost or wrong:
            self.failures.append("posts lack their verdict or dead letter")

    def _repeats(self):
        return self._topics.size(self._topics.output) + self._topics.size(self._topics.dead) - self.posts

    def _megabytes(self):
        return self._survivor.memory_info().rss / 1e6


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True, help="Orders the faults, and picks their moments.")
@click.option("--outage", default=330, show_default=True, help="Seconds. aiokafka's longest timeout is 300.")
@click.option("--idle", default=90, show_default=True, help="Seconds without posts, at the end.")
def main(seed, outage, idle):
    start_logging()
    random.seed(seed)
    folder = Path(tempfile.mkdtemp(prefix="postwarden-soak-"))
    click.echo(f"The workers' logs are in {folder}", err=True)
    with own_broker() as broker:
        topics = Topics(broker.address, "soak", folder)
        try:
            topics.create(topics.output, partitions=6, max_message_bytes=OUTPUT_LIMIT)
            soak = Soak(topics, faults := Faults(topics, broker, outage))
            click.echo("| Fault | Posts waiting | Repeats | Seconds | MB | Open files |\n" + "| --- " * 6 + "|")
            for fault in (schedule := faults.schedule()):
                soak.suffer(fault, 1_000_000 // len(schedule))
            soak.check_memory(idle)
            assert faults.survivor.stop() == 0
            soak.check_results()
        finally:
            topics.kill_workers()
    if soak.failures:
        raise click.ClickException("; ".join(soak.failures))


if __name__ == "__main__":
    main()
