import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.models.classifier import Classifier
from postwarden.worker.feeds.formats import DECODERS
from postwarden.worker.labelling import label
from postwarden.worker.posts import MOST_CHARACTERS, Deleted, InvalidPost, Post, Skipped
from tests.feeds import DID, POSTS, jetstream, mastodon, pictures, poll, status, uri, webhook


def decode(feed, event):
    return DECODERS[feed](json.dumps(event).encode())


@pytest.mark.parametrize("version", [1, 2])
def test_a_bluesky_post_keeps_its_id_through_an_edit_and_a_delete(version):
    steps = [("create", "half \ud83d"), ("update", ""), ("delete", None)]
    assert [decode("jetstream", jetstream(version, operation, "3k", text)) for operation, text in steps] == [
        Post(uri("3k"), "half \ud83d", None),
        Post(uri("3k"), "", None),
        Deleted(uri("3k")),
    ]


def test_a_status_keeps_its_id_when_bare_boosted_edited_and_deleted():
    original = status("11", "<p>a</p>")
    events = [mastodon("update", original), original, mastodon("update", status("12", "", reblog=original))]
    events += [webhook("status.created", original), webhook("status.updated", original)]
    assert [decode("mastodon", event) for event in events] == [Post("11", "a", None)] * 5
    assert decode("mastodon", mastodon("status.update", status("11", "<p>b</p>"))) == Post("11", "b", None)
    assert decode("mastodon", mastodon("delete", "11")) == Deleted("11")


@pytest.mark.parametrize(
    ("content", "warning", "text"),
    [
        (
            '<p>so <a href="/tags/x" title="a>b">#<span>भारत</span></a> <span><a>@<span>ann</span></a></span></p>',
            "",
            "so #भारत @ann",
        ),
        ("<p>one<br />two</p><p>three</p>", "", "one\ntwo\n\nthree"),
        ("<p>&lt;b&gt; &amp;amp; it&#39;s <3</p>", "", "<b> &amp; it's <3"),
        ('<a><span class="invisible">https://</span><span>a.example</span></a>', "", "https://a.example"),
        ("<p>body</p>", "a <warning> &amp;", "a <warning> &amp;\n\nbody"),
        ("", "", ""),
    ],
)
def test_a_statuss_text_is_what_a_reader_sees(content, warning, text):
    assert decode("mastodon", mastodon("update", status("1", content, spoiler_text=warning))).text == text


@pytest.mark.parametrize(
    ("feed", "event"),
    [
        ("jetstream", jetstream(1, "create", "3k", "", "app.bsky.feed.like")),
        ("jetstream", jetstream(2, "delete", "3k", None, "app.bsky.graph.follow")),
        ("jetstream", {"did": DID, "kind": "identity", "identity": {}}),
        ("jetstream", {"$type": "message", "payload": {"$type": "network.bsky.jetstream.subscribeEvents#info"}}),
        ("mastodon", mastodon("notification", {"id": "1", "status": status("2", "a")})),
        ("mastodon", {"event": "filters_changed"}),
        ("mastodon", webhook("report.created", {"id": "1", "statuses": [status("2", "a")]})),
    ],
)
def test_other_events_are_skipped(feed, event):
    assert type(decode(feed, event)) is Skipped


@pytest.mark.parametrize(
    ("feed", "event", "code"),
    [
        ("jetstream", {"text": "secret"}, "invalid_event"),
        ("jetstream", jetstream(1, "create", "3k"), "invalid_event"),
        ("jetstream", jetstream(2, "create", None, "secret"), "invalid_event"),
        ("jetstream", jetstream(1, "create", "3k", "a" * 70_000), "text_too_long"),
        ("mastodon", {"text": "secret"}, "invalid_event"),
        ("mastodon", mastodon("update", "{secret"), "invalid_json"),
        ("mastodon", {"event": "delete"}, "invalid_event"),
        ("mastodon", webhook("status.created", "secret"), "invalid_event"),
        ("mastodon", status("1", "&#" + "9" * 5000), "invalid_text"),
    ],
)
def test_a_broken_event_is_invalid(feed, event, code):
    invalid = decode(feed, event)
    assert invalid.code == code
    assert "secret" not in str(invalid)


WORDS = st.sampled_from(["commit", "message", "#commit", "create", "update", "delete", POSTS, "\ud83d", "[]", ""])
NAMES = st.sampled_from(
    "kind commit $type payload did collection rkey operation record text event id content reblog spoiler_text".split()  # noqa: SIM905
)
JSON = st.recursive(WORDS | st.sampled_from([None, 1, 1.5, True, []]), lambda inner: st.dictionaries(NAMES, inner))


@given(NAMES, JSON)
def test_no_value_in_any_field_raises(name, value):
    first, second = jetstream(1, "create", "3k", "a"), jetstream(2, "create", "3k", "a")
    for feed, event in [
        ("jetstream", first | {name: value}),
        ("jetstream", second | {"payload": second["payload"] | {name: value}}),
        ("mastodon", status("1", "a") | {name: value}),
        ("mastodon", mastodon("update", status("1", "a")) | {name: value}),
    ]:
        assert type(decode(feed, event)) in (Post, Deleted, Skipped, InvalidPost)


