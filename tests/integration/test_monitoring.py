"""Metrics, probes and logs, as an operator sees them."""

import json
import os
import pty
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import pytest

from tests.helpers import POSTWARDEN, SAMPLE_TEXTS
from tests.integration.faults import Replica
from tests.integration.harness import free_port, post, publish_many, wait_until
from tests.integration.test_learner import probe


def test_the_metrics_agree_with_the_topics_and_the_log_is_json(topics):
    topics.create(topics.input)
    values = [*(post(text=text) for text in [*SAMPLE_TEXTS, " "]), b"secret", post(body="secret")]
    an_hour_ago = int((time.time() - 3600) * 1000)
    topics.produce(*({"value": value} for value in values), {"key": b"gone", "timestamp_ms": an_hour_ago})
    worker = Replica(topics)
    wait_until(lambda: worker.metric("records_total") == len(values) + 1)
    wait_until(lambda: worker.samples("lag_records") == {("0",): 0})

    verdicts = [json.loads(record.value) for record in topics.read(topics.output)]
    kinds = Counter(tuple(each[name] or "none" for name in ("action", "language", "status")) for each in verdicts)
    assert worker.samples("verdicts_total") == kinds
    assert worker.samples("dead_letters_total") == {("invalid_json",): 1, ("missing_text",): 1, ("model_error",): 0}
    insults = [verdict["attributes"]["insult"] for verdict in verdicts if verdict["attributes"]]
    assert worker.samples("score_sum")["insult",] == pytest.approx(sum(insults))
    assert worker.samples("score_bucket")["0.5", "insult"] == sum(score <= 0.5 for score in insults)
    latencies = worker.samples("latency_seconds_bucket")
    assert (latencies["1800.0",], latencies["7200.0",]) == (len(values), len(values) + 1)
    assert worker.metric("batch_records_sum") == len(values) + 1
    stages = {stage for (stage,) in worker.samples("stage_seconds_count")}
    assert stages == {"fetch", "decode", "classify", "encode", "send", "commit"}
    assert "secret" not in worker.get("metrics")[1]
    assert worker.stop() == 0
    assert all(json.loads(line).keys() == {"time", "level", "logger", "message"} for line in worker.log().splitlines())


def test_a_worker_with_no_work_or_no_partitions_is_healthy_and_shows_only_its_own_lag(topics):
    topics.create(topics.input)
    workers = [Replica(topics, "--session-timeout=3", "--stall-timeout=4") for _ in range(2)]
    publish_many(topics, 10)
    wait_until(lambda: sorted(list(worker.samples("lag_records").values()) for worker in workers) == [[], [0]])
    time.sleep(5)  # Past the stall timeout.
    assert [worker.probes() for worker in workers] == [(200, 200)] * 2
    assert sorted(worker.metric("assigned_partitions") for worker in workers) == [0, 1]


def test_on_a_terminal_the_log_is_plain(topics):
    screen, terminal = pty.openpty()
    subprocess.run([*POSTWARDEN, "publish", "-"], input=b"", stderr=terminal, env=topics.environment, check=True)
    assert os.read(screen, 1 << 16).decode().strip().endswith(f" INFO Published 0 posts to {topics.input}")
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("command", ["run", "hashtags"])
def test_the_probes_answer_before_the_model_is_even_imported(stack, topics, command):
    stuck = (
        "import sys, time; from postwarden.cli import main; "
        "sys.addaudithook(lambda event, names: event == 'import' and names[0] == 'numba' and time.sleep(600)); main()"
    )
    port = free_port()
    topics.spawn(
        command, f"--redis-url={stack.redis_url}", f"--metrics-port={port}", program=[sys.executable, "-c", stuck]
    )

    def answers():
        with suppress(OSError):
            return [probe(port, name) for name in ("healthz", "livez", "readyz")] == [200, 200, 503]

    wait_until(answers, seconds=30)
