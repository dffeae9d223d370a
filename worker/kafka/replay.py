"""Send dead letters to the input topic again. Its consumer group and the replay log record which have been sent."""

import asyncio
import logging
from collections import Counter

from aiokafka import ConsumerRecord, TopicPartition

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.worker.kafka.cluster import Topic, ensure_topics, explained_errors
from postwarden.worker.kafka.consumer import GroupConsumer, Offsets
from postwarden.worker.kafka.delivery import deliver
from postwarden.worker.kafka.disposal import disposable
from postwarden.worker.kafka.identity import TopicRemadeError
from postwarden.worker.kafka.reader import Reader
from postwarden.worker.kafka.records import NOTE_PREFIX, OMITTED, SOURCE, source_of
from postwarden.worker.kafka.replay_log import ReplayLog
from postwarden.worker.kafka.sender import Producer, Record, fits
from postwarden.worker.posts import Post, decode_post
from postwarden.worker.settings import Settings
from postwarden.worker.signals import on_stop_signal

log = logging.getLogger(__name__)

_SECONDS_TO_ANSWER = 30


async def replay(settings: Settings) -> None:
    if settings.input_topic == settings.dead_letter_topic:
        raise SettingError("the input and dead-letter topics must differ")
    try:
        with explained_errors(settings):
            totals, is_complete = await _resend(settings)
    except TopicRemadeError:
        raise PostwardenError("the dead-letter topic was made again meanwhile: run replay again") from None
    log.info("Sent %d dead letters to %s", totals["sent"], settings.input_topic)
    if not is_complete:
        raise PostwardenError("stopped before the last dead letter: run replay again for the rest")
    if totals["left"]:
        raise PostwardenError(
            f"{totals['left']} of the dead letters could not be sent, and the next replay won't try them: "
            "find each where the log above says, and publish it yourself"
        )


async def _resend(settings: Settings) -> tuple[Counter[str], bool]:
    posts, dead = await ensure_topics(settings, settings.input_topic, settings.dead_letter_topic)
    producer, consumer = Producer(settings, posts), GroupConsumer(settings, f"{settings.group}-replay", dead)
    totals: Counter[str] = Counter()
    async with disposable(producer, consumer, seconds_to_start=_SECONDS_TO_ANSWER):
        # A letter that dies again lands past these ends, and so waits for another replay.
        partitions = [TopicPartition(dead.name, number) for number in await producer.partitions_for(dead.name)]
        ends: Offsets = await consumer.end_offsets(partitions)
        replay_log = await _resume(settings, producer, consumer, partitions)
        on_stop_signal((stop := asyncio.Event()).set)
        with Reader(consumer) as reader:
            while not stop.is_set():
                batch = await reader.fetch()
                # By the group's offsets, not ours: a second replay shares the partitions, and may have gone further.
                places = await asyncio.wait_for(consumer.places(partitions), _SECONDS_TO_ANSWER)
                unfinished = {partition: end for partition, end in ends.items() if places[partition] < end}
                if not unfinished:
                    return totals, True
                if batch:
                    due = [each for each in batch.records if each.offset < ends.get((dead.name, each.partition), 0)]
                    records = [record for letter in due if (record := _as_it_was(letter, posts))]
                    await deliver(producer, {posts: records}, _SECONDS_TO_ANSWER)
                    offsets = {
                        each: min(batch.offsets[each], unfinished[each]) for each in unfinished.keys() & batch.offsets
                    }
                    if replay_log:
                        await replay_log.write(producer, offsets, _SECONDS_TO_ANSWER)
                    await asyncio.wait_for(reader.commit(offsets), _SECONDS_TO_ANSWER)
                    totals.update(sent=len(records), left=len(due) - len(records))
    return totals, False


async def _resume(
    settings: Settings, producer: Producer, consumer: GroupConsumer, partitions: list[TopicPartition]
) -> ReplayLog | None:
    """Start from the replay log where the group has no offsets, and copy into the log those that it has."""
    try:
        with explained_errors(settings):
            replay_log = await ReplayLog.open(settings, consumer.topic)
            consumer.defaults = await asyncio.wait_for(replay_log.read(partitions), _SECONDS_TO_ANSWER)
            places = await asyncio.wait_for(consumer.places(partitions), _SECONDS_TO_ANSWER)
            await replay_log.write(producer, dict(places.items() - consumer.defaults.items()), _SECONDS_TO_ANSWER)
    except PostwardenError as error:
        log.warning("Only the group records this replay, and Kafka forgets an idle group. Cause: %s", error)
        return None
    return replay_log


def _as_it_was(letter: ConsumerRecord, posts: Topic) -> Record | None:
    """The record that died, or None, which is logged."""
    notes, key = dict(letter.headers), letter.key
    if not key and letter.value and type(post := decode_post(letter.value)) is Post and post.id is None:
        key = notes.get(SOURCE)  # Its id was its place in the input topic, and a key keeps that.
    record = (key, letter.value, [header for header in letter.headers if not header[0].startswith(NOTE_PREFIX)])
    if OMITTED in notes and not letter.value:
        log.warning("Dead letter %s holds no record: its %s header says where that is", source_of(letter), SOURCE)
    elif not fits(record, posts):
        log.warning(
            "Dead letter %s is over the %d bytes that %s takes", source_of(letter), posts.most_bytes, posts.name
        )
    else:
        return record
    return None
