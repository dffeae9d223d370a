import signal
from urllib.request import urlopen

import psutil
import pytest

from tests.helpers import assert_one_line_error
from tests.integration.harness import free_port, labelled_ids, publish_many, wait_until


def start_two(topics, *flags):
    parent = topics.start("run", "--processes", "2", *flags)
    wait_until(lambda: parent.log().count("Labelling") == 2)
    return parent, psutil.Process(parent.pid).children()


def test_two_processes_share_the_posts_and_stop_together(topics):
    port = free_port()
    parent, children = start_two(topics, "--metrics-port", str(port))
    wait_until(lambda: parent.log().count("Assigned partitions [0, 2, 4]") and parent.log().count("[1, 3, 5]"))
    publish_many(topics, 600)
    topics.wait_until_drained()
    assert [urlopen(f"http://127.0.0.1:{port + number}/readyz").status for number in range(2)] == [200, 200]
    parent.terminate()
    assert parent.wait(60) == 0, parent.log()
    assert labelled_ids(topics) == list(range(600))
    assert "after 0 verdicts" not in parent.log()
    assert [child.is_running() for child in children] == [False, False]


@pytest.mark.parametrize("victim", ["child", "parent"])
def test_none_outlives_a_killed_one(topics, victim):
    parent, children = start_two(topics)
    (parent if victim == "parent" else children[0]).kill()
    assert parent.wait(60) == (-signal.SIGKILL if victim == "parent" else 1)
    assert victim == "parent" or "was ended by signal 9, and all have stopped" in parent.log()
    wait_until(lambda: "Stopped after" in parent.log())


def test_a_bad_setting_is_still_status_two(topics, tmp_path):
    result = topics.command("run", "--processes", "2", "--model", tmp_path)
    assert (result.returncode, b"is no bundle" in result.stderr) == (2, True)
    assert_one_line_error(topics.command("run", "--processes", "0"), 2, "--processes")
