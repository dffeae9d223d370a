"""The consume loop: at least once, with commits in order."""

import asyncio
import logging
from collections import Counter
from itertools import chain

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from models.classifier import Classifier
from worker.kafka.cluster import Topic
from worker.kafka.records import Outcome, process
from worker.kafka.sender import send

log = logging.getLogger(__name__)

_MOST_RECORDS = 2000
_IDLE_MILLISECONDS = 1000  # A fetch returns as soon as there is a record.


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

    async def run(self, stop: asyncio.Future[None]) -> None:
        """Return once `stop` is done and all that was fetched is committed."""
        while not stop.done():
            records = await self._fetch(stop)  # 1. Fetch.
            if records is None:
                break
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

    async def _fetch(self, stop: asyncio.Future[None]) -> list[ConsumerRecord] | None:
        """None if told to stop meanwhile: outside a group, `getmany` waits for ever, whatever its timeout."""
        fetch = asyncio.create_task(self._consumer.getmany(timeout_ms=_IDLE_MILLISECONDS, max_records=_MOST_RECORDS))
        await asyncio.wait([fetch, stop], return_when=asyncio.FIRST_COMPLETED)
        return None if fetch.cancel() else list(chain.from_iterable(fetch.result().values()))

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
