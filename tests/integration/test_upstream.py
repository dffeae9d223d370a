"""The producers that a real topic has, and a broker that goes away under the learner and `publish`."""

import asyncio
import json
import uuid

import pytest
from aiokafka import AIOKafkaProducer

from postwarden.models.errors import PostwardenError
from postwarden.worker.files import Row
from postwarden.worker.hashtags.similar import TagSearch
from postwarden.worker.kafka import publish as publishing
from postwarden.worker.local.stack import local_stack
from postwarden.worker.posts import decode_post
from postwarden.worker.settings import Settings
from tests.integration.harness import Topics, free_port, wait_until
from tests.integration.secured import reserved_port
from tests.integration.test_learner import metric, probe, publish, wait_until_learnt
from tests.tagged import FRIENDLY, with_tag


def tagged(tag):
    return [json.dumps({"text": text}).encode() for text in with_tag(FRIENDLY, tag)]


def test_every_codec_is_read_by_the_worker_and_the_learner(stack, topics):
    codecs = ("gzip", "snappy", "lz4", "zstd")
    topics.create(topics.input)
    for codec in codecs:
        topics.produce(*({"value": value} for value in tagged(f"vorpx{codec}")), compression_type=codec)
    topics.start_worker()
    topics.start("hashtags", f"--redis-url={stack.redis_url}")
    topics.wait_until_drained()
    wait_until_learnt(topics)
    assert [json.loads(each.value)["status"] for each in topics.read(topics.output)] == ["ok"] * 4 * len(FRIENDLY)
    search = TagSearch(Settings(redis_url=stack.redis_url))
    assert all(search.nearest(f"vorpx{codec}", 1) for codec in codecs)


def test_the_learner_reads_only_committed_posts_and_its_lag_reaches_zero(stack, topics):
    async def transact(tag, commit):
        async with AIOKafkaProducer(bootstrap_servers=stack.brokers, transactional_id=topics.group) as producer:
            await producer.begin_transaction()
            await asyncio.gather(*[await producer.send(topics.input, value) for value in tagged(tag)])
            await (producer.commit_transaction() if commit else producer.abort_transaction())

    port = free_port()
    topics.create(topics.input)
    topics.start("hashtags", f"--redis-url={stack.redis_url}", f"--metrics-port={port}")
    for number, (tag, commit) in enumerate([("keptx", True), ("abortedx", False)], 1):
        asyncio.run(transact(tag, commit))
        end = number * (len(FRIENDLY) + 1)  # Each ends in a marker.
        wait_until(lambda end=end: topics.committed("-hashtags") == end, seconds=30)
    wait_until(lambda: metric(port, "learner_lag_records") == 0)
    assert metric(port, "learner_records_total") == len(FRIENDLY)
    search = TagSearch(Settings(redis_url=stack.redis_url))
    assert search.nearest("keptx", 1)
    assert search.nearest("abortedx", 1) is None


def test_when_the_broker_goes_publish_gives_up_and_the_learner_waits_for_it(stack, tmp_path, monkeypatch, request):
    def rows_around_a_crash(kafka):
        rows = [Row(number, value, decode_post(value)) for number, value in enumerate(tagged("beforex"))]
        yield rows
        wait_until(lambda: metric(port, "learner_records_total") == len(rows))  # Read, and not yet committed.
        kafka.process.kill()
        kafka.process.wait()
        monkeypatch.setattr(publishing, "SECONDS_TO_STORE", 1)
        yield rows

    port = free_port()
    with reserved_port() as kafka_port:
        with local_stack(kafka_port, folder=tmp_path) as own:
            topics = Topics(own.brokers, uuid.uuid4().hex, tmp_path)
            request.addfinalizer(topics.kill_workers)
            learner = topics.start("hashtags", f"--redis-url={stack.redis_url}", f"--metrics-port={port}")
            wait_until(lambda: probe(port, "readyz") == 200)
            settings = Settings(brokers=own.brokers, input_topic=topics.input)
            with pytest.raises(PostwardenError, match=f"first {len(FRIENDLY)} posts were stored.*check the brokers"):
                publishing.publish(settings, rows_around_a_crash(own.children[-1]), refuse=print)
            wait_until(lambda: probe(port, "readyz") == 503)
        with local_stack(kafka_port, folder=tmp_path):
            publish(topics, with_tag(FRIENDLY, "afterx"))
            wait_until_learnt(topics)
            wait_until(lambda: probe(port, "readyz") == 200)
    assert learner.poll() is None
    assert TagSearch(Settings(redis_url=stack.redis_url)).nearest("afterx", 1)
