"""Send records in record batches, and wait until every replica has them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder

from worker.kafka.cluster import Topic, client_options, started
from worker.kafka.partitions import partitions_of
from worker.settings import Settings

type Headers = list[tuple[str, bytes | None]]
type Record = tuple[bytes | None, bytes | None, Headers]  # Key, value and headers.

_MOST_BATCH_BYTES = 1 << 19
_BATCH_OVERHEAD, _HEADER_OVERHEAD = 100, 10  # Upper bounds, from Kafka's record format.


def fits(record: Record, topic: Topic) -> bool:
    key, value, headers = record
    size = len(key or b"") + len(value or b"") + _BATCH_OVERHEAD
    return size + (headers_size(headers) if headers else 0) <= topic.most_bytes


def headers_size(headers: Headers) -> int:
    return sum([len(name.encode()) + len(content or b"") + _HEADER_OVERHEAD for name, content in headers])


def new_producer(settings: Settings, *topics: Topic) -> AIOKafkaProducer:
    batch_bytes = min(_MOST_BATCH_BYTES, *(topic.most_bytes for topic in topics))
    return AIOKafkaProducer(**client_options(settings), enable_idempotence=True, acks="all", max_batch_size=batch_bytes)


@asynccontextmanager
async def open_producer(settings: Settings, *topics: Topic) -> AsyncIterator[AIOKafkaProducer]:
    async with started(new_producer(settings, *topics)) as producer:
        yield producer


async def send(
    producer: AIOKafkaProducer, topic: Topic, records: Sequence[Record], stored: list[Record] | None = None
) -> None:
    """`stored` gains each record that the broker takes, even if it refuses others."""
    if not records:
        return
    partitions = len(await producer.partitions_for(topic.name))  # They can be added to while we run.
    by_partition = defaultdict(list)
    for record, partition in zip(
        records, partitions_of([key or b"" for key, _, _ in records], partitions), strict=True
    ):
        by_partition[partition].append(record)
    await all_done(_send_to(producer, topic.name, partition, part, stored) for partition, part in by_partition.items())


async def all_done(sends: Iterable[Awaitable[None]]) -> None:
    """Raise the first failure, but only when the others have ended, so that what they stored is known."""
    for failure in await asyncio.gather(*sends, return_exceptions=True):
        if failure is not None:
            raise failure


async def _send_to(
    producer: AIOKafkaProducer, topic: str, partition: int, records: list[Record], stored: list[Record] | None
) -> None:
    while records:
        count = _fill(batch := producer.create_batch(), records)
        delivery = await producer.send_batch(batch, topic, partition=partition)
        await delivery
        if stored is not None:
            stored += records[:count]
        del records[:count]


def _fill(batch: BatchBuilder, records: list[Record]) -> int:
    """Return how many it took, which is at least one. Its own `append` spends half its time in Python."""
    append, now, count = batch._builder.append, int(time.time() * 1000), 0
    for key, value, headers in records:
        if append(count, now, key, value, headers) is None:
            break
        count += 1
    batch._relative_offset = count
    return count
