"""Put a file's posts on the input topic."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import AsyncExitStack

import uvloop

from postwarden.models.errors import PostwardenError
from postwarden.worker.files import Row
from postwarden.worker.kafka.cluster import Topic, ensure_topics, explained_errors
from postwarden.worker.kafka.delivery import deliver
from postwarden.worker.kafka.sender import Producer, Record, fits, open_producer
from postwarden.worker.logs import log_kafka_errors
from postwarden.worker.posts import InvalidPost, Post, encode_post
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)

type Refuse = Callable[[int, InvalidPost], None]
SECONDS_TO_STORE = 60  # One batch. An idempotent producer would retry for ever.


def publish(settings: Settings, batches: Iterable[list[Row]], refuse: Refuse) -> int:
    """Return how many posts the broker took. `refuse` is told the number and the fault of each other row."""
    published, is_sending, clients = 0, False, AsyncExitStack()
    new_ids = _NewIds()

    async def connect() -> Producer:
        return await clients.enter_async_context(open_producer(settings, topic))

    # The event loop runs only while sending, so that Ctrl-C can end a wait on a quiet pipe.
    with explained_errors(settings), asyncio.Runner(loop_factory=uvloop.new_event_loop) as loop:
        (topic,) = loop.run(ensure_topics(settings, settings.input_topic))
        producer = loop.run(connect())
        log_kafka_errors()
        try:
            for rows in batches:
                records, is_sending = list(_records(rows, topic, new_ids, refuse)), True
                loop.run(deliver(producer, {topic: records}, SECONDS_TO_STORE))
                published, is_sending = published + len(records), False
        except PostwardenError as error:
            if not (published or is_sending):
                raise  # The file was refused at its start.
            unsure = ", and perhaps part of the next batch" if is_sending else ""
            raise PostwardenError(f"the first {published} posts were stored{unsure}; then {error}") from None
        finally:
            loop.run(clients.aclose())
    return published


class _NewIds:
    """Ids for rows that have none. A row's number alone would be the same in another file, or on another run."""

    def __init__(self) -> None:
        self._prefix = ""

    def for_row(self, number: int) -> str:
        if not self._prefix:
            self._prefix = secrets.token_hex(8)
            log.info("A row without an id gets the id %s-N, where N is its number", self._prefix)
        return f"{self._prefix}-{number}"


def _records(rows: list[Row], topic: Topic, new_ids: _NewIds, refuse: Refuse) -> Iterator[Record]:
    for row in rows:
        if isinstance(post := row.post, InvalidPost):
            refuse(row.number, post)
            continue
        value = encode_post(post) if row.raw is None and type(post) is Post else (row.raw or b"").strip()
        # Keyed by id, so that a post's edits and its delete follow it on one partition.
        record: Record = ((post.id or new_ids.for_row(row.number)).encode(), value, [])
        if fits(record, topic):
            yield record
        else:
            refuse(row.number, InvalidPost("record_too_large", f"topic {topic.name} takes {topic.most_bytes} bytes"))
