"""The hashtag learner: a Faust app that reads the posts and writes vectors to Redis."""

import asyncio
import logging
import signal
import tempfile
import threading
from typing import Any

import faust
from redis import RedisError

from models.errors import PostwardenError, SettingError
from models.hashtags.learner import Learner, Lesson
from worker.collector import collect_rarely
from worker.hashtags.bundled import load_space
from worker.hashtags.health import RedisHealth
from worker.hashtags.pace import Pace
from worker.hashtags.store import VectorStore
from worker.kafka.cluster import ensure_topics, explained_errors
from worker.kafka.headers import tolerate_bad_header_names
from worker.logs import log_kafka_errors
from worker.metrics import LEARNER_RECORDS, LEARNER_VECTORS, LEARNER_WINDOW, serve_metrics
from worker.posts import Post, decode_post
from worker.settings import Settings

log = logging.getLogger(__name__)

_MOST_RECORDS, _MOST_SECONDS = 5000, 1.0  # Of a batch.
_RECORDS_IN_FLIGHT = 100  # Fetched or queued, and so still whole.
_CHARACTERS_AN_END = 1000
_SECONDS_BETWEEN_TRIES, _SECONDS_TO_STOP = 1, 10


class _Agent:
    def __init__(self, settings: Settings, redis_url: str) -> None:
        lexicon, space = load_space(settings)
        self._learner, self._store = Learner(lexicon, space), VectorStore(redis_url, space)
        self._health = RedisHealth("learning waits until it is back")
        self._learner.learn(self._learner.read([]))  # Compiles the kernels now, not with records waiting.

    async def learn_from(self, stream: Any, pace: Pace) -> None:
        stream.add_processor(lambda _: _keep_only_text(stream.current_event))
        # Not `take`, which acknowledges records before the work on them is done.
        async for events in stream.noack_take(_MOST_RECORDS, within=_MOST_SECONDS):
            texts = [event.value for event in events if pace.is_due(event.message)]
            await self._store_lesson(await asyncio.to_thread(self._learner.read, texts))
            for event in events:
                await stream.ack(event)
            LEARNER_RECORDS.inc(len(texts))
            LEARNER_WINDOW.set(len(self._learner.window))
            await pace.catch_up()

    async def _store_lesson(self, lesson: Lesson) -> None:
        while len(lesson.hashes):
            try:
                LEARNER_VECTORS.inc(await asyncio.to_thread(self._update, lesson))
            except RedisError as error:
                self._health.failed(error)
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
            else:
                self._health.answered()
                return

    def _update(self, lesson: Lesson) -> int:
        vectors = self._learner.learn(lesson, self._store.read(lesson.hashes))
        return self._store.write(lesson.hashes, lesson.names, vectors)


def _keep_only_text(event: Any) -> None:
    """Faust bounds a batch by its count, so bound each record. One that is no post is the workers' to report."""
    text = post.text if event.value and type(post := decode_post(event.value)) is Post else ""
    if len(text) > 2 * _CHARACTERS_AN_END:
        text = f"{text[:_CHARACTERS_AN_END]} {text[-_CHARACTERS_AN_END:]}"
    event.value, event.message.value = text, None


async def run_learner(settings: Settings) -> None:
    if not settings.redis_url:
        raise SettingError("the learner writes its vectors to Redis: give --redis-url")
    ended = asyncio.get_running_loop().create_future()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, lambda: None if ended.done() else ended.set_result(None))
    agent = _Agent(settings, settings.redis_url)
    serve_metrics(settings)
    collect_rarely()
    with explained_errors(settings), tempfile.TemporaryDirectory(prefix="postwarden-") as unused_folder:
        await ensure_topics(settings, settings.input_topic)
        tolerate_bad_header_names()
        log_kafka_errors()
        app = _build_app(settings, agent, unused_folder, ended)
        running = asyncio.create_task(_run(app))
        try:
            await asyncio.wait([ended, running], return_when=asyncio.FIRST_COMPLETED)
            (ended if ended.done() else running).result()
        finally:
            threading.excepthook = lambda _: None  # Without a broker, Faust's threads end in tracebacks.
            await asyncio.wait([asyncio.create_task(app.stop())], timeout=_SECONDS_TO_STOP)
    log.info("Stopped")


def _build_app(settings: Settings, agent: _Agent, folder: str, ended: asyncio.Future[None]) -> Any:
    app = faust.App(
        f"{settings.group}-hashtags",
        broker=[f"kafka://{broker}" for broker in settings.broker_list],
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
    )
    pace = Pace(app.consumer, settings.most_lag)

    async def learn(stream: Any) -> None:
        try:
            await agent.learn_from(stream, pace)
        except Exception as error:
            # Faust would log it, start the agent again, and go on without that batch.
            ended.set_exception(error)
            await asyncio.Event().wait()

    async def on_assigned(_: object, partitions: set[Any], **__: object) -> None:
        pace.forget()
        log.info("Assigned partitions %s", sorted(partition.partition for partition in partitions))

    app.agent(app.topic(settings.input_topic, key_serializer="raw", value_serializer="raw"))(learn)
    app.on_partitions_assigned.connect(on_assigned)
    return app


async def _run(app: Any) -> None:
    await app.start()
    await app.wait_until_stopped()
    raise PostwardenError(f"Faust stopped with {type(app._crash_reason).__name__}: start the learner again")
