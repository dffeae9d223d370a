"""The learner's Faust agent: read a batch, store its vectors, and only then acknowledge it."""

import asyncio
from typing import Any

from redis import RedisError

from postwarden.models.errors import PostwardenError
from postwarden.models.hashtags.learner import Learner, Lesson
from postwarden.worker.feeds.formats import DECODERS
from postwarden.worker.hashtags.bundled import load_space
from postwarden.worker.hashtags.connection import refusal
from postwarden.worker.hashtags.consumer import is_record
from postwarden.worker.hashtags.health import RedisHealth
from postwarden.worker.hashtags.pace import Pace
from postwarden.worker.hashtags.store import VectorStore
from postwarden.worker.metrics import LEARNER_RECORDS, LEARNER_VECTORS, LEARNER_WINDOW, SKIPPED_EVENTS
from postwarden.worker.posts import Post, Skipped
from postwarden.worker.settings import Settings

_MOST_RECORDS, _MOST_SECONDS = 5000, 1.0  # Of a batch.
_CHARACTERS_AN_END = 1000
_SECONDS_BETWEEN_TRIES = 1


class Agent:
    def __init__(self, settings: Settings, redis_url: str) -> None:
        lexicon, space = load_space(settings)
        self._learner, self._store = Learner(lexicon, space), VectorStore(redis_url, space)
        self._decode = DECODERS[settings.input_format]
        self._health = RedisHealth("learning waits until it is back")
        self._connect()
        self._learner.learn(self._learner.read([]))  # Compiles the kernels now, not with records waiting.

    def text_of(self, value: bytes | None) -> bytes:
        """Return all that the learner needs of a record. One that is no post is the workers' to report."""
        post = self._decode(value) if value else None
        if type(post) is Skipped:
            SKIPPED_EVENTS.inc()
        text = post.text if type(post) is Post else ""
        if len(text) > 2 * _CHARACTERS_AN_END:
            text = f"{text[:_CHARACTERS_AN_END]} {text[-_CHARACTERS_AN_END:]}"
        return text.encode(errors="surrogatepass")

    async def learn_from(self, stream: Any, pace: Pace) -> None:
        # Not `take`, which acknowledges records before the work on them is done.
        async for events in stream.noack_take(_MOST_RECORDS, within=_MOST_SECONDS):
            due = [event.value for event in events if is_record(event.message) and pace.is_due(event.message)]
            texts = [value.decode(errors="surrogatepass") for value in due]
            await self._store_lesson(await asyncio.to_thread(self._learner.read, texts))
            for event in events:
                await stream.ack(event)
            LEARNER_RECORDS.inc(len(texts))
            LEARNER_WINDOW.set(len(self._learner.window))
            await pace.finish([event.message for event in events])

    def _connect(self) -> None:
        try:
            self._store.connect()
        except RedisError as error:
            if cause := refusal(error):
                raise PostwardenError(cause) from None
            self._health.failed(error)
        else:
            self._health.answered()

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
