import pytest

from postwarden.models.errors import SettingError
from postwarden.worker.http.access import Access
from tests.worker.http.harness import ANALYZE, DISCOVERY, INSULT, KEY

POST = {"text": INSULT}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example", "127.0.0.1.example"])
def test_any_address_but_loopback_needs_a_key(host):
    with pytest.raises(SettingError, match="POSTWARDEN_API_KEY"):
        Access(host, None)
    assert Access(host, KEY).has_key


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_loopback_needs_none(host):
    assert not Access(host, None).has_key


def test_a_key_that_no_header_could_carry_is_refused_unquoted():
    with pytest.raises(SettingError, match="ASCII") as caught:
        Access("127.0.0.1", "hunter två")
    assert "hunter" not in str(caught.value)


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        (f"?key={KEY}", {}),
        ("", {"Authorization": f"bearer {KEY}"}),
        ("", {"X-API-Key": KEY, "Authorization": "Bearer the-proxy's"}),
        ("", {"X-Goog-Api-Key": KEY, "Host": "moderation.example"}),
    ],
)
def test_the_key_may_come_in_four_ways(keyed, query, headers):
    assert keyed.post(POST, f"/v1/classify{query}", headers).json["action"] == "block"


@pytest.mark.parametrize("wrong", ["", KEY[:-1], KEY + "x", KEY.lower(), "\xe9", "%ff"])
def test_any_other_key_is_refused(keyed, wrong):
    reply = keyed.post(POST, headers={"Authorization": f"Bearer {wrong}"})
    assert (reply.refusal, reply.headers["WWW-Authenticate"]) == ((401, "wrong_key"), 'Bearer realm="postwarden"')
    if wrong.isascii():
        for reply in (keyed.post({}, f"{ANALYZE}?key={wrong}"), keyed.get(f"{DISCOVERY}&key={wrong}")):
            assert (reply.status, reply.json["error"]["status"]) == (401, "UNAUTHENTICATED")


def test_probes_and_pages_need_no_key_and_do_not_hold_it(keyed):
    for path in ("/healthz", "/readyz", "/livez", "/", "/docs", "/openapi.json", "/assets/try.js"):
        reply = keyed.get(path)
        assert (reply.status, KEY.encode() in reply.body) == (200, False)


def test_neither_the_key_nor_a_post_is_logged(keyed):
    assert keyed.post({"text": f"POISON {INSULT}"}, f"/v1/classify?key={KEY}").status == 500
    assert keyed.get(f"/{KEY}?key={KEY}").status == 404
    with keyed.connect(f"GET /?key={KEY} NONSENSE\r\n\r\n".encode()) as connection:
        assert connection.recv(12) == b"HTTP/1.1 400"
    assert KEY not in keyed.log
    assert "moron" not in keyed.log
    assert keyed.metric("http_requests_total", route="other", status="404") == 1


@pytest.mark.parametrize("host", ["rebound.example", "localhost.example:8080", "127.0.0.1@example", "", "0.0.0.0"])
def test_without_a_key_another_host_name_is_refused(server, host):
    assert server.post(POST, headers={"Host": host}).refusal == (403, "wrong_host")
    assert [server.get(path, {"Host": host}).status for path in ("/", DISCOVERY, "/healthz")] == [403, 403, 200]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_without_a_key_another_sites_page_is_refused(server, headers):
    assert server.post(POST, headers=headers).refusal == (403, "cross_site")
    assert server.post({}, ANALYZE, headers).status == 403
    assert server.get("/", headers).status == 200  # A link to it still works.


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:8080", "127.0.0.1"])
def test_a_tunnel_may_change_the_port(server, host):
    assert server.post(POST, headers={"Host": host, "Origin": f"http://{host}"}).json["action"] == "block"
