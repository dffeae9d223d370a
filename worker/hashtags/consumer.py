"""What Faust's consumer lacks. Everything that reaches into it is here, and is why its version is pinned."""

import asyncio
from collections.abc import Callable
from itertools import chain
from typing import Any

from aiokafka import ConsumerRecord

from postwarden.worker.kafka.cluster import Topic
from postwarden.worker.kafka.identity import stamp_offsets

_STAND_IN = -1  # As a timestamp type, which no real record has.


def is_record(message: Any) -> bool:
    return bool(message.timestamp_type != _STAND_IN)


class FaustConsumer:
    """Make one before the app starts. Faust bounds its queues by count, so each value is first cut down by `shrink`."""

    def __init__(self, consumer: Any, topic: Topic, shrink: Callable[[bytes | None], bytes]) -> None:
        self._consumer, self.topic, self._shrink, thread = consumer, topic, shrink, consumer._thread
        self._delivered: dict[Any, int] = {}
        # Faust commits only unbroken runs of offsets, so after a seek it would never commit again, and would keep
        # every later offset in memory. Our batches are acknowledged in order, so the highest is safe to commit.
        consumer._new_offset, consumer._add_gap = self._highest_acknowledged, self._ignore_gap
        self._create, thread._create_consumer = thread._create_consumer, self._create_client
        self._fetch, thread._fetch_records = thread._fetch_records, self._fetch_with_stand_ins
        self.assignment, self.seek = consumer.assignment, consumer.seek

    @property
    def is_rebalancing(self) -> bool:
        return bool(self._consumer.app.rebalancing)

    def committed(self, partition: Any) -> int:
        return self._consumer._committed_offset.get(partition) or 0

    def forget(self) -> None:
        self._delivered.clear()

    async def raise_errors(self) -> None:
        """Faust never asks for these, and so would wait for ever on a group that it has no right to join."""
        thread = self._consumer._thread
        while True:
            await asyncio.sleep(1)
            if thread._consumer and thread._consumer._coordinator:
                await thread.call_thread(thread._consumer._coordinator.check_errors)

    def _create_client(self, loop: object) -> Any:
        client = self._create(loop=loop)
        client._isolation_level = "read_committed"  # Faust's own switch also makes it a transactional producer.
        start = client.start

        async def start_with_stamps() -> None:
            await start()
            stamp_offsets(client, self.topic.name, self.topic.identity, reports=True)

        client.start = start_with_stamps
        return client

    async def _fetch_with_stand_ins(self, client: Any, partitions: set[Any], **options: Any) -> Any:
        """Transaction markers and aborted records take up offsets, and Faust commits only what the agent has seen.

        So an empty record stands in for the last of them, and takes its turn behind the real ones.
        """
        fetched = await self._fetch(client, partitions, **options)
        for record in chain.from_iterable(fetched.values()):
            record.key, record.value, record.headers = None, self._shrink(record.value), ()
        assignment = client._subscription.subscription.assignment
        if not (self._consumer.flow_active and assignment and assignment.active):
            return fetched
        for partition in assignment.tps.intersection(list(partitions)):
            state = assignment.state_value(partition)
            if records := fetched.get(partition):
                self._delivered[partition] = records[-1].offset + 1
            if state.has_valid_position and state.position > self._delivered.get(partition, 0):
                stand_in = ConsumerRecord(*partition, state.position - 1, 0, _STAND_IN, None, None, None, 0, 0, ())
                fetched[partition], self._delivered[partition] = [*(records or ()), stand_in], state.position
        return fetched

    def _highest_acknowledged(self, partition: Any) -> int | None:
        acknowledged = self._consumer._acked.pop(partition, None)
        self._consumer._acked_index.pop(partition, None)
        return max(acknowledged) + 1 if acknowledged else None

    async def _ignore_gap(self, *_: object) -> None:
        pass
