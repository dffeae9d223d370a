"""The consume loop: at least once, with commits in order."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiokafka import ConsumerRecord

from postwarden.worker.kafka.cluster import Topic
from postwarden.worker.kafka.delivery import Receipts, deliver
from postwarden.worker.kafka.reader import Batch, Reader
from postwarden.worker.kafka.records import Outcome
from postwarden.worker.kafka.sender import Producer, Record
from postwarden.worker.kafka.vitals import Vitals
from postwarden.worker.metrics import STAGE_SECONDS


@dataclass(frozen=True)
class ConsumeLoop:
    """One batch is classified while the one before it is delivered."""

    reader: Reader
    process: Callable[[list[ConsumerRecord]], Awaitable[Outcome]]
    producer: Producer
    output: Topic
    dead: Topic
    receipts: Receipts
    vitals: Vitals

    async def run(self, stop: asyncio.Event) -> None:
        """Return once `stop` is set and all that was fetched is committed."""
        delivery = asyncio.create_task(asyncio.sleep(0))
        try:
            while not stop.is_set():
                batch = await self.reader.fetch()  # 1. Fetch.
                outcome = await self.process(batch.records) if batch and batch.records else None  # 2. Classify.
                await delivery
                if batch:
                    delivery = asyncio.create_task(self._finish(batch, outcome))
                else:
                    self.vitals.found_nothing(self.reader.is_member)
        except Exception:
            await asyncio.gather(delivery, return_exceptions=True)  # The batch before the fault is sound.
            raise
        await delivery

    async def _finish(self, batch: Batch, outcome: Outcome | None) -> None:
        if not outcome:
            await self._commit(batch)
            return
        stored: list[Record] = []
        try:
            with STAGE_SECONDS.labels("send").time():  # 3. Send, and 4. await every delivery.
                verdicts, letters = self.receipts.still_to_store(outcome)
                await deliver(self.producer, {self.output: verdicts, self.dead: letters}, self.vitals.patience, stored)
            stored_at = time.time()
            with STAGE_SECONDS.labels("commit").time():  # 5. Commit.
                await self._commit(batch)
        except Exception:
            self.receipts.keep(outcome, stored)
            raise
        outcome.tally.count(stored_at)
        self.vitals.progressed()

    async def _commit(self, batch: Batch) -> None:
        await asyncio.wait_for(self.reader.commit(batch.offsets), self.vitals.patience)
        self.receipts.forget_before(batch.offsets)
