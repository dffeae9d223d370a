"""Record batches that are small on the wire and vast once unpacked."""

import asyncio
import re
from pathlib import Path

import psutil
import pytest
from aiokafka import AIOKafkaProducer

from tests.helpers import SAMPLE_TEXTS
from tests.integration.harness import labelled_ids, post, wait_until
from tests.integration.secured import reserved_port
from tests.tagged import FRIENDLY, with_tag

MOST_BYTES = 600_000_000


def send_batches(topics, codec, batches):
    """Each batch is a partition and its values, which are compressed together."""

    async def send():
        options = {"compression_type": codec, "max_batch_size": 1 << 30}
        async with AIOKafkaProducer(bootstrap_servers=topics.brokers, **options) as producer:
            for partition, values in batches:
                batch = producer.create_batch()
                for value in values:
                    assert batch.append(key=None, value=value, timestamp=None)
                await (await producer.send_batch(batch, topics.input, partition=partition))

    asyncio.run(send())


def peak_bytes(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


@pytest.fixture
def peak_while_reading(stack, topics, record_property):
    """Runs a worker and a learner to the end of the input, and gives the larger of their peaks in memory."""

    def read():
        worker, learner = topics.start_worker(), topics.start("hashtags", f"--redis-url={stack.redis_url}")
        wait_until(lambda: topics.committed() == topics.committed("-hashtags") == topics.size(topics.input), 240)
        record_property("peaks", peaks := (peak_bytes(worker), peak_bytes(learner)))
        return max(peaks)

    return read


def test_vast_records_become_dead_letters_and_their_neighbours_are_labelled(topics, peak_while_reading):
    topics.create(topics.input, partitions=3)
    vast = b"x" * 100_000_000
    batches = [
        (each % 3, [post(id=each, text="hi"), vast, vast, vast, post(id=8 + each, text="hi")]) for each in range(8)
    ]
    send_batches(topics, "zstd", batches)
    assert peak_while_reading() < MOST_BYTES
    assert labelled_ids(topics) == list(range(16))
    letters = [dict(letter.headers) for letter in topics.read(topics.dead)]
    assert len({letter["postwarden.source"] for letter in letters}) == 24
    assert all(letter["postwarden.error"] == b"record_too_large" for letter in letters)


def test_thousands_of_long_posts_in_one_batch_are_all_labelled(topics, peak_while_reading):
    topics.create(topics.input, max_message_bytes=8 << 20)
    text = f"{SAMPLE_TEXTS[0]}{' ' * 65_000}"
    send_batches(topics, "gzip", [(0, [post(id=number, text=text) for number in range(5000)])])
    assert peak_while_reading() < MOST_BYTES
    assert labelled_ids(topics) == list(range(5000))


def test_records_just_small_enough_to_keep_are_kept_whole_on_many_partitions(topics, peak_while_reading):
    topics.create(topics.input, partitions=30)
    topics.create(topics.dead, max_message_bytes=16 << 20)
    send_batches(topics, "lz4", [(partition, [b"x" * 16_000_000]) for partition in range(30)])
    assert peak_while_reading() < MOST_BYTES
    assert topics.read(topics.dead, lambda letter: letter.serialized_value_size) == [16_000_000] * 30


def test_a_learner_that_waits_for_redis_queues_no_large_records(topics):
    topics.create(topics.input)
    tagged = [{"value": post(text=text)} for text in with_tag(FRIENDLY, "vorpx")]
    large = {"value": post(text="hi #vorpx", meta="x" * 4_000_000), "headers": [("padding", b"x" * 4_000_000)]}
    topics.produce(*tagged, *[large] * 150, compression_type="zstd")
    with reserved_port() as closed:
        learner = topics.start("hashtags", f"--redis-url=redis://127.0.0.1:{closed}")
        process, seconds = psutil.Process(learner.pid), []

        def has_filled_its_queue():
            seconds.append(process.cpu_times().user)
            return len(seconds) > 60 and seconds[-1] - seconds[-40] < 0.2

        wait_until(has_filled_its_queue)
    assert peak_bytes(learner) < MOST_BYTES
    assert topics.committed("-hashtags") == 0
