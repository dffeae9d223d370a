"""Follow the verdict topic."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import BinaryIO

from aiokafka import AIOKafkaConsumer

from postwarden.worker.kafka.cluster import client_options, ensure_topics, explained_errors, started
from postwarden.worker.output.terminal import escape_controls
from postwarden.worker.settings import Settings


async def follow(settings: Settings, only_new: bool = False) -> AsyncGenerator[list[bytes]]:
    """Yield verdicts as they come, and an empty list now and then when none do. It joins no group."""
    with explained_errors(settings):
        await ensure_topics(settings, settings.output_topic)
        reset = "latest" if only_new else "earliest"
        consumer = AIOKafkaConsumer(settings.output_topic, **client_options(settings), auto_offset_reset=reset)
        async with started(consumer):
            while True:
                fetched = await consumer.getmany(timeout_ms=200)
                values = (record.value for records in fetched.values() for record in records)
                yield [value for value in values if value and type(value) is bytes]


async def tail(settings: Settings, only_new: bool, count: int | None, out: BinaryIO) -> None:
    async with aclosing(follow(settings, only_new)) as batches:
        async for verdicts in batches:
            # Even into a pipe, which mostly ends in a terminal too.
            out.write(escape_controls(b"".join(verdict + b"\n" for verdict in verdicts[:count])))
            out.flush()
            if count is not None and (count := count - len(verdicts)) <= 0:
                return
