"""Refuse topics whose settings would lose posts, or hold the worker up for ever."""

from postwarden.models.errors import PostwardenError
from postwarden.worker.kafka.cluster import Topic, ensure_topics
from postwarden.worker.settings import Settings

# An ordinary verdict is about 600 bytes. Below this they would all become dead letters.
_LEAST_SIZE_LIMIT = 2000


async def usable_topics(settings: Settings) -> tuple[Topic, Topic, Topic]:
    """The input, output and dead-letter topics, as they are now."""
    posts, output, dead = await ensure_topics(
        settings, settings.input_topic, settings.output_topic, settings.dead_letter_topic
    )
    for topic in (output, dead):
        if topic.most_bytes < _LEAST_SIZE_LIMIT:
            raise PostwardenError(
                f"topic {topic.name} takes only {topic.most_bytes} bytes at a time, too few for ordinary records: "
                f"raise its max.message.bytes to {_LEAST_SIZE_LIMIT} or more"
            )
    if dead.is_compacted:
        raise PostwardenError(
            f"topic {dead.name} is compacted, so it would refuse dead letters without a key and drop others: "
            "set its cleanup.policy to delete"
        )
    return posts, output, dead
