"""Throw clients away whole. When its broker has gone, a client's own stop leaves tasks that retry for ever."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from postwarden.worker.kafka.cluster import started

_ROUNDS, _SECONDS_A_ROUND = 5, 0.2


@asynccontextmanager
async def disposable(*clients: AIOKafkaConsumer | AIOKafkaProducer, seconds_to_start: float) -> AsyncIterator[None]:
    """Start them. Afterwards every other task of this event loop is ended, so they must have the loop to themselves."""
    try:
        async with AsyncExitStack() as stack:
            async with asyncio.timeout(seconds_to_start):
                for client in clients:
                    await stack.enter_async_context(started(client))
            yield
    finally:
        await _end_other_tasks()
        connections = [client.client if isinstance(client, AIOKafkaProducer) else client._client for client in clients]
        await asyncio.wait([asyncio.create_task(each.close()) for each in connections], timeout=_SECONDS_A_ROUND)


async def _end_other_tasks() -> None:
    for _ in range(_ROUNDS):  # Some of aiokafka's tasks swallow a cancellation, or start another task.
        if not (others := asyncio.all_tasks() - {asyncio.current_task()}):
            return
        for task in others:
            task.cancel()
        await asyncio.wait(others, timeout=_SECONDS_A_ROUND)
