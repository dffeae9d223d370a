import json

from tests.integration.harness import Topics, post, wait_until


def bury(topics, *letters):
    """Put records straight on the dead-letter topic."""
    other = Topics(topics.brokers, topics.group, topics.folder)
    other.input = topics.dead
    other.produce(*letters)


def test_a_letter_is_resent_as_it_was_once_and_not_looped_when_it_dies_again(topics):
    topics.create(topics.input)
    topics.produce({"key": b"k", "value": b"nonsense", "headers": [("trace", b"abc")]}, {"value": b"\xff"})
    worker = topics.start_worker()
    topics.wait_until_drained()
    result = topics.command("replay")
    assert (result.returncode, json.loads(result.stderr)["message"]) == (0, f"Sent 2 dead letters to {topics.input}")
    wait_until(lambda: topics.size(topics.dead) == 4)
    records = [(record.key, record.value, record.headers) for record in topics.read(topics.input)]
    assert (len(records), set(records[2:])) == (4, set(records[:2]))

    worker.kill()
    for expected in (6, 6):
        assert topics.command("replay").returncode == 0
        assert topics.size(topics.input) == expected


def test_letters_that_cannot_be_resent_are_named_and_the_rest_are_sent(topics):
    topics.create(topics.input, max_message_bytes=5000)
    topics.create(topics.dead)
    omitted = {"value": b"", "headers": [("postwarden.omitted", b"too large for this topic")]}
    bury(topics, omitted, {"value": b"secret" * 1000}, {"value": post(id=1, text="hi")})
    result = topics.command("replay")
    log = result.stderr.decode()
    assert result.returncode == 1
    assert f"{topics.dead}-0-0 holds no record" in log
    assert f"{topics.dead}-0-1 is over the 5000 bytes" in log
    assert log.splitlines()[-1].startswith("postwarden: 2 of the dead letters could not be sent")
    assert "secret" not in log
    assert [record.value for record in topics.read(topics.input)] == [post(id=1, text="hi")]


def test_replays_that_run_at_once_send_each_letter_once_between_them(topics):
    lines = b"".join(post(id=number, text="hi") + b"\n" for number in range(60_000))
    assert topics.command("publish", f"--input-topic={topics.dead}", "-", stdin=lines).returncode == 0
    replays = [topics.spawn("replay", "--session-timeout=3") for _ in range(3)]
    assert [replay.wait(120) for replay in replays] == [0, 0, 0]
    assert sorted(int(record.key) for record in topics.read(topics.input)) == list(range(60_000))


def test_with_no_letters_it_sends_none(topics):
    assert topics.command("replay").returncode == 0
    assert topics.size(topics.input) == 0
