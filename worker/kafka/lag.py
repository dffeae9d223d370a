"""Ask the broker how far behind the worker is.

It has its own thread and connections, so that it stays right while the worker is busy, stuck or between clients.
"""

import asyncio
import threading
import time
from contextlib import suppress

from aiokafka import TopicPartition

from postwarden.worker.kafka.cluster import Topic
from postwarden.worker.kafka.consumer import GroupConsumer, Offsets
from postwarden.worker.kafka.disposal import disposable
from postwarden.worker.metrics import LAG
from postwarden.worker.settings import Settings

_SECONDS_BETWEEN_LOOKS = 1


class LagWatch:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._partitions: set[TopicPartition] = set()
        self._lags: Offsets | None = None
        self._thread = threading.Thread(target=self._keep_watching, name="lag", daemon=True)

    @property
    def has_answer(self) -> bool:
        return self._lags is not None

    @property
    def is_zero(self) -> bool:
        lags = self._lags
        return lags is not None and all(lags.get(partition) == 0 for partition in self._partitions)

    def follow(self, partitions: set[TopicPartition]) -> None:
        with self._lock:
            if partitions != self._partitions:
                LAG.clear()
            self._partitions = partitions
        if not self._thread.ident:
            self._thread.start()

    def _keep_watching(self) -> None:
        while True:
            with suppress(Exception, asyncio.CancelledError):  # The worker says why, if it lasts.
                asyncio.run(self._watch())
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _watch(self) -> None:
        topic = Topic(self._settings.input_topic)
        consumer, patience = GroupConsumer(self._settings, self._settings.group, topic), self._settings.session_timeout
        async with disposable(consumer, seconds_to_start=patience):
            try:
                while True:
                    await asyncio.wait_for(self._look(consumer), patience)
                    await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            finally:
                self._lags = None

    async def _look(self, consumer: GroupConsumer) -> None:
        # With no partition of our own, any will show whether the broker is there.
        partitions = self._partitions or {TopicPartition(self._settings.input_topic, 0)}
        ends, places = await consumer.end_offsets(partitions), await consumer.places(partitions)
        lags = {partition: max(end - places[partition], 0) for partition, end in ends.items()}
        with self._lock:
            self._lags = lags
            for partition in self._partitions & lags.keys():
                LAG.labels(partition.partition).set(lags[partition])
