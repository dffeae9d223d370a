"""Send records in record batches, and wait until every replica has them."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import murmur2

from worker.kafka.cluster import Topic, client_options, started
from worker.settings import Settings

Headers = list[tuple[str, bytes | None]]
Record = tuple[bytes | None, bytes | None, Headers]  # Key, value and headers.

_MOST_BATCH_BYTES = 1 << 19
_BATCH_OVERHEAD, _HEADER_OVERHEAD = 100, 10  # Upper bounds, from Kafka's record format.


def fits(record: Record, topic: Topic) -> bool:
    key, value, headers = record
    size = len(key or b"") + len(value or b"") + _BATCH_OVERHEAD
    for name, content in headers:
        size += len(name.encode()) + len(content or b"") + _HEADER_OVERHEAD
    return size <= topic.most_bytes


@asynccontextmanager
async def open_producer(settings: Settings, *topics: Topic) -> AsyncIterator[AIOKafkaProducer]:
    batch_bytes = min(_MOST_BATCH_BYTES, *(topic.most_bytes for topic in topics))
    options = {"enable_idempotence": True, "acks": "all", "max_batch_size": batch_bytes}
    async with started(AIOKafkaProducer(**client_options(settings), **options)) as producer:
        yield producer


async def send(producer: AIOKafkaProducer, topic: Topic, records: Sequence[Record]) -> None:
    if not records:
        return
    partitions = len(await producer.partitions_for(topic.name))  # They can be added to while we run.
    by_partition = defaultdict(list)
    for record in records:
        # As the Java client places a key, so that verdicts can be joined with other streams.
        by_partition[(murmur2(record[0] or b"") & 0x7FFFFFFF) % partitions].append(record)
    await asyncio.gather(*(_send_to(producer, topic.name, partition, part) for partition, part in by_partition.items()))


async def _send_to(producer: AIOKafkaProducer, topic: str, partition: int, records: list[Record]) -> None:
    batches = [producer.create_batch()]
    for key, value, headers in records:
        # A full batch answers None. An empty one takes a record of any size.
        while batches[-1].append(timestamp=None, key=key, value=value, headers=headers) is None:
            batches.append(producer.create_batch())
    for batch in batches:
        delivery = await producer.send_batch(batch, topic, partition=partition)
        await delivery
