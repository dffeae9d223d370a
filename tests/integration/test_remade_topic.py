"""The input topic is deleted and made again, and then grows past the old offsets."""

import signal

import pytest

from tests.integration.harness import free_port, labelled_ids, publish_many, wait_until
from tests.integration.test_learner import metric

BEFORE, AFTER = 3000, 10_000
REMADE = "was deleted and made again"


def remake_and_fill(topics):
    topics.remake(topics.input)
    publish_many(topics, AFTER, first=BEFORE)


def stamp(topics):
    (committed,) = topics.admin(lambda admin: admin.list_consumer_group_offsets(topics.group)).values()
    return committed.metadata


@pytest.fixture
def worker(topics):
    topics.create(topics.input)
    publish_many(topics, BEFORE)
    worker = topics.start_worker()
    topics.wait_until_drained()
    return worker


@pytest.mark.parametrize("is_frozen", [True, False], ids=["frozen", "running"])
def test_a_worker_labels_all_of_the_new_topic(topics, worker, is_frozen):
    if is_frozen:
        worker.send_signal(signal.SIGSTOP)
    remake_and_fill(topics)
    worker.send_signal(signal.SIGCONT)
    wait_until(lambda: REMADE in worker.log())
    wait_until(lambda: set(labelled_ids(topics)) == set(range(BEFORE + AFTER)))
    topics.wait_until_drained()
    assert worker.log().count(REMADE) == 1
    if is_frozen:
        assert len(labelled_ids(topics)) == BEFORE + AFTER


@pytest.mark.parametrize("has_stale_offset", [True, False], ids=["stale offset", "no offset"])
def test_so_does_a_worker_that_starts_afterwards(topics, worker, has_stale_offset):
    old = stamp(topics)
    worker.terminate()
    worker.wait()
    remake_and_fill(topics)
    if has_stale_offset:  # As a worker leaves it that commits once more, and stops before it notices.
        topics.commit(topics.input, BEFORE, old)
    second = topics.start_worker()
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(BEFORE + AFTER))
    assert second.log().count("made again") == 1


@pytest.mark.parametrize("metadata", ["", "another-cluster/another-topic"], ids=["by hand", "by a mirror"])
def test_an_offset_that_something_else_set_is_kept(topics, metadata):
    topics.create(topics.input)
    publish_many(topics, 10)
    topics.commit(topics.input, 7, metadata)
    topics.start_worker()
    topics.wait_until_drained()
    assert labelled_ids(topics) == [7, 8, 9]


def test_the_learner_reads_all_of_the_new_topic(stack, topics):
    port = free_port()
    topics.create(topics.input)
    publish_many(topics, BEFORE)
    learner = topics.start("hashtags", f"--redis-url={stack.redis_url}", f"--metrics-port={port}")
    wait_until(lambda: topics.committed("-hashtags") == BEFORE)
    learner.send_signal(signal.SIGSTOP)
    remake_and_fill(topics)
    learner.send_signal(signal.SIGCONT)
    wait_until(lambda: learner.log().count("Assigned partitions") > 1)
    wait_until(lambda: metric(port, "learner_records_total") >= BEFORE + AFTER)
    wait_until(lambda: topics.committed("-hashtags") == AFTER and metric(port, "learner_lag_records") == 0)
    assert learner.log().count(REMADE) == 1
    learner.terminate()
    assert learner.wait(30) == 0
    assert "Traceback" not in learner.log()
