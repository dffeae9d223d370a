"""Large requests are another process's work. benchmarks/serve.py measures what that does for small ones' latency."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from postwarden.worker.http import limits
from postwarden.worker.posts import MOST_CHARACTERS
from tests.helpers import SAMPLE_TEXTS
from tests.worker.http.harness import ANALYZE, INSULT, read_reply, request_for, serving, wait_until

CLASSIFY, EXPLAIN = "/v1/classify", "/v1/classify?explain=true"
POST, LONGEST = {"text": INSULT}, {"text": (f"{INSULT}. " * 3000)[:MOST_CHARACTERS]}
COMMENT = {"requestedAttributes": {"TOXICITY": {}}, "spanAnnotations": True}
LARGE = {
    "longest": (CLASSIFY, LONGEST),
    "explained": (EXPLAIN, LONGEST),
    "paragraphs": (EXPLAIN, {"text": f"{INSULT}. " * 100}),
    "other script": (CLASSIFY, {"text": "आप कैसे हैं? " * 50}),
    "list of long": (CLASSIFY, [LONGEST] * 5),
    "list of empty": (CLASSIFY, [{"text": ""}] * 100),
    "sentences": (ANALYZE, {"comment": {"text": "No. " * 100}, **COMMENT}),
    "meta": (CLASSIFY, {"text": "hello", "meta": [0.5] * 400_000}),
}


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@pytest.mark.parametrize(("path", "body"), LARGE.values(), ids=LARGE)
def test_small_requests_do_not_wait_for_a_large_one(server, path, body):
    with paused(server.background):
        large = server.connect(request_for(body, path))
        wait_until(lambda: server.metric("http_held_bytes") >= len(json.dumps(body)))
        small = [(CLASSIFY, POST), (EXPLAIN, POST), (ANALYZE, {"comment": POST, **COMMENT})]
        assert [server.post(body, path).status for path, body in small] == [200] * 3
        assert server.metric("http_held_bytes") > 0  # The large one is still unanswered.
    with large:
        assert read_reply(large).status == 200


def test_paragraphs_do_not_wait_for_the_longest_post(server):
    with server.held({"text": "HOLD " * 13_000}, only="HOLD") as longest:
        assert server.post({"text": f"{INSULT}. " * 100}).json["action"] == "block"
    with longest:
        assert read_reply(longest).status == 200


def test_large_requests_have_a_lower_priority(server):
    server.post(LONGEST)
    assert server.background.nice() > psutil.Process(server.process.pid).nice()


@pytest.mark.parametrize("path", [CLASSIFY, EXPLAIN])
def test_a_verdict_does_not_depend_on_its_lane(server, path):
    def in_each_lane(text):
        post = {"id": 1, "text": text}
        fillers = [[], [{"text": "a" * limits.SMALL_TEXT_BYTES}], [{"text": "a" * limits.MEDIUM_TEXT_BYTES}]]
        return [server.post([post, *filler], path).json[0] for filler in fillers]

    with ThreadPoolExecutor(4) as pool:
        for small, medium, large in pool.map(in_each_lane, SAMPLE_TEXTS[::4]):
            assert small == medium == large


@pytest.mark.parametrize(
    ("path", "body"), [(CLASSIFY, POST), (CLASSIFY, {"text": 5}), (CLASSIFY, {"text": "POISON"}), (ANALYZE, {})]
)
def test_status_and_headers_do_not_depend_on_the_lane(server, path, body):
    replies = [server.post(json.dumps(body).encode().ljust(size), path) for size in (0, limits.SMALL_BODY_BYTES + 1)]
    small, large = ((each.status, each.body, sorted(each.headers.items()[1:])) for each in replies)  # Less the date.
    assert small == large


def test_a_policy_from_a_pipe_holds_in_every_lane(tmp_path):
    os.mkfifo(pipe := tmp_path / "policy")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(pipe.write_text, '[terms]\ndenied = ["nice"]')
        with serving(tmp_path, "--policy", pipe) as server:
            posts = [{"text": "have a nice day. " * times} for times in (1, 100, 2000)]
            actions = {server.post(post, path).json["action"] for post in posts for path in (CLASSIFY, EXPLAIN)}
            assert actions == {"block"}


def test_their_verdicts_are_counted(server):
    def counts():
        return [server.metric("verdicts_total", action="block"), server.metric("score_count", score="insult")]

    before = counts()
    server.post([POST] * 500 + [{"text": ""}])
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [500, 500]


def test_one_in_flight_is_finished_when_both_processes_are_signalled(tmp_path):
    with serving(tmp_path) as server:
        with server.held(LONGEST) as waiting:
            (background := server.background).send_signal(signal.SIGTERM)
            server.process.send_signal(signal.SIGTERM)
        with waiting:
            assert read_reply(waiting).json["action"] == "block"
        assert (server.process.wait(60), background.is_running()) == (0, False)


def test_a_model_that_hangs_on_one_fails_the_probe(tmp_path):
    with serving(tmp_path, "--stall-timeout", "1") as server, server.held(LONGEST) as waiting, waiting:
        wait_until(lambda: server.get("/livez").body.startswith(b"no progress"))


def test_a_model_that_breaks_on_one_ends_the_server(tmp_path):
    with serving(tmp_path) as server:
        (tmp_path / "broken").touch()
        assert server.post(LONGEST).refusal == (503, "stopping")
        assert server.process.wait(60) == 1
        assert server.log.splitlines()[-1].startswith("postwarden: the model raises even on known-good text")


def test_the_server_ends_if_the_background_process_is_killed(tmp_path):
    with serving(tmp_path) as server, server.held(LONGEST) as waiting, waiting:
        server.background.kill()
        assert read_reply(waiting).refusal == (503, "stopping")
        assert server.process.wait(60) == 1
        assert server.log.splitlines()[-1].startswith("postwarden: the process for large requests has ended")


def test_the_background_process_ends_if_the_server_is_killed(tmp_path):
    with serving(tmp_path) as server, server.held(LONGEST) as waiting, waiting:
        background = server.background
        server.process.kill()
        wait_until(lambda: not background.is_running() or background.status() == psutil.STATUS_ZOMBIE)
