"""The store and the worker's cache, on a Redis of their own that they can stop and freeze."""

import signal
import time
from contextlib import contextmanager

import numpy as np
import pytest
from prometheus_client import REGISTRY
from redis import Redis, RedisError

from postwarden.worker.hashtags import cache as cache_module
from postwarden.worker.hashtags.cache import VectorCache
from postwarden.worker.hashtags.store import SECONDS_TO_LIVE, VectorStore
from postwarden.worker.local.processes import running
from postwarden.worker.local.programs import redis_server
from tests.integration.harness import free_port, wait_until

TAGS = np.uint64([1, 2, 2**64 - 1])


@pytest.fixture
def space(classifier):
    return classifier.hashtags.space


@pytest.fixture
def vectors(space):
    return space.tag_vectors[:3].copy()


@pytest.fixture
def url():
    return f"redis://127.0.0.1:{free_port()}"


@contextmanager
def redis_at(url, folder):
    def answers():
        try:
            return Redis.from_url(url).ping()
        except RedisError:
            return False

    with running(
        "Redis", [redis_server(), "--bind", "127.0.0.1", "--port", url.split(":")[2], "--save", ""], folder
    ) as child:
        wait_until(answers)
        yield child


@pytest.fixture
def server(url, tmp_path):
    with redis_at(url, tmp_path) as child:
        yield child


@pytest.fixture
def quick_cache(url, space, monkeypatch):
    monkeypatch.setattr(cache_module, "SECONDS_TO_KEEP", 0.1)
    return VectorCache(url, space)


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"postwarden_redis_{name}", labels) or 0


def lookups(url):
    return Redis.from_url(url).info("commandstats")["cmdstat_mget"]["calls"]


@pytest.mark.usefixtures("server")
def test_the_stored_format(url, space, vectors):
    vectors[1] = 0
    assert VectorStore(url, space).write(TAGS, ["a", "b", "भारत"], vectors) == 2
    redis, prefix = Redis.from_url(url), f"postwarden:hashtags:v1:{space.name}:"
    assert {key.decode() for key in redis.scan_iter()} == {prefix + end for end in ("index", "0" * 15 + "1", "f" * 16)}
    assert redis.get(prefix + "f" * 16) == vectors[2].astype("<f2").tobytes() + "भारत".encode()
    assert all(SECONDS_TO_LIVE - 60 < redis.ttl(key) <= SECONDS_TO_LIVE for key in redis.scan_iter())
    np.testing.assert_array_equal(VectorStore(url, space).read(TAGS), vectors)


@pytest.mark.usefixtures("server")
def test_the_stalest_vectors_make_room(url, space, vectors):
    store = VectorStore(url, space, most_vectors=2)
    for tag in (0, 1, 0, 2):
        store.write(TAGS[[tag]], ["abc"[tag]], vectors[[tag]])
    assert [names for names, _ in store.everything()] == [["a", "c"]]
    assert Redis.from_url(url).dbsize() == 3


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize(
    "value",
    [b"", b"short", b"\xff" * 100, b"\0" * 100, b"some text " * 10, b"\x01" * 100_000],
    ids=lambda value: repr(value[:6]),
)
def test_a_malformed_value_is_counted_and_is_no_vector(url, space, vectors, value):
    store, before = VectorStore(url, space), metric("lookups_total", result="malformed")
    store.write(TAGS, list("abc"), vectors)
    Redis.from_url(url).set(f"postwarden:hashtags:v1:{space.name}:{2:016x}", value)
    vectors[1] = 0
    np.testing.assert_array_equal(store.read(TAGS), vectors)
    assert metric("lookups_total", result="malformed") == before + 1


@pytest.mark.usefixtures("server")
def test_a_spoilt_index_is_started_again(url, space, vectors):
    store = VectorStore(f"{url}?decode_responses=True&max_connections=1", space)
    Redis.from_url(url).set(f"postwarden:hashtags:v1:{space.name}:index", "junk")
    with pytest.raises(RedisError):
        store.write(TAGS, list("abc"), vectors)
    store.write(TAGS, list("abc"), vectors)
    assert [names for names, _ in store.everything()] == [list("abc")]


@pytest.mark.usefixtures("server")
def test_the_cache_remembers_hits_and_misses(url, space, vectors, monkeypatch):
    monkeypatch.setattr(cache_module, "SECONDS_TO_KEEP", 3600)
    monkeypatch.setattr(cache_module, "SECONDS_TO_WAIT", 60)
    vectors[0] = 0
    VectorStore(url, space).write(TAGS, list("abc"), vectors)
    cache = VectorCache(url, space)
    for chosen in ([0, 1], [1, 0], [2, 0, 1], [0, 1, 2]):
        np.testing.assert_array_equal(cache(TAGS[chosen]), vectors[chosen])
    assert lookups(url) == 3  # The first only connects.


@pytest.mark.usefixtures("server")
def test_more_tags_than_the_cache_holds_are_still_answered(url, space, vectors, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_TAGS", 2)
    monkeypatch.setattr(cache_module, "SECONDS_TO_WAIT", 60)
    VectorStore(url, space).write(TAGS, list("abc"), vectors)
    cache = VectorCache(url, space)
    for chosen in ([0, 1, 2], [2], [1], [0], [2, 1, 0]):
        np.testing.assert_array_equal(cache(TAGS[chosen]), vectors[chosen])


def test_the_cache_outlasts_redis_being_down_and_flushed(url, space, vectors, quick_cache, tmp_path):
    for _ in range(2):
        wait_until(lambda: not quick_cache(TAGS).any() and metric("up") == 0)
        with redis_at(url, tmp_path):
            VectorStore(url, space).write(TAGS, list("abc"), vectors)
            wait_until(lambda: quick_cache(TAGS).any())
            assert metric("up") == 1
            Redis.from_url(url).flushall()
            wait_until(lambda: not quick_cache(TAGS).any())


def test_a_frozen_redis_is_not_waited_for(url, space, vectors, server, quick_cache):
    VectorStore(url, space).write(TAGS, list("abc"), vectors)
    wait_until(lambda: quick_cache(TAGS).any())
    failures = metric("failures_total")
    server.process.send_signal(signal.SIGSTOP)
    time.sleep(0.2)
    assert not quick_cache(TAGS).any()
    assert (metric("up"), metric("failures_total")) == (0, failures + 1)
    server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: quick_cache(TAGS).any())
