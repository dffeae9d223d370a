import re
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.helpers import POSTWARDEN, SAMPLE_TEXTS, as_lines, assert_one_line_error, postwarden
from tests.integration.harness import Topics, wait_until


@contextmanager
def stack_command(*flags):
    with subprocess.Popen(
        [*POSTWARDEN, "stack", "--redis-port=0", *flags], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, re.fullmatch(r"ready brokers=(\S+) redis=\S+\n", process.stdout.readline())[1]
        finally:
            process.terminate()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_the_stack_listens_on_loopback_and_leaves_no_process(tmp_path, number, status):
    with stack_command("--kafka-port=0", f"--dir={tmp_path}") as (process, _):
        children = psutil.Process(process.pid).children(recursive=True)
        listening = [each.laddr.ip for child in children for each in child.net_connections() if each.status == "LISTEN"]
        assert [address.removeprefix("::ffff:") for address in listening] == ["127.0.0.1"] * 3
        process.send_signal(number)
        assert process.wait(60) == status
    wait_until(lambda: not any(map(is_running, children)), seconds=10)


def test_a_worker_outlasts_a_restart_of_a_stack_that_keeps_its_data(tmp_path):
    def publish(ids):
        assert (
            topics.command("publish", "-", stdin=as_lines({"id": each, "text": "hi"} for each in ids)).returncode == 0
        )
        topics.wait_until_drained()

    flag = f"--dir={tmp_path / 'a folder, with spaces'}"
    with ExitStack() as cleanup:
        with stack_command("--kafka-port=0", flag) as (_, brokers):
            topics = Topics(brokers, "restart", tmp_path)
            cleanup.callback(topics.kill_workers)
            topics.start_worker()
            publish(range(50))
        with stack_command(f"--kafka-port={brokers.split(':')[1]}", flag):
            publish(range(50, 100))
            assert {int(record.key) for record in topics.read(topics.output)} == set(range(100))


def test_sigterm_stops_an_idle_worker_and_learner_whose_broker_has_gone(stack, tmp_path):
    with ExitStack() as cleanup:
        with stack_command("--kafka-port=0") as (_, brokers):
            topics = Topics(brokers, "gone", tmp_path)
            cleanup.callback(topics.kill_workers)
            services = [topics.start_worker(), topics.start("hashtags", f"--redis-url={stack.redis_url}")]
        for service in services:
            wait_until(lambda service=service: "ERROR" in service.log())
            service.terminate()
            assert service.wait(30) == 0
            assert "Traceback" not in service.log()


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = postwarden("stack", "--redis-port=0", "--kafka-port", taken.getsockname()[1])
    assert_one_line_error(result, 1, "in use", "--kafka-port")


def test_the_demo_labels_every_sample_and_learns_a_new_tag():
    result = postwarden("demo", "--rate=500")
    assert result.returncode == 0, result.stderr.decode()
    assert f"{len(SAMPLE_TEXTS)} of {len(SAMPLE_TEXTS)} labelled" in result.stdout.decode()
    assert re.search(
        r"(?s)#frostwick, in 12 posts: learnt, nearest to .*(mas|merry|santa|holiday)", result.stdout.decode()
    )
    assert "posts a second" in result.stdout.decode()
