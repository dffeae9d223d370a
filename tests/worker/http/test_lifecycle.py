import json
import os
import signal
import socket

from tests.helpers import assert_one_line_error, postwarden
from tests.worker.http.harness import INSULT, head, read_reply, serving, wait_until


def test_sigterm_finishes_the_requests_in_flight(tmp_path):
    body = json.dumps({"text": INSULT}).encode()
    with serving(tmp_path) as server, server.connect() as idle, server.connect(head(len(body)) + body[:5]) as sending:
        with server.held() as waiting:
            server.process.send_signal(signal.SIGTERM)
            assert idle.recv(1) == b""
            sending.sendall(body[5:])
        with waiting:
            assert [read_reply(each).json["action"] for each in (waiting, sending)] == ["block", "block"]
        assert server.process.wait(60) == 0
        assert json.loads(server.log.splitlines()[-1])["message"] == "Stopped after 2 requests"


def test_a_model_that_hangs_fails_the_probe_and_does_not_hold_up_a_stop(tmp_path):
    limits = {"SECONDS_TO_LABEL": 0.2, "SECONDS_TO_FINISH": 1}
    with serving(tmp_path, "--stall-timeout", "1", limits=limits) as server, server.held() as waiting, waiting:
        assert read_reply(waiting).refusal == (503, "overloaded")
        wait_until(lambda: server.get("/healthz").status == 503)
        assert server.get("/livez").body.startswith(b"no progress")
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 1
        assert server.log.splitlines()[-1].startswith("postwarden: the model hangs")


def test_a_broken_model_ends_the_server(tmp_path):
    with serving(tmp_path) as server:
        (tmp_path / "broken").touch()
        assert server.post({"text": INSULT}).refusal == (503, "stopping")
        assert server.process.wait(60) == 1
        _, last = server.log.splitlines()
        assert last.startswith("postwarden: the model raises even on known-good text")


def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert_one_line_error(postwarden("serve", "--port", port), 1, f"port {port} is in use", "--port")


def test_it_does_not_start_off_loopback_without_a_key():
    result = postwarden("serve", "--host", "0.0.0.0", "--port", 0, env=os.environ | {"POSTWARDEN_API_KEY": ""})
    assert_one_line_error(result, 2, "POSTWARDEN_API_KEY")


def test_requests_and_verdicts_are_counted(server):
    def counts():
        return [
            server.metric("http_requests_total", route="/v1/classify", status="200"),
            server.metric("http_request_seconds_count", route="/v1/classify"),
            server.metric("verdicts_total", action="block"),
            server.metric("score_count", score="insult"),
        ]

    before = counts()
    server.post([{"text": INSULT}] * 3)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 3, 3]
    assert server.metric("model_info", device="cpu") == 1
