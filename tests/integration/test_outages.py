"""The broker goes away, or a topic refuses writes."""

import signal
import uuid

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import NewPartitions, RecordsToDelete

from tests.helpers import assert_one_line_error
from tests.integration.faults import QUICK, REFUSING, Replica, own_broker
from tests.integration.harness import Topics, labelled_ids, post, publish_many, wait_until


@pytest.fixture
def broker(tmp_path):
    with own_broker() as broker:
        broker.topics = Topics(broker.address, uuid.uuid4().hex, tmp_path)
        yield broker
        broker.topics.kill_workers()


def test_workers_outlast_a_broker_that_hangs_and_then_is_away_past_their_timeouts(broker):
    topics = broker.topics
    worker, leaving = Replica(topics, *QUICK), Replica(topics, *QUICK)
    with worker.holding_a_batch(lambda: publish_many(topics, 5000)):
        broker.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: worker.probes()[0] == leaving.probes()[0] == 503)
    assert leaving.stop() == 0
    broker.process.send_signal(signal.SIGCONT)
    wait_until(lambda: worker.probes() == (200, 200))
    topics.wait_until_drained()

    with broker.away(topics):
        wait_until(lambda: worker.probes() == (503, 503) and f"can't reach Kafka at {broker.address}" in worker.log())
        assert worker.metric("kafka_up") == 0
    publish_many(topics, 5000, first=5000)
    topics.wait_until_drained()
    wait_until(lambda: worker.probes() == (200, 200))
    ids = labelled_ids(topics)
    assert set(ids) == set(range(10_000))
    assert len(ids) - 10_000 <= 4000
    assert worker.stop() == 0
    assert "Traceback" not in worker.log() + leaving.log()


def test_a_consumer_that_is_stuck_without_an_error_is_replaced(topics):
    worker = Replica(topics, *QUICK)
    worker.stuck.touch()
    wait_until(lambda: not worker.stuck.exists())
    publish_many(topics, 100)
    topics.wait_until_drained()
    assert "has sent none of the records that wait" in worker.log()
    assert labelled_ids(topics) == list(range(100))


@pytest.mark.parametrize("which", ["output", "dead"])
def test_a_topic_that_refuses_is_retried_with_nothing_committed_and_nothing_repeated(topics, which):
    topics.create(topics.input)
    refusing = getattr(topics, which)
    topics.create(refusing, **REFUSING)
    topics.produce(*({"value": value} for number in range(300) for value in (post(id=number, text="hi"), b"?" * 2000)))
    worker = Replica(topics, "--stall-timeout=2")
    wait_until(lambda: worker.metric("kafka_failures_total") >= 2 and worker.probes() == (503, 503))
    assert f"topic {refusing} refused a write (InvalidTimestampError)" in worker.log()
    assert refusing in worker.get("readyz")[1]
    wait_until(lambda: (worker.get("healthz")[0], worker.get("livez")[0]) == (503, 200))
    assert topics.committed() == 0
    topics.produce({"value": post(id=300, text="hi")})
    wait_until(lambda: worker.metric("lag_records") == 601)

    topics.configure(refusing)
    topics.wait_until_drained()
    wait_until(lambda: worker.probes() == (200, 200))
    assert labelled_ids(topics) == list(range(301))
    assert topics.size(topics.dead) == worker.metric("dead_letters_total") == 300


def test_an_output_topic_that_is_deleted_is_made_again(topics):
    worker = Replica(topics, *QUICK)
    publish_many(topics, 100)
    topics.wait_until_drained()
    topics.admin(lambda admin: admin.delete_topics([topics.output]))
    publish_many(topics, 100, first=100)
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(100, 200))
    assert {verdict.partition for verdict in topics.read(topics.output)} == set(range(6))
    assert worker.stop() == 0


def test_a_partition_that_is_added_is_read_soon(topics):
    topics.create(topics.input)
    Replica(topics, *QUICK)
    topics.admin(lambda admin: admin.create_partitions({topics.input: NewPartitions(2)}))
    topics.produce({"value": post(id=1, text="hi"), "partition": 1})
    wait_until(lambda: topics.committed() == 1, seconds=60)


def test_posts_that_kafka_deleted_unread_are_reported(topics):
    topics.create(topics.input)
    worker = Replica(topics)
    publish_many(topics, 10)
    topics.wait_until_drained()
    assert worker.stop() == 0
    publish_many(topics, 90, first=10)
    topics.admin(lambda admin: admin.delete_records({TopicPartition(topics.input, 0): RecordsToDelete(80)}))
    worker = Replica(topics)
    topics.wait_until_drained()
    assert labelled_ids(topics) == [*range(10), *range(80, 100)]
    assert worker.metric("expired_records_total") == 70
    assert "deleted 70 records" in worker.log()


def test_a_size_limit_that_is_lowered_is_kept_to_and_one_too_small_makes_no_dead_letters(topics):
    worker = Replica(topics)
    topics.configure(topics.output, max_message_bytes=300)
    publish_many(topics, 500)
    wait_until(lambda: "raise its max.message.bytes" in worker.log())
    assert topics.committed() == 0
    topics.configure(topics.output, max_message_bytes=5000)
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(500))
    assert topics.size(topics.dead) == 0


@pytest.mark.parametrize(
    ("which", "configs", "remedy"),
    [("dead", {"cleanup_policy": "compact"}, "cleanup.policy"), ("output", {"max_message_bytes": 500}, "max.message")],
)
def test_a_topic_that_cannot_work_is_refused_at_start(topics, which, configs, remedy):
    topics.create(getattr(topics, which), **configs)
    assert_one_line_error(topics.command("run"), 1, getattr(topics, which), remedy)


def test_a_session_timeout_that_the_broker_refuses_is_named(topics):
    result = topics.command("run", "--session-timeout=100000")
    assert result.returncode == 2
    assert b"--session-timeout" in result.stderr.splitlines()[-1]
