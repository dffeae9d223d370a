"""What aiokafka's consumer lacks. All that reaches into it is here."""

import logging
from collections.abc import Collection
from itertools import chain
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError, UnknownMemberIdError

from worker.kafka.cluster import client_options
from worker.metrics import EXPIRED_RECORDS
from worker.settings import Settings

log = logging.getLogger(__name__)

type Offsets = dict[TopicPartition, int]

# The group waits this long for a member to finish its batch. aiokafka's ten seconds would evict a slow one.
SECONDS_TO_REBALANCE = 300


class GroupConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    def __init__(self, settings: Settings, group: str) -> None:
        super().__init__(
            **client_options(settings),
            group_id=group,
            auto_offset_reset="none",  # See `take`.
            metadata_max_age_ms=settings.session_timeout * 1000,  # Or a new partition waits for five minutes.
            enable_auto_commit=False,
            isolation_level="read_committed",
            session_timeout_ms=settings.session_timeout * 1000,
            heartbeat_interval_ms=min(settings.session_timeout * 300, 3000),
            rebalance_timeout_ms=SECONDS_TO_REBALANCE * 1000,
        )

    async def start(self) -> None:
        await super().start()
        coordinator, commit = self._coordinator, self._coordinator._do_commit_offsets

        async def commit_as_a_member(*arguments: Any) -> None:
            # Once evicted, aiokafka commits as nobody. An empty group accepts that, which would move its offsets back.
            if coordinator.generation < 0:
                raise UnknownMemberIdError
            await commit(*arguments)

        coordinator._do_commit_offsets = commit_as_a_member

    async def take(self, milliseconds: int, most: int) -> list[ConsumerRecord]:
        """A partition with no usable offset starts at its earliest record. aiokafka would do that in silence."""
        try:
            fetched = await self.getmany(timeout_ms=milliseconds, max_records=most)
        except NoOffsetForPartitionError as error:
            await self._go_to_earliest(error.args[0], None)
        except OffsetOutOfRangeError as error:
            await self._go_to_earliest(*next(iter(error.args[0].items())))
        else:
            return list(chain.from_iterable(fetched.values()))
        return []

    async def _go_to_earliest(self, partition: TopicPartition, wanted: int | None) -> None:
        earliest = (await self.beginning_offsets([partition]))[partition]
        if partition not in self.assignment():
            return
        self.seek(partition, earliest)
        if wanted is not None and earliest > wanted:
            EXPIRED_RECORDS.inc(earliest - wanted)
            log.error(
                "Kafka deleted %d records of %s-%d before they were read: keep the topic's records for longer",
                earliest - wanted,
                *partition,
            )

    def positions(self) -> Offsets:
        """Not the last record plus one: transaction markers and aborted records take up offsets too."""
        consumed = self._subscription.subscription.assignment.all_consumed_offsets()
        return {partition: position.offset for partition, position in consumed.items()}

    def pause_if_caught_up(self, positions: Offsets) -> None:
        """A fetch made now would miss the posts that come during this batch, and delay them by another."""
        if all(position >= (self.last_stable_offset(each) or 0) for each, position in positions.items()):
            self.pause(*positions)

    async def places(self, partitions: Collection[TopicPartition]) -> Offsets:
        """Where the group would go on from, as the broker has it. Asking does not join the group."""
        committed = await self._coordinator.fetch_committed_offsets(partitions)
        return {
            partition: max(first, committed[partition].offset) if partition in committed else first
            for partition, first in (await self.beginning_offsets(partitions)).items()
        }
