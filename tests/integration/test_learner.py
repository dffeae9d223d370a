import json
import socket
from urllib.error import HTTPError
from urllib.request import urlopen

import psutil
import pytest
from redis import Redis

from tests.helpers import as_lines, assert_one_line_error, json_lines, postwarden
from tests.integration.harness import free_port, peak_memory, wait_until
from tests.tagged import ABUSIVE, AMBIGUOUS, FRIENDLY, with_tag


@pytest.fixture
def redis(stack, topics):
    topics.environment["POSTWARDEN_REDIS_URL"] = stack.redis_url
    client = Redis.from_url(stack.redis_url)
    client.flushall()
    return client


def publish(topics, texts):
    assert topics.command("publish", "-", stdin=as_lines({"id": text, "text": text} for text in texts)).returncode == 0


def wait_until_learnt(topics):
    wait_until(lambda: topics.committed("-hashtags") == topics.size(topics.input))


def metric(port, name):
    with urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        return next(
            float(line.split()[1])
            for line in page.read().decode().splitlines()
            if line.startswith(f"postwarden_{name} ")
        )


def probe(port, name):
    try:
        with urlopen(f"http://127.0.0.1:{port}/{name}") as page:
            return page.status
    except HTTPError as error:
        return error.code


def test_a_post_scores_higher_with_a_tag_learnt_from_abuse_than_with_a_friendly_one(topics, redis):
    def gaps():
        """How much more toxic each ambiguous post is with the first tag than with the second."""
        publish(topics, with_tag(AMBIGUOUS, "vorpx") + with_tag(AMBIGUOUS, "zunqy"))
        topics.wait_until_drained()
        latest = {record.key.decode(): json.loads(record.value) for record in topics.read(topics.output)}
        return [
            latest[f"{text} #zunqy"]["attributes"]["toxicity"] - latest[f"{text} #vorpx"]["attributes"]["toxicity"]
            for text in AMBIGUOUS
        ]

    topics.start_worker()
    gaps()  # The worker now remembers that neither tag has a vector.
    learners = [topics.start("hashtags") for _ in range(2)]
    topics.produce({"value": b"not a post"}, {"key": b"deleted", "value": None})
    publish(topics, with_tag(ABUSIVE, "zunqy") + with_tag(FRIENDLY, "vorpx"))
    wait_until_learnt(topics)
    wait_until(lambda: min(gaps()) > 0.002, seconds=30)

    nearest = topics.command("hashtags", "similar", "#ZUNQY").stdout.decode().split()[::2]
    assert len(nearest) == 10
    assert not {"#zunqy", "#vorpx"} & set(nearest)
    for learner in learners:
        assert not [each for each in psutil.Process(learner.pid).net_connections() if each.status == "LISTEN"]
        learner.terminate()
        assert learner.wait(30) == 0
        assert "Traceback" not in learner.log()
    assert not [name for name in topics.admin(lambda admin: admin.list_topics()) if "-hashtags" in name]


def test_similar_looks_in_the_bundle_and_in_redis(topics, redis):
    assert_one_line_error(topics.command("hashtags", "similar", "vorpx"), 1, "no vector")
    topics.start("hashtags")
    publish(topics, with_tag(FRIENDLY, "vorpx") + with_tag(FRIENDLY, "zunqy"))
    wait_until_learnt(topics)
    first, *others = topics.command("hashtags", "similar", "vorpx", "--count=3").stdout.decode().splitlines()
    assert (first.split()[0], len(others)) == ("#zunqy", 2)
    assert b"#xmas" in postwarden("hashtags", "similar", "christmas").stdout


def test_the_learner_commits_nothing_until_redis_takes_its_vectors(topics, redis):
    port = free_port()
    redis.config_set("maxmemory", 1)
    try:
        learner = topics.start("hashtags", f"--metrics-port={port}")
        publish(topics, with_tag(FRIENDLY, "vorpx"))
        wait_until(lambda: metric(port, "redis_failures_total") >= 5)
        learner.terminate()
        assert learner.wait(30) == 0
        assert topics.committed("-hashtags") < len(FRIENDLY)
        learner = topics.start("hashtags", f"--metrics-port={port}", "--stall-timeout=3")
        wait_until(lambda: metric(port, "redis_failures_total"))
        publish(topics, with_tag(ABUSIVE, "vorpx"))
        waiting = topics.size(topics.input) - topics.committed("-hashtags")
        wait_until(lambda: metric(port, "learner_lag_records") == waiting, seconds=30)
        wait_until(lambda: probe(port, "healthz") == 503)
    finally:
        redis.config_set("maxmemory", 0)
    wait_until_learnt(topics)
    wait_until(lambda: (metric(port, "learner_lag_records"), probe(port, "healthz")) == (0, 200))
    assert (metric(port, "redis_up"), redis.dbsize()) == (1, 2)
    assert "Redis is back" in learner.log()


def test_the_learners_memory_is_bounded_when_records_are_large(topics, redis):
    topics.create(topics.input)
    large = json.dumps({"text": "word " * 13_000 + "#vorpx", "meta": "x" * 400_000}).encode()
    topics.produce(*[{"value": large}] * 2000, compression_type="zstd")
    learner = topics.start("hashtags")
    assert peak_memory(learner, until=lambda: topics.committed("-hashtags") == 2000) < 600_000_000


def test_a_learner_far_behind_skips_ahead_says_so_and_goes_on_committing(topics, redis):
    port = free_port()
    publish(topics, [f"post {number} #old" for number in range(100_000)])
    learner = topics.start("hashtags", "--most-lag=2000", f"--metrics-port={port}")
    wait_until_learnt(topics)
    publish(topics, with_tag(FRIENDLY, "vorpx"))
    wait_until_learnt(topics)
    read, skipped = metric(port, "learner_records_total"), metric(port, "learner_skipped_records_total")
    assert skipped > 50_000
    assert read + skipped == 100_000 + len(FRIENDLY)
    assert "Skipped" in learner.log()
    assert topics.command("hashtags", "similar", "vorpx").returncode == 0


def test_without_redis_the_worker_uses_the_bundles_vectors_and_shows_it(topics):
    texts, port = with_tag(AMBIGUOUS, "maga"), free_port()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        worker = topics.start(
            "run", f"--redis-url=redis://:secret@127.0.0.1:{closed.getsockname()[1]}", f"--metrics-port={port}"
        )
        publish(topics, texts)
        topics.wait_until_drained()
    expected = json_lines(postwarden("classify", stdin=as_lines({"id": text, "text": text} for text in texts)).stdout)
    found = [json.loads(record.value) for record in topics.read(topics.output)]
    assert {each["id"]: each["attributes"] for each in found} == {each["id"]: each["attributes"] for each in expected}
    assert metric(port, "redis_up") == 0 < metric(port, "redis_failures_total")
    assert "Redis failed" in worker.log()
    assert "secret" not in worker.log()
    listening = [each.laddr for each in psutil.Process(worker.pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", port)]
    assert probe(port, "other") == 404
