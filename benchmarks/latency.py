"""Time posts from their publishing to their verdicts, with a worker that has a core to itself (Linux)."""

import asyncio
import gc
import os
import time
from contextlib import aclosing
from pathlib import Path

import click
import numpy as np
import orjson
import uvloop

from benchmarks.commands import as_lines, own_topics, publish, started, table_head, table_row, time_run
from benchmarks.inputs import many_posts
from benchmarks.speed import store_vectors
from postwarden.worker.kafka.cluster import ensure_topics
from postwarden.worker.kafka.sender import open_producer, send
from postwarden.worker.kafka.tail import follow
from postwarden.worker.local.stack import local_stack
from postwarden.worker.logs import start_logging
from postwarden.worker.settings import Settings

_TICK, _SECONDS, _WARM_UP = 0.005, 10, 2


async def delays(texts: list[str], rate: float, settings: Settings) -> np.ndarray:
    """Open loop: a post is timed from when its tick was due, so a client that falls behind hides nothing."""
    records = [(str(number).encode(), line, []) for number, line in enumerate(as_lines(texts).splitlines())]
    (topic,), a_tick = await ensure_topics(settings, settings.input_topic), max(round(rate * _TICK), 1)
    arrivals: list[tuple[float, list[bytes]]] = []
    async with open_producer(settings, topic) as producer, aclosing(follow(settings)) as verdicts:
        while not await anext(verdicts):  # The verdict of the post that shows the worker is ready.
            pass
        start = time.perf_counter()

        async def publish_evenly() -> None:
            sent = 0
            while sent < len(records):
                await asyncio.sleep(start + sent / rate - time.perf_counter())
                due = (int((time.perf_counter() - start) * rate) // a_tick + 1) * a_tick
                await send(producer, topic, records[sent:due])
                sent = max(sent, due)

        async with asyncio.timeout(10 * _SECONDS), asyncio.TaskGroup() as tasks:
            tasks.create_task(publish_evenly())
            left = len(records)
            while left > 0:
                batch = await anext(verdicts)
                arrivals.append((time.perf_counter() - start, batch))
                left -= len(batch)
    pairs = np.array([(int(orjson.loads(each)["id"]), arrived) for arrived, batch in arrivals for each in batch])
    due = pairs[:, 0] // a_tick * a_tick / rate
    return (pairs[:, 1] - due)[due > _WARM_UP] * 1000


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    start_logging()
    posts, cores = many_posts(data), os.sched_getaffinity(0)
    own, others = {max(cores)}, cores - {max(cores)} or cores
    os.sched_setaffinity(0, others)
    with local_stack() as stack:
        store_vectors(posts, stack.redis_url)
        full_load = len(posts) / time_run(posts, own_topics(stack.brokers, stack.redis_url)).cpu_seconds
        gc.disable()
        table_head("Load", "Posts a second", "Median, ms", "p99, ms")
        # The untitled runs warm the broker up: its Java is slow until it has been compiled.
        for title, share in (*[(None, 0.5)] * 5, ("A fortieth", 0.025), ("A tenth", 0.1), ("Half", 0.5)):
            settings, rate = own_topics(stack.brokers, stack.redis_url), share * full_load
            os.sched_setaffinity(0, own)
            with started(["run"], settings):
                os.sched_setaffinity(0, others)
                publish(["ready?"], settings)
                found = uvloop.run(delays(posts[: int(rate * (_SECONDS + _WARM_UP))], rate, settings))
            if title:
                table_row(title, f"{rate:,.0f}", *(f"{each:.0f}" for each in np.percentile(found, (50, 99))))


if __name__ == "__main__":
    main()
