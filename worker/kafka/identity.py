"""Tell a topic from an earlier one of the same name, whose offsets would skip its records.

Every commit carries the topic's identity in its metadata, and an offset with another topic's identity is ignored. So
nothing is lost however late a consumer notices, or if it never does.
"""

import logging
from collections.abc import Awaitable, Callable, Collection
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.structs import OffsetAndMetadata

from postwarden.worker.kafka.protocol import NO_ID, TopicIdRequest

log = logging.getLogger(__name__)

type _Committed = dict[TopicPartition, OffsetAndMetadata]
type Send = Callable[[TopicIdRequest], Awaitable[Any]]

_reported: set[str] = set()


class TopicRemadeError(Exception):
    """The consumer's positions are those of a deleted topic, so it must be replaced."""


async def identity_of(topic: str, send: Send) -> str:
    """Return `CLUSTER_ID/TOPIC_ID`, or an empty string if the topic is missing or the broker gives no ids."""
    try:
        response = await send(TopicIdRequest(topic))
    except NotImplementedError:
        return ""
    error_code, _, topic_id = response.topics[0]
    return "" if error_code or topic_id == NO_ID else f"{response.cluster_id}/{topic_id}"


def is_remade(before: str, now: str) -> bool:
    return bool(before and now) and before != now


async def raise_if_remade(topic: str, identity: str, send: Send) -> None:
    if is_remade(identity, await identity_of(topic, send)):
        raise TopicRemadeError


def report_remade(topic: str, identity: str) -> None:
    if _is_first_report(identity):
        log.warning("Topic %s was deleted and made again, so it is read from its start", topic)


def stamp_offsets(consumer: AIOKafkaConsumer, topic: str, identity: str, reports: bool) -> None:
    """Call it once the consumer has started, and before it subscribes."""
    coordinator = consumer._coordinator
    commit, fetch = coordinator._do_commit_offsets, coordinator._do_fetch_commit_offsets

    async def commit_stamped(assignment: object, offsets: _Committed) -> None:
        await commit(assignment, {key: OffsetAndMetadata(each.offset, identity) for key, each in offsets.items()})

    async def fetch_current(partitions: Collection[TopicPartition]) -> _Committed:
        committed = await fetch(partitions)
        now = await identity_of(topic, coordinator._send_req) or identity
        current = {key: each for key, each in committed.items() if not _is_stale(each.metadata, now)}
        if reports and len(current) < len(committed):
            report_remade(topic, now)
        elif reports and not current and _is_first_report(now):
            # Kafka drops a deleted topic's offsets, so a consumer that was not running can't tell more than this.
            log.info("Partitions of %s are new to this group, or were made again: they are read from the start", topic)
        return current

    coordinator._do_commit_offsets, coordinator._do_fetch_commit_offsets = commit_stamped, fetch_current


def _is_stale(stamp: str | None, identity: str) -> bool:
    """An offset with no stamp was set by hand, and one with another cluster's was translated by a mirror."""
    cluster = identity.rpartition("/")[0]
    return bool(identity and stamp) and stamp != identity and str(stamp).startswith(f"{cluster}/")


def _is_first_report(identity: str) -> bool:
    is_first = identity not in _reported
    _reported.add(identity)
    return is_first
