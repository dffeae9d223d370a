"""The server while its model loads."""

import json
import signal
from contextlib import contextmanager

import pytest

from tests.helpers import assert_one_line_error, postwarden
from tests.worker.http.harness import INSULT, read_reply, request_for, serving, wait_until


@contextmanager
def loading(cues, limits=None):
    """Give a server whose load is stuck until the cue `hold` is removed."""
    (cues / "hold").touch()
    with serving(cues, limits=limits, is_ready=False) as server:
        wait_until((cues / "holding").exists)
        yield server


def probes(server):
    ports = (server.port, server.metrics_port)
    return {
        tuple(server.ask("GET", f"/{name}z", port=port).status for name in ("health", "live", "ready"))
        for port in ports
    }


def test_probes_are_answered_on_both_ports_and_requests_wait(tmp_path):
    with loading(tmp_path) as server, server.connect(request_for({"text": INSULT})) as waiting:
        assert probes(server) == {(200, 200, 503)}
        (tmp_path / "hold").unlink()
        assert read_reply(waiting).json["action"] == "block"
        assert probes(server) == {(200, 200, 200)}


def test_a_request_that_has_waited_too_long_is_told_why(tmp_path):
    with loading(tmp_path, {"SECONDS_TO_START": 0.1}) as server:
        reply = server.post({"text": INSULT})
        assert (reply.refusal, reply.headers["Retry-After"]) == ((503, "starting"), "1")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_signal_is_heeded(tmp_path, number):
    with loading(tmp_path) as server, server.connect(request_for({"text": INSULT})) as waiting:
        assert server.get("/healthz").status == 200  # So the request before it has arrived.
        background = server.background
        server.process.send_signal(number)
        assert read_reply(waiting).refusal == (503, "stopping")
        assert (server.process.wait(60), background.is_running()) == (0, False)
        assert json.loads(server.log)["message"] == "Stopped while the model was loading"


@pytest.mark.parametrize(
    ("flag", "cause"), [("--model", "is no bundle"), ("--policy", "policy"), ("--device", "device")]
)
def test_a_bad_setting_ends_the_process(tmp_path, flag, cause):
    assert_one_line_error(postwarden("serve", "--port", 0, flag, tmp_path / "missing"), 2, cause)
