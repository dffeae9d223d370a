import shutil
import signal
import sys

import psutil
import pytest

from postwarden.models.jit import _CACHE
from tests.helpers import json_lines
from tests.integration.harness import free_port, publish_posts, wait_until


@pytest.fixture
def nearly_cached(topics, tmp_path):
    """Every kernel but the last that a worker needs, as compiling them all takes half a minute."""
    warm = topics.start_worker()
    warm.terminate()
    warm.wait()
    shutil.copytree(_CACHE, tmp_path / _CACHE.name, ignore=shutil.ignore_patterns("partitions.*"))
    topics.environment["NUMBA_CACHE_DIR"] = str(tmp_path)


def has_the_compiler(worker):
    """numba imports this only to compile."""
    return any("/scipy/linalg/" in region.path for region in psutil.Process(worker.pid).memory_maps())


def only_verdict(topics):
    publish_posts(topics, [{"text": "have a nice day"}])
    (verdict,) = json_lines(topics.command("tail", "--count", 1).stdout)
    return verdict


def test_a_worker_that_had_to_compile_sheds_the_compiler(topics, nearly_cached):
    worker = topics.start("run", f"--metrics-port={free_port()}")
    assert not has_the_compiler(worker)
    assert only_verdict(topics)["action"] == "allow"


def test_a_stop_signal_is_not_lost_while_it_compiles(topics, nearly_cached):
    worker = topics.spawn("run")
    wait_until(lambda: has_the_compiler(worker))
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(60) == 0


def test_a_policy_from_a_pipe_is_kept(topics, nearly_cached):
    script = """exec "$0" -m postwarden "$1" --policy <(printf '[terms]\\ndenied = ["nice"]')"""
    topics.start("run", program=["bash", "-c", script, sys.executable])
    assert only_verdict(topics)["action"] == "block"
