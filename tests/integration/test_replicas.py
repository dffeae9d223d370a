"""Workers that stop, die, freeze, come and go."""

import random
import signal
import time

from tests.integration.faults import QUICK, Replica
from tests.integration.harness import labelled_ids, publish_many, wait_until

MOST_IN_FLIGHT = 2 * 2000


def test_sigterm_mid_stream_commits_exits_0_and_repeats_nothing(topics):
    publish_many(topics, 40_000)
    worker = Replica(topics)
    wait_until(topics.committed)
    assert worker.stop() == 0
    assert 0 < topics.committed() == topics.size(topics.output) < 40_000
    topics.start_worker()
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(40_000))


def test_kill_9_at_random_moments_loses_nothing_and_repeats_at_most_two_batches_each(topics):
    publish_many(topics, 40_000)
    moments = random.Random(0)
    for _ in range(3):
        worker = Replica(topics, *QUICK)
        time.sleep(moments.uniform(0.1, 0.5))
        worker.process.kill()
        worker.process.wait()
    assert topics.committed() < 40_000
    topics.start_worker()
    topics.wait_until_drained()
    ids = labelled_ids(topics)
    assert set(ids) == set(range(40_000))
    assert len(ids) - 40_000 <= 3 * MOST_IN_FLIGHT


def test_replicas_going_one_three_one_under_load_repeat_nothing(topics):
    flags, count = ["--session-timeout=5"], 0
    first = Replica(topics, *flags)
    others = [topics.spawn("run", *flags) for _ in range(2)]

    def under_load(condition):
        nonlocal count
        publish_many(topics, 10_000, first=count)
        count += 10_000
        return condition()

    wait_until(lambda: under_load(lambda: first.metric("assigned_partitions") == 2))
    under_load(lambda: [other.terminate() for other in others])
    assert [other.wait(30) for other in others] == [0, 0]
    topics.wait_until_drained()
    assert labelled_ids(topics) == list(range(count))
    assert not any("after 0 verdicts" in other.log() for other in others)


def test_a_batch_that_outlasts_the_session_timeout_keeps_its_partitions(topics):
    worker = Replica(topics, "--session-timeout=2", "--stall-timeout=7")
    with worker.holding_a_batch(lambda: publish_many(topics, 10)):
        wait_until(lambda: worker.probes() == (200, 503))
        assert worker.metric("lag_records") == 10
    topics.wait_until_drained()
    wait_until(lambda: worker.probes() == (200, 200))
    assert labelled_ids(topics) == list(range(10))
    assert (worker.metric("rebalances_total"), worker.metric("kafka_failures_total")) == (1, 0)


def test_a_worker_that_wakes_after_its_session_moves_no_offset_back(topics):
    topics.create(topics.input)
    frozen = Replica(topics, *QUICK)
    with frozen.holding_a_batch(lambda: publish_many(topics, 1)):
        frozen.process.send_signal(signal.SIGSTOP)
        publish_many(topics, 99, first=1)
        other = Replica(topics, *QUICK)
        topics.wait_until_drained()
        assert other.stop() == 0  # An empty group takes a commit from anyone.
        frozen.process.send_signal(signal.SIGCONT)
        time.sleep(1.5)  # For a heartbeat, which tells it that it was evicted.
    wait_until(lambda: frozen.metric("rebalances_total") == 2)
    publish_many(topics, 1, first=100)
    topics.wait_until_drained()
    assert labelled_ids(topics) == [0, *range(101)]
