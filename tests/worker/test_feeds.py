import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.feeds import DID, POSTS, jetstream, mastodon, status, uri
from worker.feeds.formats import DECODERS
from worker.posts import Deleted, InvalidPost, Post, Skipped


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
    assert [decode("mastodon", event) for event in events] == [Post("11", "a", None)] * 3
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
