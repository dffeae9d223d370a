import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate
from openapi_spec_validator import validate as validate_document

from postwarden.worker.http.lists import members_of
from tests.helpers import SAMPLE_TEXTS
from tests.worker.http.harness import ANALYZE, INSULT, KEY


def verdicts_of(classifier, texts):
    return json.loads(json.dumps(classifier.classify(texts).as_dicts()))


def test_a_post_gets_the_batch_functions_verdict(server, classifier):
    reply = server.post({"id": 42, "text": INSULT, "meta": {"room": "lobby"}})
    assert (reply.status, reply.headers["Content-Type"], reply.json["action"]) == (200, "application/json", "block")
    assert reply.json == verdicts_of(classifier, [INSULT])[0] | {"id": "42", "meta": {"room": "lobby"}}


@pytest.mark.parametrize("form", [b"%s", b"[%s]", b"\xef\xbb\xbf [\n%s\n]\n"])
def test_every_digit_comes_back(server, form):
    big, exact = b"123456789012345678901234567890", b"0.10000000000000000000001"
    body = server.post(
        form % b'{"id": %s, "text": "hi \\ud83d", "meta": [%s, %s, "\xc3\xa9"]}' % (big, big, exact)
    ).body
    assert b'"id":"%s"' % big in body
    assert b'"meta":[%s, %s, "\xc3\xa9"]' % (big, exact) in body


def test_a_bad_member_spoils_only_itself(server):
    members = [
        (b'{"text": "you are a total moron"}', "1", "ok"),
        (b'{"id": "a"}', "a", "missing_text"),
        (b"[1, 2]", "3", "not_an_object"),
        (b'{"text": "\xff"}', "4", "invalid_utf8"),
        (b'{"text": "a", "meta": NaN}', "5", "invalid_json"),
        (b'{"text": "a", "meta": %s}' % (b"9" * 5000), "6", "invalid_json"),
        (b'{"text": "%s"}' % (b"a" * 65_537), "7", "text_too_long"),
        (b'{"text": "POISON"}', "8", "model_error"),
        (b'{"text": " ", "id": 0}', "0", "empty"),
    ]
    reply = server.post(b"[%s]" % b",".join(raw for raw, _, _ in members))
    outcomes = [(each["id"], each.get("error", each["status"]).partition(":")[0]) for each in reply.json]
    assert (reply.status, outcomes) == (200, [member[1:] for member in members])
    assert {each["status"] for each in reply.json if "error" in each} == {"invalid"}


def test_a_list_may_be_empty_or_full_and_keeps_its_order(server, classifier):
    texts = [f"{SAMPLE_TEXTS[number % len(SAMPLE_TEXTS)]} {number}" for number in range(1000)]
    expected = [verdict | {"id": str(number)} for number, verdict in enumerate(verdicts_of(classifier, texts), 1)]
    assert server.post([{"text": text} for text in texts]).json == expected
    assert server.post([]).json == []
    assert server.post([{"text": "a"}] * 1001).refusal == (413, "too_many_posts")


def test_the_longest_post_fits_with_every_character_escaped(server):
    assert server.post({"text": "😀" * 65_536}).json["status"] == "ok"


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", "invalid_json"),
        (b"text=hello", "invalid_json"),
        (b'"hello"', "not_an_object"),
        (b'{"text": 5}', "invalid_text"),
        (b'[{"text": "a"}', "invalid_json"),
        (b'[{"text": "a"},]', "invalid_json"),
        (b'[{"text": "a"}] []', "invalid_json"),
        pytest.param(b"[" * 100_000, "too_deep", id="deep"),
    ],
)
def test_a_body_that_is_no_post_is_refused(server, body, code):
    assert server.post(body).refusal == (400, code)


_JSON = st.recursive(
    st.none() | st.integers() | st.text('[],"\\é😀 a'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("],", max_size=2), inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(_JSON, max_size=4), st.sampled_from([None, 1]))
def test_a_list_is_cut_where_a_json_parser_would(values, indent):
    members = members_of(json.dumps(values, indent=indent, ensure_ascii=False).encode())
    assert [json.loads(member) for member in members] == values


def test_concurrent_clients_each_get_their_own_verdict_beside_one_that_fails(server, classifier):
    texts = [*SAMPLE_TEXTS[:20], "a POISON pill", *SAMPLE_TEXTS[20:40]]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda text: server.post({"text": text}), texts))
    assert replies.pop(20).refusal == (500, "model_error")
    assert [reply.json | {"id": None} for reply in replies] == verdicts_of(classifier, SAMPLE_TEXTS[:40])
    assert "The model failed on 1 posts" in server.log
    assert "POISON" not in server.log


def test_a_request_may_ask_for_spans_or_for_none(server, keyed, lesser):
    post = {"text": INSULT}
    assert "spans" not in server.post(post).json
    assert [(span["start"], span["end"]) for span in server.post(post, "/v1/classify?explain=true").json["spans"]] == [
        (16, 21)
    ]
    assert keyed.post(post, f"/v1/classify?key={KEY}").json["spans"][0]["start"] == 16
    assert "spans" not in keyed.post(post, f"/v1/classify?key={KEY}&explain=false").json
    assert server.post(post, "/v1/classify?explain=maybe").refusal == (400, "invalid_parameter")
    assert lesser.post(post, "/v1/classify?explain=true").refusal == (400, "cannot_explain")
    assert lesser.post(post).json["aggression"]["label"] == "OAG"


def test_a_wrong_path_method_or_encoding_says_so(server):
    assert server.get("/v2/classify").refusal == (404, "not_found")
    wrong = server.get("/v1/classify")
    assert (wrong.refusal, wrong.headers["Allow"]) == ((405, "wrong_method"), "POST")
    assert server.post(b"\x1f\x8b", headers={"Content-Encoding": "gzip"}).refusal == (415, "compressed_body")


def test_the_openapi_document_is_valid_and_describes_real_answers(server, keyed):
    document = server.get("/openapi.json").json
    validate_document(document)
    assert (document["security"], keyed.get("/openapi.json").json["security"][0]) == ([], {"bearer": []})
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    posts = [{"text": INSULT, "meta": 1}, {"text": ""}, {"text": "Привет, как твои дела сегодня?"}, 7]
    for path, more in (("/v1/classify", [posts, {}]), (ANALYZE, [{}])):
        operation = document["paths"][path]["post"]
        for body in (operation["requestBody"]["content"]["application/json"]["example"], *more):
            reply = server.post(body, f"{path}?explain=true")
            schema = operation["responses"][str(reply.status)]["content"]["application/json"]["schema"]
            validate(reply.json, schema | {"components": document["components"]})
