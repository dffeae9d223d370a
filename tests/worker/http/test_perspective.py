import json
import socket

import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from postwarden.worker.http.perspective.sentences import MOST_SENTENCES, sentences_of
from tests.worker.http.harness import ANALYZE, DISCOVERY, INSULT, KEY, serving

NAMES = ["TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT"]
RUSSIAN = "Привет, как твои дела сегодня?"
ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"


def comment(text=INSULT, **fields):
    return {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, **fields}


def score(classifier, text, name="TOXICITY"):
    return {"value": classifier.classify([text]).as_dicts()[0]["attributes"][name.lower()], "type": "PROBABILITY"}


@pytest.fixture
def google_client(monkeypatch):
    """Google's own client, which can look up no address but loopback."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    return lambda server, key: discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=server.url + DISCOVERY,
        static_discovery=False,
        cache_discovery=False,
        http=httplib2.Http(proxy_info=None),
    )


def test_googles_client_needs_only_the_address_changed(google_client, server, keyed, classifier):
    request = comment(requestedAttributes={name: {} for name in NAMES}, clientToken="mine", doNotStore=True)
    scores = {name: score(classifier, INSULT, name) for name in NAMES}
    for target, key in ((keyed, KEY), (server, "an-old-google-key")):
        with google_client(target, key) as client:
            assert client.comments().analyze(body=request).execute() == {
                "attributeScores": {
                    name: {"summaryScore": each, "spanScores": [{"begin": 0, "end": 21, "score": each}]}
                    for name, each in scores.items()
                },
                "languages": ["en"],
                "detectedLanguages": ["en"],
                "clientToken": "mine",
            }


def test_googles_client_understands_the_errors(google_client, keyed):
    with google_client(keyed, KEY) as client, pytest.raises(HttpError) as caught:
        client.comments().analyze(body=comment(RUSSIAN)).execute()
    assert caught.value.reason == "Attribute TOXICITY does not support request languages: ru"
    assert caught.value.error_details == [
        {
            "@type": ERROR,
            "errorType": "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            "languageNotSupportedByAttributeError": {"attribute": "TOXICITY", "detectedLanguages": ["ru"]},
        }
    ]
    with pytest.raises(HttpError, match="API key"):
        google_client(keyed, "wrong")


def test_snake_case_strings_for_flags_and_thresholds(server, classifier):
    text = f"Thanks for the help. {INSULT}"
    request = {
        "comment": {"text": text, "type": "PLAIN_TEXT"},
        "requested_attributes": {"THREAT": {"score_threshold": "0.9"}, "INSULT": {"scoreThreshold": 0.5}, "SPAM": {}},
        "span_annotations": "true",
        "drop_unsupported_attributes": "true",
        "do_not_store": "true",
        "client_token": "é",
        "languages": [],
        "context": {"entries": [{"text": "earlier"}]},
    }
    answer = server.post(request, ANALYZE).json
    assert answer["clientToken"] == "é"
    assert answer["attributeScores"] == {
        "THREAT": {},
        "INSULT": {
            "summaryScore": score(classifier, text, "INSULT"),
            "spanScores": [{"begin": 21, "end": 42, "score": score(classifier, INSULT, "INSULT")}],
        },
    }


def test_each_sentence_is_scored_and_placed_in_utf16_units(server, classifier):
    sentences = ["Lovely day 😀😀! ", "Mr. Smith, you are a moron.\n\n", "आप कैसे हैं। ", "Half an emoji \ud83d"]
    answer = server.post(comment("".join(sentences), spanAnnotations=True), ANALYZE).json
    assert answer["attributeScores"]["TOXICITY"]["spanScores"] == [
        {"begin": begin, "end": end, "score": score(classifier, sentence)}
        for sentence, (begin, end) in zip(sentences, [(0, 17), (17, 46), (46, 59), (59, 74)], strict=True)
    ]


def test_an_emoji_that_is_newer_than_python_is_a_comment(server, classifier):
    answer = server.post(comment("\U0001fa77"), ANALYZE).json
    assert answer["attributeScores"]["TOXICITY"]["summaryScore"] == score(classifier, "\U0001fa77")


def test_sentences_cover_the_text_and_have_a_limit():
    assert [each.text for each in sentences_of('\n It is 3.5. "Why?!" See a.com\n')] == [
        "\n It is 3.5. ",
        '"Why?!" ',
        "See a.com\n",
    ]
    many = sentences_of("a. " * 5000)
    assert (len(many), many[-1].end) == (MOST_SENTENCES, 15_000)


@pytest.mark.parametrize(
    ("text", "given", "languages", "detected"),
    [
        ("आप कैसे हैं?", [], ["hi"], ["hi"]),
        ("tum bahut acche insaan ho yaar", [], ["hi-Latn"], ["hi-Latn"]),
        ("tum bahut acche insaan ho yaar", ["en-US", "hi-Latn"], ["en-US", "hi-Latn"], ["hi-Latn"]),
        ("12345", ["en"], ["en"], ["en"]),
        ("👍", [], ["en"], ["en"]),
        pytest.param("é" * 2 + "word" * 5119, ["en"], ["en"], ["en"], id="20,480 bytes"),
    ],
)
def test_languages(server, text, given, languages, detected):
    answer = server.post(comment(text, languages=given), ANALYZE).json
    assert (answer["languages"], answer["detectedLanguages"]) == (languages, detected)
    assert list(answer["attributeScores"]) == ["TOXICITY"]


def test_another_language_may_be_dropped_in_place_of_an_error(server):
    answer = server.post(comment(RUSSIAN, dropUnsupportedAttributes=True), ANALYZE).json
    assert answer == {"attributeScores": {}, "languages": ["ru"], "detectedLanguages": ["ru"]}


def test_a_denied_term_blocks_a_foreign_comment_and_gives_it_no_scores(tmp_path):
    (tmp_path / "policy.toml").write_text('terms.denied = ["привет"]', "utf-8")
    with serving(tmp_path, "--policy", tmp_path / "policy.toml") as server:
        answer = server.post(comment(RUSSIAN, dropUnsupportedAttributes=True), ANALYZE).json
        verdict = server.post({"text": RUSSIAN}).json
    assert answer == {"attributeScores": {}, "languages": ["ru"], "detectedLanguages": ["ru"]}
    assert (verdict["language"], verdict["action"], verdict["attributes"]) == ("ru", "block", None)


_REFUSED = {
    "COMMENT_EMPTY": [comment(""), comment(" \u200b\n"), {"requestedAttributes": {"TOXICITY": {}}}],
    "COMMENT_TOO_LONG": [comment("é" * 10_240 + "a")],
    "NO_REQUESTED_ATTRIBUTES": [comment(requestedAttributes={}), {"comment": {"text": "hi"}}],
    "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE": [comment(languages=["en", "fr"]), comment(RUSSIAN, languages=["en"])],
    "LANGUAGE_DETECTION_FAILED": [comment("12345 ...")],
    "INVALID_REQUEST": [
        b"{",
        b"\xff",
        b"[" * 100_000,
        [],
        comment(5),
        comment(comment="hi"),
        comment(comment={"text": "hi", "type": "HTML"}),
        comment(requestedAttributes=["TOXICITY"]),
        comment(requestedAttributes={"SPAM\ud83d": {}}),
        comment(requestedAttributes={"TOXICITY": {"scoreType": "PERCENTILE"}}),
        *(comment(requestedAttributes={"TOXICITY": {"scoreThreshold": each}}) for each in ("nan", [], 2, 10**400)),
        comment(doNotStore="perhaps"),
        comment(languages=[5]),
        comment(clientToken="\ud83d"),
    ],
}


@pytest.mark.parametrize("error_type", _REFUSED)
def test_each_error_type(server, error_type):
    for request in _REFUSED[error_type]:
        reply = server.post(request, ANALYZE)
        error = reply.json["error"]
        assert (reply.status, error["code"], error["status"]) == (400, 400, "INVALID_ARGUMENT"), request
        assert (error["details"][0]["@type"], error["details"][0]["errorType"]) == (ERROR, error_type), request


def test_the_servers_own_faults_come_in_googles_form_too(server, lesser):
    assert server.post(comment("POISON"), ANALYZE).json["error"]["status"] == "INTERNAL"
    assert server.post(comment(), "/v1alpha1/comments:suggestscore").json["error"]["status"] == "NOT_FOUND"
    assert server.get("/$discovery/rest?version=v2").status == 404
    error = lesser.post(comment(), ANALYZE).json["error"]
    assert (error["code"], "--model" in error["message"]) == (501, True)


def test_only_a_holder_of_the_key_can_move_the_root_address(server, keyed):
    proxy = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "api.example, inner", "X-Forwarded-Prefix": "/mod/"}
    assert server.get(DISCOVERY, proxy).json["rootUrl"] == f"{server.url}/"
    assert keyed.get(DISCOVERY, proxy).status == 401
    reply = keyed.get(f"{DISCOVERY}&key={KEY}", proxy)
    assert (reply.json["rootUrl"], reply.headers["Cache-Control"]) == ("https://api.example/mod/", "no-store")
    assert KEY not in json.dumps(reply.json)
    for forged in ({"Host": "a@b.example/"}, {"X-Forwarded-Proto": "file"}, {"X-Forwarded-Prefix": "@b.example"}):
        assert keyed.get(f"{DISCOVERY}&key={KEY}", forged).status == 400
