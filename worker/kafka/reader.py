"""Read batches as a member of a group, and hold on to their partitions until they are committed."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from aiokafka import ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from postwarden.worker.kafka.consumer import GroupConsumer, Offsets
from postwarden.worker.kafka.fetcher import BYTES_A_POLL
from postwarden.worker.kafka.sizes import size_of
from postwarden.worker.metrics import STAGE_SECONDS

log = logging.getLogger(__name__)

_MOST_RECORDS = 2000

type Holding = Callable[[set[TopicPartition] | None], None]


class Batch(NamedTuple):
    records: list[ConsumerRecord]
    offsets: Offsets  # To commit once the records are dealt with.


class Reader(ConsumerRebalanceListener):  # type: ignore[misc]
    """Use it in a `with`. `on_change` is told the partitions that the group gives, and None when it takes them back."""

    def __init__(self, consumer: GroupConsumer, on_change: Holding = lambda _: None) -> None:
        self._consumer, self._on_change = consumer, on_change
        self._handed_out: Offsets = {}
        self._uncommitted, self._settled = 0, asyncio.Event()
        self._settled.set()
        self.is_member = False
        consumer.subscribe([consumer.topic.name], listener=self)

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self._settled.set()  # Or a batch that failed would keep the consumer from leaving its group.

    async def fetch(self) -> Batch | None:
        """Pass each batch to `commit`, in order. None if nothing came for a moment. It may raise TopicRemadeError."""
        batch = await self._next_batch()
        if self.is_member:  # After the fetch, so that a worker that was frozen labels nothing from the wrong place.
            await self._consumer.check_topic()
        return batch

    async def _next_batch(self) -> Batch | None:
        self._consumer.resume(*self._consumer.paused())
        records = await self._records()
        # Nothing from taking the records to here lets another task run, so no rebalance can come between.
        positions = self._consumer.positions() if self.is_member else {}
        moved = dict(positions.items() - self._handed_out.items())
        if not records and not moved:
            return None
        if records:
            self._consumer.pause_if_caught_up(positions)
        self._handed_out |= moved
        self._uncommitted += 1
        self._settled.clear()
        return Batch(records, moved)

    async def commit(self, offsets: Offsets) -> None:
        try:
            if offsets:
                await self._consumer.commit(offsets)
        except CommitFailedError, IllegalStateError:
            log.warning("The group moved on before a commit, so the partitions' new owner will repeat that batch")
        self._uncommitted -= 1
        if not self._uncommitted:
            self._settled.set()

    async def _records(self) -> list[ConsumerRecord]:
        """Wait a moment for the first record, then add those that are at hand, up to the batch's limits."""
        records: list[ConsumerRecord] = []
        # Outside a group `getmany` waits for ever, whatever its own timeout. It takes nothing while it waits.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                if records := await self._consumer.take(200, 1):
                    with STAGE_SECONDS.labels("fetch").time():
                        if size_of(records[0]) < BYTES_A_POLL:
                            records += await self._consumer.take(0, _MOST_RECORDS - 1)
        return records

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        """Finish what was fetched before the partitions go, so that their next owner repeats nothing."""
        was_member, self.is_member = self.is_member, False
        await self._settled.wait()
        if was_member:
            self._on_change(None)

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._handed_out.clear()
        self.is_member = True
        self._on_change(assigned)
