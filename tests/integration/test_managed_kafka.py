"""The limits that Confluent Cloud and Azure Event Hubs document, as far as the local broker can be given them."""

import asyncio
import uuid

import pytest

from postwarden.worker.kafka import cluster
from postwarden.worker.local.stack import local_stack
from postwarden.worker.settings import Settings
from tests.helpers import assert_one_line_error
from tests.integration.harness import Topics, labelled_ids, publish_posts


@pytest.fixture
def strict_topics(tmp_path):
    """The broker hangs up on a request over Event Hubs' limit, and its default is more replicas than it can give."""
    with local_stack(more_properties="socket.request.max.bytes=1046528\ndefault.replication.factor=3\n") as stack:
        yield (topics := Topics(stack.brokers, uuid.uuid4().hex, tmp_path))
        topics.kill_workers()


def test_requests_stay_small_and_the_brokers_default_replicas_are_asked_for(strict_topics):
    topics = strict_topics
    assert_one_line_error(topics.command("tail"), 1, "InvalidReplicationFactorError", "replication factor of 3")
    for name in (topics.input, topics.output, topics.dead):
        topics.create(name, partitions=6)
    publish_posts(topics, ({"id": number, "text": "hi", "meta": "x" * 500} for number in range(10_000)))
    worker = topics.start_worker()
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(10_000))
    assert "Trying again" not in worker.log()


def dead_letter_limit(topics):
    settings = Settings(topics.brokers, dead_letter_topic=topics.dead)
    return asyncio.run(cluster.ensure_topics(settings, topics.dead))[0].most_bytes


def test_the_dead_letter_topic_asks_for_8_mib(topics):
    assert dead_letter_limit(topics) == 8 << 20


def test_the_dead_letter_topic_is_made_even_if_its_limit_is_refused(topics, monkeypatch):
    monkeypatch.setattr(cluster, "_DEAD_LETTER_SIZE_LIMIT", -1)
    assert dead_letter_limit(topics) == 1_048_588  # Kafka's default.


def test_every_client_gives_up_an_idle_connection_before_event_hubs_does(tmp_path):
    from postwarden.worker.hashtags.app import _build_app

    options, faust = cluster.client_options(Settings()), _build_app(Settings(), None, str(tmp_path)).conf
    for name in ("connections_max_idle_ms", "metadata_max_age_ms"):
        assert max(options[name], getattr(faust, f"consumer_{name}"), getattr(faust, f"producer_{name}")) < 240_000
