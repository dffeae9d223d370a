"""Send records in record batches, and wait until every replica has them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder

from postwarden.worker.kafka.cluster import Topic, client_options, started
from postwarden.worker.kafka.partitions import partitions_of
from postwarden.worker.kafka.sizes import MOST_REQUEST_BYTES, headers_size
from postwarden.worker.settings import Settings

type Headers = list[tuple[str, bytes | None]]
type Record = tuple[bytes | None, bytes | None, Headers]  # Key, value and headers.

_MOST_BATCH_BYTES = 1 << 19
_BATCH_OVERHEAD, _REQUEST_OVERHEAD = 100, 300  # Upper bounds for each batch, from Kafka's protocol.


class Producer(AIOKafkaProducer):  # type: ignore[misc]
    """Keeps its requests small. aiokafka puts every batch that waits for a broker into one, whatever their size."""

    def __init__(self, settings: Settings, *topics: Topic) -> None:
        batch_bytes = min(_MOST_BATCH_BYTES, *(topic.most_bytes for topic in topics))
        super().__init__(**client_options(settings), enable_idempotence=True, acks="all", max_batch_size=batch_bytes)
        self._bytes_in_flight, self._has_landed = 0, asyncio.Event()

    async def store(self, batch: BatchBuilder, topic: str, partition: int) -> None:
        size = batch.size() + _REQUEST_OVERHEAD
        while self._bytes_in_flight and self._bytes_in_flight + size > MOST_REQUEST_BYTES:
            self._has_landed.clear()
            await self._has_landed.wait()
        self._bytes_in_flight += size
        try:
            delivery = await self.send_batch(batch, topic, partition=partition)
            await delivery
        finally:
            self._bytes_in_flight -= size
            self._has_landed.set()


def fits(record: Record, topic: Topic) -> bool:
    key, value, headers = record
    size = len(key or b"") + len(value or b"") + _BATCH_OVERHEAD
    return size + (headers_size(headers) if headers else 0) <= topic.most_bytes


@asynccontextmanager
async def open_producer(settings: Settings, *topics: Topic) -> AsyncIterator[Producer]:
    async with started(Producer(settings, *topics)) as producer:
        yield producer


async def send(producer: Producer, topic: Topic, records: Sequence[Record], stored: list[Record] | None = None) -> None:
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
    producer: Producer, topic: str, partition: int, records: list[Record], stored: list[Record] | None
) -> None:
    while records:
        count = _fill(batch := producer.create_batch(), records)
        await producer.store(batch, topic, partition)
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
