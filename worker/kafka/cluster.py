"""Reach the cluster, and see that the topics are there."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import aiokafka.admin.client
import aiokafka.client
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.conn import collect_hosts
from aiokafka.protocol.metadata import MetadataRequest

from postwarden.models.errors import PostwardenError
from postwarden.worker.kafka.creation import create_topic
from postwarden.worker.kafka.diagnosis import UnusableBrokerError, diagnose
from postwarden.worker.kafka.fetcher import make_fetching_safe
from postwarden.worker.kafka.identity import identity_of
from postwarden.worker.kafka.security import IF_DENIED, security_options
from postwarden.worker.kafka.sizes import MOST_REQUEST_BYTES
from postwarden.worker.settings import Settings

# Azure Event Hubs drops a connection that has been idle for 240 seconds, and tells nobody.
MOST_IDLE_SECONDS = 180
_SIZE_LIMIT, _CLEANUP = "max.message.bytes", "cleanup.policy"
# A dead letter is the record and more, uncompressed. This is the most that Confluent Cloud's smaller clusters allow.
_DEAD_LETTER_SIZE_LIMIT = 8 << 20
_SECONDS_TO_CONNECT, _SECONDS_TO_STOP = 30, 3
_SECONDS_A_REQUEST = 15  # Leaves time to try the next broker when the first is silent.
_IF_UNREACHABLE = "check --brokers, or start one with `postwarden stack`"
_IF_ADVERTISED_UNREACHABLE = "the cluster gives that address for a broker, so check its advertised.listeners"


@dataclass(frozen=True)
class Topic:
    name: str
    most_bytes: int = MOST_REQUEST_BYTES  # Of one record batch.
    is_compacted: bool | None = None  # None if the user may not know.
    identity: str = ""  # It differs for a topic that is deleted and made again.


def client_options(settings: Settings) -> dict[str, Any]:
    return {
        "bootstrap_servers": settings.broker_list,
        "client_id": "postwarden",
        "connections_max_idle_ms": MOST_IDLE_SECONDS * 1000,
        "metadata_max_age_ms": MOST_IDLE_SECONDS * 1000,
        **security_options(settings),
    }


@asynccontextmanager
async def started[Client: AIOKafkaConsumer | AIOKafkaProducer](client: Client) -> AsyncIterator[Client]:
    """Like the client's own `async with`, whose stop hangs or raises CancelledError once the broker has gone."""
    try:
        await client.start()
        yield client
    finally:
        await asyncio.wait([asyncio.create_task(client.stop())], timeout=_SECONDS_TO_STOP)


@contextmanager
def explained_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except UnusableBrokerError as error:
        raise PostwardenError(error.args[0]) from None
    except errors.KafkaConnectionError, TimeoutError:
        raise PostwardenError(f"can't reach Kafka at {settings.brokers}: {_IF_UNREACHABLE}") from None
    except errors.TopicAuthorizationFailedError as error:
        topic = f"topic {error.args[0]}" if error.args and isinstance(error.args[0], str) else "a topic"
        raise PostwardenError(f"Kafka denies this user access to {topic}: {IF_DENIED}") from None
    except errors.GroupAuthorizationFailedError:
        raise PostwardenError(f"Kafka denies this user its consumer group: check --group, or {IF_DENIED}") from None
    except errors.ClusterAuthorizationFailedError:
        raise PostwardenError(f"Kafka denies this user the right to write: {IF_DENIED}") from None
    except errors.KafkaError as error:
        raise PostwardenError(
            f"Kafka at {settings.brokers} failed with {type(error).__name__}: see the broker's log, then start again"
        ) from None


async def ensure_topics(settings: Settings, *names: str) -> list[Topic]:
    """Create those that are missing. Every command calls this before it makes any other client."""
    _patch_aiokafka()
    async with open_admin(settings) as admin:
        existing = await admin.list_topics()
        for name in names:
            if name not in existing:
                await _create(admin, name, settings)
            # A new topic takes a moment to reach every broker's metadata.
            while not (await admin.describe_topics([name]))[0]["partitions"]:
                await asyncio.sleep(0.05)
        return [await _describe(admin, name) for name in names]


def _patch_aiokafka() -> None:
    make_fetching_safe()
    # Or a client that asks after a deleted topic would remake it, with one partition and one replica.
    for module in (aiokafka.client, aiokafka.admin.client):
        module.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


@asynccontextmanager
async def open_admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    """For a few quick requests. If it can't connect, its error says why."""
    admin = AIOKafkaAdminClient(**client_options(settings), request_timeout_ms=_SECONDS_A_REQUEST * 1000)
    try:
        async with asyncio.timeout(_SECONDS_TO_CONNECT):
            await admin.start()
            await _keep_to_a_live_broker(admin._client)
            yield admin
    except errors.KafkaConnectionError, errors.NodeNotReadyError, errors.RequestTimedOutError, TimeoutError:
        if cause := await _why_unusable(admin, settings):
            raise UnusableBrokerError(cause) from None
        raise
    finally:
        await admin.close()


async def _keep_to_a_live_broker(client: Any) -> None:
    """It would ask any broker, and fail on one that is still listed though it has just gone down."""
    for node in [broker.nodeId for broker in client.cluster.brokers()]:
        if await client.ready(node):
            client.get_random_node = lambda node=node: node
            return


async def _why_unusable(admin: AIOKafkaAdminClient, settings: Settings) -> str | None:
    given = {(host, port) for host, port, _ in collect_hosts(settings.broker_list)}
    if advertised := {(broker.host, broker.port) for broker in admin._client.cluster.brokers()} - given:
        return await diagnose(settings, advertised, _IF_ADVERTISED_UNREACHABLE)
    return await diagnose(settings, given, _IF_UNREACHABLE)


async def _create(admin: AIOKafkaAdminClient, name: str, settings: Settings) -> None:
    if name == settings.replay_log_topic:
        await create_topic(admin, name, 1, required={_CLEANUP: "compact"}, wanted={})
    else:
        wanted = {_SIZE_LIMIT: str(_DEAD_LETTER_SIZE_LIMIT)} if name == settings.dead_letter_topic else {}
        await create_topic(admin, name, settings.partitions, required={}, wanted=wanted)


async def _describe(admin: AIOKafkaAdminClient, name: str) -> Topic:
    """Known beforehand, as a record that the broker refuses leaves a gap in an idempotent producer's sequence."""
    asked = ConfigResource(ConfigResourceType.TOPIC, name, {_SIZE_LIMIT: None, _CLEANUP: None})
    (response,) = await admin.describe_configs([asked])
    configs = {entry[0]: entry[1] for entry in response.resources[0][-1]}  # Empty without the right to describe it.
    most_bytes = int(configs.get(_SIZE_LIMIT, MOST_REQUEST_BYTES))
    is_compacted = "compact" in configs[_CLEANUP] if _CLEANUP in configs else None
    return Topic(name, most_bytes, is_compacted, await identity_of(name, admin._send_request))
