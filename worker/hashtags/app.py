"""The hashtag learner: a Faust app that reads the posts and writes vectors to Redis."""

import asyncio
import logging
import tempfile
import threading
from contextlib import suppress
from typing import Any

import faust
from aiokafka.errors import KafkaError

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.worker.collector import collect_rarely
from postwarden.worker.hashtags.agent import Agent
from postwarden.worker.hashtags.consumer import FaustConsumer
from postwarden.worker.hashtags.pace import Pace
from postwarden.worker.health import Health
from postwarden.worker.kafka.cluster import MOST_IDLE_SECONDS, Topic, ensure_topics, explained_errors
from postwarden.worker.kafka.identity import TopicRemadeError, is_remade, report_remade
from postwarden.worker.kafka.security import ssl_context
from postwarden.worker.logs import log_kafka_errors
from postwarden.worker.settings import Settings
from postwarden.worker.signals import on_stop_signal

log = logging.getLogger(__name__)

_RECORDS_IN_FLIGHT = 100  # Fetched or queued. More would only delay a skip ahead.
_SECONDS_TO_STOP = 10


async def run_learner(settings: Settings, health: Health) -> None:
    if not settings.redis_url:
        raise SettingError("the learner writes its vectors to Redis: give --redis-url")
    ended = asyncio.get_running_loop().create_future()
    on_stop_signal(lambda: None if ended.done() else ended.set_result(None))
    credentials = _credentials(settings)
    agent, identity = Agent(settings, settings.redis_url), ""
    collect_rarely()
    with explained_errors(settings), tempfile.TemporaryDirectory(prefix="postwarden-") as unused_folder:
        while not ended.done():
            (topic,) = await ensure_topics(settings, settings.input_topic)
            if is_remade(identity, topic.identity):
                report_remade(topic.name, topic.identity)
            identity = topic.identity
            log_kafka_errors()
            # Faust can't be made to forget its offsets, so a new topic gets a new app.
            with suppress(TopicRemadeError):
                await _learn(_build_app(settings, credentials, unused_folder), topic, agent, settings, health, ended)
        ended.result()
    log.info("Stopped")


async def _learn(
    app: Any, topic: Topic, agent: Agent, settings: Settings, health: Health, ended: asyncio.Future[None]
) -> None:
    consumer = FaustConsumer(app.consumer, topic, agent.text_of)
    pace = Pace(consumer, settings, health)
    _add_agent(app, topic.name, agent, pace, ended)
    tasks = [asyncio.create_task(each) for each in (_run(app), pace.watch(), consumer.raise_errors())]
    try:
        done, _ = await asyncio.wait([ended, *tasks], return_when=asyncio.FIRST_COMPLETED)
        (ended if ended.done() else done.pop()).result()
    finally:
        for watcher in tasks[1:]:
            watcher.cancel()
        health.unready("stopping")
        threading.excepthook = lambda _: None  # Without a broker, Faust's threads end in tracebacks.
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=_SECONDS_TO_STOP)
        tasks[0].cancel()


def _credentials(settings: Settings) -> Any:
    if not settings.uses_sasl:
        return ssl_context(settings)
    return faust.SASLCredentials(
        username=settings.sasl_username,
        password=settings.sasl_password,
        mechanism=settings.sasl_mechanism,
        ssl_context=ssl_context(settings),
    )


def _build_app(settings: Settings, credentials: Any, folder: str) -> Any:
    return faust.App(
        f"{settings.group}-hashtags",
        broker=[f"kafka://{broker}" for broker in settings.broker_list],
        broker_credentials=credentials,
        env_prefix="POSTWARDEN_FAUST_",  # Or a stray BROKER_URL would win over our settings.
        # Left to itself, Faust would listen on every interface, and make a topic and a folder that we have no use for.
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        datadir=folder,
        broker_max_poll_records=_RECORDS_IN_FLIGHT,
        stream_buffer_maxsize=_RECORDS_IN_FLIGHT,
        stream_wait_empty=False,  # Or a batch that waits for Redis would hold up a rebalance, and a stop.
        broker_session_timeout=15,
        **{
            f"{client}_{setting}_ms": MOST_IDLE_SECONDS * 1000
            for client in ("consumer", "producer")
            for setting in ("connections_max_idle", "metadata_max_age")
        },
    )


def _add_agent(app: Any, topic: str, agent: Agent, pace: Pace, ended: asyncio.Future[None]) -> None:
    async def learn(stream: Any) -> None:
        try:
            await agent.learn_from(stream, pace)
        except Exception as error:
            # Faust would log it, start the agent again, and go on without that batch.
            ended.set_exception(error)
            await asyncio.Event().wait()

    async def on_assigned(_: object, partitions: set[Any], **__: object) -> None:
        pace.on_assigned()
        log.info("Assigned partitions %s", sorted(partition.partition for partition in partitions))

    app.agent(app.topic(topic, key_serializer="raw", value_serializer="raw"))(learn)
    app.on_partitions_assigned.connect(on_assigned)


async def _run(app: Any) -> None:
    await app.start()
    await app.wait_until_stopped()
    if isinstance(app._crash_reason, KafkaError):
        raise app._crash_reason
    raise PostwardenError(f"Faust stopped with {type(app._crash_reason).__name__}: start the learner again")