INSULT, SPANISH = "you are a total moron", "Mañana vamos a comer con mis abuelos en el pueblo"
FRIENDLY = "Thank you all for a lovely day by the lake. " * 100


def bluesky(text, **fields):
    return decode("jetstream", jetstream(1, "create", "3k", text, **fields))


def toot(text, **fields):
    return decode("mastodon", status("1", text, **fields))


WITH_EXTRA = {
    "choice": lambda body, extra: toot(body, poll=poll("Yes", extra)),
    "description": lambda body, extra: toot(body, media_attachments=pictures(None, "A lake", extra)),
    "boost": lambda body, extra: toot("", reblog=status("2", body, media_attachments=pictures(extra))),
    "picture": lambda body, extra: bluesky(body, embed={"images": [{"alt": ""}, {"alt": extra}]}),
    "gallery": lambda body, extra: bluesky(body, embed={"items": [{"alt": "A lake"}, {"alt": extra}]}),
    "video": lambda body, extra: bluesky(body, embed={"alt": extra}),
    "beside a quote": lambda body, extra: bluesky(body, embed={"record": {}, "media": {"images": [{"alt": extra}]}}),
    "card title": lambda body, extra: bluesky(body, embed={"external": {"title": extra, "description": ""}}),
    "card description": lambda body, extra: bluesky(body, embed={"media": {"external": {"description": extra}}}),
}


@pytest.fixture(scope="module")
def verdict():
    classifier = Classifier(device="cpu", explain=True)
    return lambda post: label(classifier, [post]).as_dicts()[0]


@pytest.mark.parametrize("place", WITH_EXTRA)
@pytest.mark.parametrize("body", ["", FRIENDLY, SPANISH], ids=["no body", "long body", "foreign body"])
def test_abuse_beside_the_body_is_blocked_and_marked(verdict, place, body):
    post = WITH_EXTRA[place](body, INSULT)
    found = verdict(post)
    assert (found["status"], found["action"], found["reasons"]) == ("ok", "block", ("insult",))
    assert post.text.startswith(body.strip())
    assert [post.text[span["start"] : span["end"]] for span in found["spans"]] == ["moron"]


def test_blueskys_extra_tags_are_read_as_hashtags(verdict):
    post = bluesky("good morning", tags=["cats", "YouAreAMoron"])
    assert post.text == "good morning\n\n#cats #YouAreAMoron"
    assert verdict(post)["action"] in ("review", "block")


def test_a_choice_is_also_read_as_the_answer_to_its_question(verdict):
    assert [verdict(toot(text))["action"] for text in ("Jews are", "rats")] == ["allow", "allow"]
    assert verdict(toot("Jews are", poll=poll("rats", "the problem")))["action"] != "allow"


@pytest.mark.parametrize(
    ("body", "extra", "expected"),
    [
        (INSULT, FRIENDLY, ("ok", "en", "block")),
        (INSULT, SPANISH, ("ok", "en", "block")),
        ("आप कैसे हैं?", "A photo of the lake at sunrise", ("ok", "hi", "allow")),
        (SPANISH, "A photo", ("unsupported_language", "es", None)),
        ("", SPANISH, ("unsupported_language", "es", None)),
        ("", " ", ("empty", None, "allow")),
    ],
    ids=range(6),
)
def test_a_harmless_extra_leaves_the_bodys_verdict(verdict, body, extra, expected):
    found = verdict(toot(body, media_attachments=pictures(extra)))
    assert (found["status"], found["language"], found["action"]) == expected


@pytest.mark.parametrize(
    "alt_texts",
    [[INSULT], [FRIENDLY * 30, INSULT], [f"{FRIENDLY * 30} {INSULT}"], [*["A lake"] * 500, INSULT]],
    ids=["short", "after a huge one", "at the end of a huge one", "after hundreds"],
)
def test_extras_past_the_limit_are_still_read(verdict, alt_texts):
    post = toot((FRIENDLY * 15)[:MOST_CHARACTERS], media_attachments=pictures(*alt_texts))
    assert max(end - start for start, end in post.text.parts) <= MOST_CHARACTERS
    assert verdict(post)["action"] in ("review", "block")


def test_posts_with_extras_change_no_other_verdict_in_their_batch(classifier):
    posts = [toot(body, poll=poll(*choices)) for body in ("", SPANISH, INSULT) for choices in ([], [SPANISH], [INSULT])]
    assert label(classifier, posts).as_dicts() == [label(classifier, [post]).as_dicts()[0] for post in posts]


EXTRAS = st.recursive(
    st.sampled_from([None, 1, True, "", "a", "\ud83d"]),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["options", "title", "description", "images", "alt", "media"]), inner)
    ),
)


@given(EXTRAS)
def test_an_extra_of_any_type_leaves_a_post_valid(value):
    for post in (toot("body", poll=value, media_attachments=value), bluesky("body", embed=value, tags=value)):
        assert post.text.startswith("body")
