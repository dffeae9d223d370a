"""Put a file's posts on the input topic."""

import asyncio
from collections.abc import Callable, Iterator

from worker.files import Row
from worker.kafka.cluster import ensure_topics, explained_errors
from worker.kafka.sender import Record, fits, open_producer, send
from worker.posts import InvalidPost
from worker.settings import Settings


async def publish(settings: Settings, batches: Iterator[list[Row]], refuse: Callable[[int, InvalidPost], None]) -> int:
    """Return how many posts the broker took. `refuse` is told the number and the fault of each other row."""
    published = 0
    async with explained_errors(settings):
        (topic,) = await ensure_topics(settings, settings.input_topic)
        too_large = InvalidPost("record_too_large", f"the limit of topic {topic.name} is {topic.most_bytes} bytes")
        async with open_producer(settings, topic) as producer:
            # In a thread, as a pipe may keep us waiting and the producer has connections to keep up.
            while (rows := await asyncio.to_thread(next, batches, None)) is not None:
                records = []
                for number, raw, post in rows:
                    record: Record = ((str(number) if post.id is None else post.id).encode(), raw.strip(), [])
                    if isinstance(post, InvalidPost):
                        refuse(number, post)
                    elif not fits(record, topic):
                        refuse(number, too_large)
                    else:
                        records.append(record)
                await send(producer, topic, records)
                published += len(records)
    return published
