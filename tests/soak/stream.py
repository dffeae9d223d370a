"""The soak's posts, and the reckoning of what became of them."""

import asyncio
import random
from collections import Counter

import orjson

from postwarden.worker.kafka.cluster import ensure_topics
from postwarden.worker.kafka.sender import open_producer, send
from postwarden.worker.settings import Settings
from tests.helpers import SAMPLE_TEXTS

# One post in 20,000 is each of these, and must become a dead letter with that code.
_EVERY = 20_000
_BAD = {
    1: ("invalid_json", b'{"text": '),
    2: ("invalid_utf8", b'{"text": "\xff"}'),
    3: ("too_deep", b"[" * 5000),
    4: ("text_too_long", orjson.dumps({"text": "x" * 70_000})),
    5: ("model_error", orjson.dumps({"text": "POISON"})),
    6: ("verdict_too_large", orjson.dumps({"text": "hi", "meta": "x" * 300_000})),
}
OUTPUT_LIMIT = 200_000


def feed(topics, numbers):
    """Faster than the workers label, so that a fault finds them at work."""

    async def produce(records):
        settings = Settings(brokers=topics.brokers)
        (topic,) = await ensure_topics(settings, topics.input)
        async with open_producer(settings, topic) as producer:
            await send(producer, topic, records)

    asyncio.run(produce([(b"%d" % number, _value(number), []) for number in numbers]))


def _value(number):
    if bad := _BAD.get(number % _EVERY):
        return bad[1]
    # Ever new words and tags, which any cache without a bound would keep.
    return orjson.dumps({"text": f"{' '.join(random.choices(SAMPLE_TEXTS, k=3))} w{number} #tag{number}"})


def reckon(topics, posts):
    """How many posts lack their result, how many results are wrong, and how many are repeats."""
    seen = Counter(topics.read(topics.output, lambda record: (int(record.key), None)))
    seen.update((int(each.key), dict(each.headers)["postwarden.error"].decode()) for each in topics.read(topics.dead))
    expected = {(number, _BAD.get(number % _EVERY, (None,))[0]) for number in range(posts)}
    return len(expected - seen.keys()), len(seen.keys() - expected), seen.total() - len(seen)
