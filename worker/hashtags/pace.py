"""Keep the learner near the head of the topic, by seeking. Dropping records would not save Faust's cost for each."""

import logging
from contextlib import suppress
from typing import Any

from aiokafka.errors import IllegalStateError

from worker.metrics import LEARNER_LAG, LEARNER_SKIPPED

log = logging.getLogger(__name__)

_SHARE_KEPT = 0.05  # Of the allowed lag: a skip lands this far short of the head.


class Pace:
    def __init__(self, consumer: Any, most_lag: int) -> None:
        self._consumer, self._most_lag = consumer, most_lag
        self._positions: dict[Any, int] = {}
        # Faust commits only unbroken runs of offsets, so after a seek it would never commit again, and would keep
        # every later offset in memory. Our batches are acknowledged in order, so the highest is safe to commit.
        consumer._new_offset, consumer._add_gap = self._highest_acknowledged, self._ignore_gap

    def is_due(self, message: Any) -> bool:
        """False for a record from before a skip, which Faust had already fetched."""
        if due := message.offset >= self._positions.get(message.tp, 0):
            self._positions[message.tp] = message.offset + 1
        return bool(due)

    async def catch_up(self) -> None:
        if self._consumer.app.rebalancing:
            return
        assigned = self._consumer.assignment()
        heads = {
            partition: self._consumer.highwater(partition) for partition in self._positions if partition in assigned
        }
        lags = {partition: max(head - self._positions[partition], 0) for partition, head in heads.items() if head}
        if sum(lags.values()) > self._most_lag:
            kept = max(int(self._most_lag * _SHARE_KEPT / len(lags)), 1)
            skips = {partition: lag - kept for partition, lag in lags.items() if lag > kept}
            for partition in skips:
                self._positions[partition], lags[partition] = heads[partition] - kept, kept
                with suppress(IllegalStateError):  # A rebalance has just taken it.
                    await self._consumer.seek(partition, heads[partition] - kept)
            LEARNER_SKIPPED.inc(sum(skips.values()))
            log.warning("Skipped %d records to catch up: start more learners to read them all", sum(skips.values()))
        LEARNER_LAG.set(sum(lags.values()))

    def forget(self) -> None:
        """After a rebalance, when Faust goes back to the committed offsets."""
        self._positions.clear()

    def _highest_acknowledged(self, partition: Any) -> int | None:
        acknowledged = self._consumer._acked.pop(partition, None)
        self._consumer._acked_index.pop(partition, None)
        return max(acknowledged) + 1 if acknowledged else None

    async def _ignore_gap(self, *_: object) -> None:
        pass
