"""What aiokafka's consumer lacks. All that reaches into it is here."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError, UnknownMemberIdError

from postwarden.worker.kafka.cluster import MOST_IDLE_SECONDS, Topic, client_options
from postwarden.worker.kafka.identity import raise_if_remade, stamp_offsets
from postwarden.worker.metrics import EXPIRED_RECORDS
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)

type Offsets = dict[TopicPartition, int]

# The group waits this long for a member to finish its batch. aiokafka's ten seconds would evict a slow one.
SECONDS_TO_REBALANCE = 300
_SECONDS_BETWEEN_CHECKS = 1


class GroupConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    """Reads one topic. With `reports`, it logs when that is read from its start."""

    def __init__(self, settings: Settings, group: str, topic: Topic, reports: bool = False) -> None:
        self.topic, self._reports, self._next_check = topic, reports, 0.0
        self.defaults: Offsets = {}  # Where to start in a partition for which the group has no offset.
        # Metadata is refreshed often, or a new partition would wait for minutes.
        refresh = {"metadata_max_age_ms": min(settings.session_timeout, MOST_IDLE_SECONDS) * 1000}
        super().__init__(
            **client_options(settings) | refresh,
            group_id=group,
            auto_offset_reset="none",  # See `take`.
            enable_auto_commit=False,
            isolation_level="read_committed",
            session_timeout_ms=settings.session_timeout * 1000,
            heartbeat_interval_ms=min(settings.session_timeout * 300, 3000),
            rebalance_timeout_ms=SECONDS_TO_REBALANCE * 1000,
        )

    async def start(self) -> None:
        await super().start()
        stamp_offsets(self, self.topic.name, self.topic.identity, self._reports)
        coordinator, commit = self._coordinator, self._coordinator._do_commit_offsets

        async def commit_as_a_member(*arguments: Any) -> None:
            # Once evicted, aiokafka commits as nobody. An empty group accepts that, which would move its offsets back.
            if coordinator.generation < 0:
                raise UnknownMemberIdError
            await commit(*arguments)

        coordinator._do_commit_offsets = commit_as_a_member

    async def check_topic(self) -> None:
        """Raise TopicRemadeError if the topic has been made again. It asks the broker once a second at most."""
        if not self.topic.identity or time.monotonic() < self._next_check:
            return
        # A check that fails can wait: it only keeps repeats down, while the stamps on the offsets prevent loss.
        with suppress(KafkaError, TimeoutError):
            # On the coordinator's connection, as the others are held up by fetches that wait for records.
            check = raise_if_remade(self.topic.name, self.topic.identity, self._coordinator._send_req)
            await asyncio.wait_for(check, _SECONDS_BETWEEN_CHECKS)
        self._next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS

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
        self._next_check = 0  # A new topic is one cause.
        self.seek(partition, max(earliest, self.defaults.get(partition, 0)) if wanted is None else earliest)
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
        offsets = self.defaults | {partition: each.offset for partition, each in committed.items()}
        firsts = await self.beginning_offsets(partitions)
        return {partition: max(first, offsets.get(partition, 0)) for partition, first in firsts.items()}
