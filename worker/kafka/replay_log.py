"""Keep `replay`'s offsets in a compacted topic, as Kafka forgets a group's once it has been idle for a week."""

import logging
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, TopicPartition

from postwarden.models.errors import PostwardenError
from postwarden.worker.kafka.cluster import Topic, client_options, ensure_topics, started
from postwarden.worker.kafka.consumer import Offsets
from postwarden.worker.kafka.delivery import deliver
from postwarden.worker.kafka.sender import Producer, Record
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReplayLog:
    """A record's key is `v1/IDENTITY/PARTITION/GROUP`, and its value is the next offset to replay, in decimal."""

    settings: Settings
    topic: Topic
    dead: Topic

    @classmethod
    async def open(cls, settings: Settings, dead: Topic) -> ReplayLog:
        if not dead.identity:
            raise PostwardenError("the broker gives topics no ids")
        (topic,) = await ensure_topics(settings, settings.replay_log_topic)
        if topic.is_compacted is False:
            log.warning("Topic %s will forget what was replayed: set its cleanup.policy to compact", topic.name)
        return cls(settings, topic, dead)

    async def read(self, partitions: list[TopicPartition]) -> Offsets:
        latest: dict[bytes, bytes] = {}
        consumer = AIOKafkaConsumer(self.topic.name, **client_options(self.settings), auto_offset_reset="earliest")
        async with started(consumer):
            for own, end in (await consumer.end_offsets(consumer.assignment())).items():
                while await consumer.position(own) < end:
                    fetched = await consumer.getmany(own, timeout_ms=200)
                    latest |= {record.key: record.value for record in fetched.get(own, ())}
        return {partition: int(value) for partition in partitions if (value := latest.get(self._key(partition)))}

    async def write(self, producer: Producer, offsets: Offsets, seconds: float) -> None:
        records: list[Record] = [(self._key(partition), b"%d" % offset, []) for partition, offset in offsets.items()]
        await deliver(producer, {self.topic: records}, seconds)

    def _key(self, partition: TopicPartition) -> bytes:
        return f"v1/{self.dead.identity}/{partition.partition}/{self.settings.group}".encode()
