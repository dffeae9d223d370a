import json
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from postwarden.worker.http import limits
from tests.worker.http.harness import INSULT, head, read_reply, request_for, serving, wait_until

POST = {"text": INSULT}
LARGE = [{"text": "so it goes. " * 80}] * 1000


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def test_a_body_may_be_as_long_as_the_limit(server):
    body = json.dumps(POST).encode().ljust(limits.MOST_BODY_BYTES)
    assert server.post(body).json["action"] == "block"
    assert server.post(body + b" ").refusal == (413, "body_too_large")


@pytest.mark.parametrize("headers", [[], ["Expect: 100-continue"]])
def test_a_body_that_is_said_to_be_too_large_is_not_waited_for(server, headers):
    with server.connect(head(10**12, *headers)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_chunks_are_joined_and_refused_once_over_the_limit(server):
    with server.connect(head() + chunk(b'{"text": "you are a ') + chunk(b'total moron"}') + chunk(b"")) as connection:
        assert read_reply(connection).json["action"] == "block"
        connection.sendall(head() + chunk(b" " * 65_536) * 33)  # With no last chunk.
        reply = read_reply(connection)
    assert (reply.refusal, reply.headers["Connection"]) == ((413, "body_too_large"), "close")


def test_a_client_that_sends_it_all_before_it_reads_still_sees_the_refusal(server):
    with pytest.raises(HTTPError, match="413"):
        build_opener(ProxyHandler({})).open(f"{server.url}/v1/classify", b" " * (20 << 20))


def test_clients_that_leave_or_send_too_much_leave_no_memory_behind(server):
    def memory():
        return sum(each.memory_info().rss for each in (psutil.Process(server.process.pid), server.background))

    before = memory()
    for _ in range(60):
        with server.connect(head() + chunk(b" " * (3 << 20))) as connection:
            assert read_reply(connection).status == 413
        assert server.post(b"[" + b" " * 2_000_000).refusal == (400, "invalid_json")
        server.connect(head(2 << 20) + b" " * 2_000_000).close()
    wait_until(lambda: server.metric("http_held_bytes") == 0)
    assert memory() - before < 50 << 20


def test_overload_is_refused_while_small_requests_and_probes_get_through(server):
    with ExitStack() as connections:
        with server.held() as first:
            weight, waiting = len(json.dumps(LARGE)) + 1000 * limits.BYTES_A_VERDICT, []
            for count in range(1, limits.ROOM_FOR_LARGE_BYTES // weight + 1):
                waiting.append(connections.enter_context(server.connect(request_for(LARGE))))
                wait_until(lambda least=count * weight: server.metric("http_held_bytes") >= least)
            refused = server.post(LARGE)
            assert (refused.refusal, refused.headers["Retry-After"]) == ((503, "overloaded"), "1")
            assert [server.get(path).body for path in ("/healthz", "/readyz")] == [b"ok\n", b"ok\n"]
            small = connections.enter_context(server.connect(request_for(POST)))
            labelled = server.metric("records_total")
            for connection in waiting[1:]:
                connection.close()
            wait_until(lambda: server.metric("http_held_bytes") < 2 * weight)
        assert [read_reply(each).json["action"] for each in (connections.enter_context(first), small)] == ["block"] * 2
        assert len(read_reply(waiting[0]).json) == 1000
    assert server.metric("records_total") - labelled == 1002  # None for the clients that left.


@pytest.mark.parametrize("headers", [b"X: " + b"a" * 70_000, b"X: a\r\n" * 101 + b"\r\n"], ids=["long", "many"])
def test_headers_have_a_limit(server, headers):
    with server.connect(b"GET /healthz HTTP/1.1\r\n" + headers) as connection:
        assert read_reply(connection).refusal == (431, "headers_too_large")


def test_broken_chunks_are_refused_and_a_padded_length_is_not(server):
    with server.connect(head() + b"zz\r\n") as broken, server.connect(head("0" * 5000 + "2") + b"[]") as padded:
        assert read_reply(broken).refusal == (400, "invalid_http")
        assert read_reply(padded).json == []


def test_an_answer_that_is_not_read_counts_against_the_room_until_its_client_leaves(server):
    request = request_for({"text": "a", "meta": "x" * 2_000_000})
    with server.connect() as connection:
        connection.settimeout(0.5)
        with pytest.raises(TimeoutError):
            connection.sendall(request * 20)
        wait_until(lambda: 2_000_000 < server.metric("http_held_bytes") < 2 * len(request))
    wait_until(lambda: server.metric("http_held_bytes") == 0)


def test_an_offer_of_http2_is_passed_over(server):
    body = json.dumps(POST).encode()
    offer = head(len(body), "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAEAAEAA")
    with server.connect() as connection:
        for _ in range(2):
            connection.sendall(offer + body)
            assert read_reply(connection).json["action"] == "block"


@pytest.mark.parametrize("hosts", [b"", b"Host: localhost\r\nHost: rebound.example\r\n"], ids=["none", "two"])
def test_a_request_needs_one_host(server, hosts):
    with server.connect(b"GET /docs HTTP/1.1\r\n" + hosts + b"\r\n") as connection:
        reply = read_reply(connection)
    assert reply.refusal == (400, "invalid_http")
    assert "Host" in reply.json["error"]


def test_pipelined_requests_are_answered_up_to_a_limit(server):
    with server.connect(request_for(POST) * 9 + head(2, "Connection: close") + b"[]") as connection:
        assert connection.makefile("rb").read().count(b'"action":"block"') == 9
    with server.connect(request_for(POST) * 100) as connection:
        assert connection.recv(100) == b""


def test_a_client_that_stalls_is_cut_off_and_connections_have_a_limit(tmp_path):
    with serving(tmp_path, limits={"SECONDS_TO_SEND": 0.2, "SECONDS_A_REQUEST": 2, "MOST_CONNECTIONS": 3}) as server:
        with server.connect(head(100) + b"{") as in_body, server.connect(b"POST /v1") as in_head, server.connect():
            with server.connect() as one_too_many:
                assert read_reply(one_too_many).refusal == (503, "overloaded")
            assert read_reply(in_body).refusal == (408, "too_slow")
            assert in_head.recv(100) == b""
        wait_until(lambda: server.get("/healthz").status == 200)
        assert server.metric("http_held_bytes") == 0
