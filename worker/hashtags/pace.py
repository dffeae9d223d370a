"""Measure the learner's lag, and keep it small by seeking. Dropping records would not save Faust's cost for each."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import IllegalStateError, KafkaError

from postwarden.worker.hashtags.consumer import FaustConsumer
from postwarden.worker.health import Health
from postwarden.worker.kafka.cluster import client_options, started
from postwarden.worker.kafka.identity import raise_if_remade
from postwarden.worker.metrics import KAFKA_UP, LEARNER_LAG, LEARNER_SKIPPED
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)

_SHARE_KEPT = 0.05  # Of the allowed lag: a skip lands this far short of the head.
_SECONDS_BETWEEN_LOOKS, _SECONDS_TO_LOOK = 1, 5


class Pace:
    def __init__(self, consumer: FaustConsumer, settings: Settings, health: Health) -> None:
        self._consumer, self._settings, self._health = consumer, settings, health
        self._positions: dict[Any, int] = {}  # Everything before these is learnt or skipped.
        self._starts: dict[Any, int] = {}
        self._heads: dict[Any, int] = {}
        self._has_joined = False

    def on_assigned(self) -> None:
        """Faust now goes back to the committed offsets."""
        self._positions.clear()
        self._consumer.forget()
        self._has_joined = True

    def is_due(self, message: Any) -> bool:
        """False for a record from before a skip, which Faust had already fetched."""
        return bool(message.offset >= self._positions.get(message.tp, 0))

    async def finish(self, messages: list[Any]) -> None:
        for message in messages:
            if self.is_due(message):
                self._positions[message.tp] = message.offset + 1
        self._health.progressed()
        if not self._consumer.is_rebalancing:
            await self._catch_up()

    async def watch(self) -> None:
        """With a client of its own, as Faust stops fetching, and so seeing the topic grow, while a batch waits."""
        async with started(
            AIOKafkaConsumer(**client_options(self._settings), isolation_level="read_committed")
        ) as client:
            while True:
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
                if self._has_joined:
                    await self._look(client)

    async def _look(self, client: AIOKafkaConsumer) -> None:
        try:
            async with asyncio.timeout(_SECONDS_TO_LOOK):
                await self._check_topic(client._client)
                if partitions := list(self._consumer.assignment()):
                    self._starts = await client.beginning_offsets(partitions)
                    self._heads = await client.end_offsets(partitions)
                else:
                    await client.topics()  # Only to see that Kafka is there.
        except KafkaError, TimeoutError:
            KAFKA_UP.set(0)
            self._health.unready("can't reach Kafka")
            return
        KAFKA_UP.set(1)
        self._health.ready()
        LEARNER_LAG.set(lag := sum(self._lags().values()))
        if not lag and not self._consumer.is_rebalancing:
            self._health.progressed()

    async def _check_topic(self, client: Any) -> None:
        topic = self._consumer.topic
        with suppress(KafkaError):  # That one broker is down. The next look asks another.
            await raise_if_remade(topic.name, topic.identity, partial(client.send, client.get_random_node()))

    def _lags(self) -> dict[Any, int]:
        return {
            partition: max(self._heads[partition] - self._position(partition), 0)
            for partition in self._consumer.assignment() & self._heads.keys()
        }

    def _position(self, partition: Any) -> int:
        return max(
            self._positions.get(partition, 0), self._consumer.committed(partition), self._starts.get(partition, 0)
        )

    async def _catch_up(self) -> None:
        lags = self._lags()
        if sum(lags.values()) <= self._settings.most_lag:
            return
        kept = max(int(self._settings.most_lag * _SHARE_KEPT / len(lags)), 1)
        skips = {partition: lag - kept for partition, lag in lags.items() if lag > kept}
        for partition, skip in skips.items():
            self._positions[partition] = landing = self._position(partition) + skip
            with suppress(IllegalStateError):  # A rebalance has just taken it.
                await self._consumer.seek(partition, landing)
        LEARNER_SKIPPED.inc(sum(skips.values()))
        log.warning("Skipped %d records to catch up: start more learners to read them all", sum(skips.values()))
