"""The consume loop: at least once, with commits in order."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from itertools import chain

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from models.classifier import Classifier
from worker.kafka.cluster import Topic
from worker.kafka.records import Outcome, process
from worker.kafka.sender import send

log = logging.getLogger(__name__)

# Kafka's own limits count compressed bytes, so they bound neither a batch's memory nor its time.
_MOST_RECORDS, _MOST_BYTES, _RECORDS_A_STEP = 2000, 2 << 20, 40


class ConsumeLoop(ConsumerRebalanceListener):  # type: ignore[misc]
    """One batch is classified while the one before it is delivered."""

    def __init__(
        self, classifier: Classifier, consumer: AIOKafkaConsumer, producer: AIOKafkaProducer, output: Topic, dead: Topic
    ) -> None:
        self._classifier, self._consumer, self._producer = classifier, consumer, producer
        self._output, self._dead = output, dead
        self._batch_in_hand = asyncio.Lock()
        self._delivery: asyncio.Future[None] = asyncio.ensure_future(asyncio.sleep(0))
        self._handed_over: dict[TopicPartition, int] = {}
        self.totals: Counter[str] = Counter()

    async def run(self, stop: asyncio.Event) -> None:
        """Return once `stop` is set and all that was fetched is committed."""
        while not stop.is_set():
            records = await self._fetch()  # 1. Fetch.
            async with self._batch_in_hand:
                offsets = await self._moved_offsets()
                # 2. Decode and classify, off the event loop so that heartbeats go on.
                outcome = (
                    await asyncio.to_thread(process, self._classifier, records, self._output, self._dead)
                    if records
                    else Outcome([], [])
                )
                await self._delivery
                self._delivery = asyncio.create_task(self._deliver(outcome, offsets))
        await self._delivery

    async def _deliver(self, outcome: Outcome, offsets: dict[TopicPartition, int]) -> None:
        # 3. Send, and 4. await every delivery. A failure ends the worker before the commit.
        await asyncio.gather(
            send(self._producer, self._output, outcome.verdicts),
            send(self._producer, self._dead, outcome.dead_letters),
        )
        self.totals.update(verdicts=len(outcome.verdicts), dead_letters=len(outcome.dead_letters))
        try:
            if offsets:
                await self._consumer.commit(offsets)  # 5. Commit.
        except (CommitFailedError, IllegalStateError):
            log.warning("The group moved on before a commit, so the partitions' new owner will repeat that batch")

    async def _fetch(self) -> list[ConsumerRecord]:
        """Wait a moment for the first records, then add those that are at hand, up to the batch's limits."""
        records: list[ConsumerRecord] = []
        size = 0
        # Outside a group `getmany` waits for ever, whatever its own timeout. It takes nothing while it waits.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                while len(records) < _MOST_RECORDS and size < _MOST_BYTES:
                    fetched = await self._consumer.getmany(
                        timeout_ms=0 if records else 200, max_records=_RECORDS_A_STEP
                    )
                    if not (step := list(chain.from_iterable(fetched.values()))):
                        break
                    records += step
                    size += sum([record.serialized_value_size for record in step])
        return records

    async def _moved_offsets(self) -> dict[TopicPartition, int]:
        """Positions, not the last record plus one: transaction markers and aborted records take up offsets too."""
        fetched = [
            partition for partition in self._consumer.assignment() if self._consumer.highwater(partition) is not None
        ]
        positions = {partition: await self._consumer.position(partition) for partition in fetched}
        moved = dict(positions.items() - self._handed_over.items())
        self._handed_over |= moved
        return moved

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        """Finish what was fetched before the partitions go, so that their next owner repeats nothing."""
        async with self._batch_in_hand:
            await asyncio.wait([self._delivery])

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._handed_over.clear()
        log.info("Assigned partitions %s", sorted(partition.partition for partition in assigned))
