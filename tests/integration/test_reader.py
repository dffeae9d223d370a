import asyncio

from postwarden.worker.kafka.cluster import ensure_topics
from postwarden.worker.kafka.consumer import GroupConsumer
from postwarden.worker.kafka.reader import Reader
from postwarden.worker.settings import Settings
from tests.integration.harness import publish_many


def read(topics, between):
    """The sizes of two batches. `between` is called in a thread, while the first is in hand."""

    async def fetch(reader):
        while not ((batch := await reader.fetch()) and batch.records):
            if batch:
                await reader.commit(batch.offsets)
        return len(batch.records)

    async def run():
        (topic,) = await ensure_topics(settings := Settings(topics.brokers), topics.input)
        async with asyncio.timeout(60), GroupConsumer(settings, topics.group, topic) as consumer:
            with Reader(consumer) as reader:
                first = await fetch(reader)
                await asyncio.to_thread(between, consumer)
                return first, await fetch(reader)

    return asyncio.run(run())


def test_a_batch_has_all_that_came_while_the_last_was_in_hand(topics):
    topics.create(topics.input)
    publish_many(topics, 1)
    assert read(topics, lambda _: [publish_many(topics, count) for count in (2, 3)]) == (1, 5)


def test_a_backlog_is_still_fetched_ahead(topics):
    topics.create(topics.input)
    publish_many(topics, 5000)
    paused = []
    read(topics, lambda consumer: paused.extend(consumer.paused()))
    assert not paused
