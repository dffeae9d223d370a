"""Store a batch's verdicts and dead letters, and don't store them again when a failed batch is redone."""

import asyncio
from collections import defaultdict

from aiokafka import TopicPartition

from postwarden.models.errors import PostwardenError
from postwarden.worker.kafka.cluster import Topic
from postwarden.worker.kafka.consumer import Offsets
from postwarden.worker.kafka.records import Outcome
from postwarden.worker.kafka.security import IF_DENIED
from postwarden.worker.kafka.sender import Producer, Record, all_done, send

_REMEDIES = {
    "MessageSizeTooLargeError": "let this user describe its max.message.bytes, or raise that",
    "TopicAuthorizationFailedError": IF_DENIED,
}


class Receipts:
    """The input records whose results are stored, though their batch was not committed. It outlives the clients.

    Without it, each try at a topic that refuses would repeat all that the other topic, or other partitions, had taken.
    """

    def __init__(self) -> None:
        # With the timestamp, as a topic that is made again uses the same offsets.
        self._stored: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)

    def keep(self, outcome: Outcome, stored: list[Record]) -> None:
        identities = set(map(id, stored))
        for record, result in zip(outcome.sources, outcome.results, strict=True):
            if id(result) in identities:
                self._stored[record.partition].add((record.offset, record.timestamp))

    def still_to_store(self, outcome: Outcome) -> list[list[Record]]:
        """The verdicts, and the dead letters."""
        if not self._stored:
            return [outcome.verdicts, outcome.dead_letters]
        done = {
            id(result)
            for record, result in zip(outcome.sources, outcome.results, strict=True)
            if (record.offset, record.timestamp) in self._stored.get(record.partition, ())
        }
        return [[each for each in part if id(each) not in done] for part in (outcome.verdicts, outcome.dead_letters)]

    def forget_before(self, offsets: Offsets) -> None:
        partition: TopicPartition
        for partition, committed in offsets.items():
            if later := {each for each in self._stored.pop(partition.partition, ()) if each[0] >= committed}:
                self._stored[partition.partition] = later


async def deliver(
    producer: Producer, parts: dict[Topic, list[Record]], seconds: float, stored: list[Record] | None = None
) -> None:
    """Raises an error that names the topic. `stored` gains the records that were taken all the same."""

    async def deliver_to(topic: Topic, records: list[Record]) -> None:
        try:
            await asyncio.wait_for(send(producer, topic, records, stored), seconds)
        except TimeoutError:
            raise PostwardenError(
                f"a write to topic {topic.name} was not stored in {seconds} seconds: "
                "check the brokers, and the topic's in-sync replicas"
            ) from None
        except Exception as error:  # Not only Kafka's: aiokafka asserts that a deleted topic's partitions exist.
            name = type(error).__name__
            remedy = _REMEDIES.get(name, "check the topic's settings, and the broker's log")
            raise PostwardenError(f"topic {topic.name} refused a write ({name}): {remedy}") from None

    await all_done(deliver_to(topic, records) for topic, records in parts.items() if records)
