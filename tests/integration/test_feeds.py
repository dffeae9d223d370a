import json
from collections import defaultdict

import pytest

from postwarden.worker.hashtags.similar import TagSearch
from postwarden.worker.settings import Settings
from tests.feeds import jetstream, mastodon, pictures, poll, status, uri, webhook
from tests.helpers import as_lines, assert_one_line_error
from tests.integration.faults import Replica
from tests.integration.harness import free_port, wait_until
from tests.integration.test_learner import metric, wait_until_learnt
from tests.tagged import FRIENDLY


def histories(topics):
    """Each post's verdicts, in the order of the topic."""
    found = defaultdict(list)
    for record in topics.read(topics.output):
        verdict = json.loads(record.value)
        assert record.key.decode() == verdict["id"]
        found[verdict["id"]].append(verdict["action"] or verdict["status"])
    return found


def test_blueskys_edits_and_deletes_follow_their_posts_and_other_events_are_only_counted(topics):
    topics.environment["POSTWARDEN_INPUT_FORMAT"] = "jetstream"
    steps = [("create", "good morning"), ("update", "you are a total moron"), ("delete", None)]
    events = [jetstream(1 + key % 2, operation, str(key), text) for operation, text in steps for key in range(12)]
    like = jetstream(1, "create", "x", "", "app.bsky.feed.like")
    result = topics.command("publish", "-", stdin=as_lines([like, *events]))
    assert (result.returncode, b"Skipped 1 event" in result.stderr) == (0, True)
    records = topics.read(topics.input)
    assert sorted(record.value for record in records) == sorted(as_lines(events).splitlines())
    assert len({(record.key, record.partition) for record in records}) == 12

    # Another producer may send everything. The last batch is then of skipped events alone.
    topics.produce({"value": json.dumps(like).encode()}, {"value": b'{"text": "no event"}'})
    worker = Replica(topics)
    topics.wait_until_drained()
    topics.produce({"value": json.dumps({"did": "did:plc:abc", "kind": "account"}).encode()})
    topics.wait_until_drained()
    assert histories(topics) == {uri(key): ["allow", "block", "deleted"] for key in range(12)}
    assert [dict(letter.headers)["postwarden.error"] for letter in topics.read(topics.dead)] == [b"invalid_event"]
    wait_until(lambda: worker.metric("records_total") == 39)
    assert worker.metric("skipped_events_total") == 2


def test_mastodon_feeds_the_worker_and_the_learner(stack, topics):
    topics.environment["POSTWARDEN_INPUT_FORMAT"] = "mastodon"
    tag = '<a href="https://social.example/tags/splitx">#<span>splitx</span></a>'
    events = [mastodon("update", status(str(key), f"<p>{text}<br>{tag}</p>")) for key, text in enumerate(FRIENDLY)]
    events += [mastodon("status.update", status("0", "<p>you are a total moron</p>")), mastodon("delete", "0")]
    assert topics.command("publish", "-", stdin=as_lines(events)).returncode == 0
    topics.produce({"value": b'{"event": "filters_changed"}'})
    port = free_port()
    topics.spawn("run")
    topics.start("hashtags", f"--redis-url={stack.redis_url}", f"--metrics-port={port}")
    topics.wait_until_drained()
    wait_until_learnt(topics)
    assert (histories(topics)["0"], topics.size(topics.dead)) == (["allow", "block", "deleted"], 0)
    assert TagSearch(Settings(redis_url=stack.redis_url)).nearest("splitx", 1)
    assert metric(port, "skipped_events_total") == 1


@pytest.mark.parametrize("feed", ["mastodon", "jetstream"])
def test_polls_alt_text_and_webhooks_reach_a_verdict(topics, feed):
    topics.environment["POSTWARDEN_INPUT_FORMAT"] = feed
    body, insult = "What a lovely day by the lake. " * 2100, "you are a total moron"
    if feed == "mastodon":
        events = [
            webhook("status.created", status("1", "good morning", poll=poll("Yes", "No"))),
            webhook("account.created", {"id": "9"}),
            webhook("status.updated", status("1", "good morning", poll=poll("Yes", insult))),
            mastodon("update", status("2", body, media_attachments=pictures(body, 5, insult))),
        ]
        expected = {"1": ["allow", "block"], "2": ["block"]}
    else:
        events = [
            jetstream(1, "create", "1", "", embed={"media": {"alt": insult}}),
            jetstream(2, "create", "2", body, embed={"images": [{"alt": body}, {"alt": 5}, {"alt": insult}]}),
        ]
        expected = {uri("1"): ["block"], uri("2"): ["block"]}
    assert topics.command("publish", "-", stdin=as_lines(events)).returncode == 0
    topics.spawn("run", "--explain")
    topics.wait_until_drained()
    assert (histories(topics), topics.size(topics.dead)) == (expected, 0)


def test_a_table_is_published_as_posts(topics):
    assert_one_line_error(topics.command("publish", "-", stdin=b"id;body\na;b\n"), 2, "postwarden: standard input")
    assert topics.command("publish", "-", "--text-column=body", stdin="id;body\na;आप\n;b\n".encode()).returncode == 0
    assert {record.key.split(b"-")[-1]: json.loads(record.value) for record in topics.read(topics.input)} == {
        b"a": {"id": "a", "text": "आप"},
        b"2": {"text": "b"},
    }
