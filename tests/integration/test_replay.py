import json

from aiokafka.protocol.admin import DeleteGroupsRequest

from tests.integration.harness import post, wait_until


def bury(topics, *letters):
    """Put records straight on the dead-letter topic."""
    topics.produce(*letters, topic=topics.dead)


def forget_group(topics):
    """As the broker does once a group has been idle for offsets.retention.minutes."""
    request = DeleteGroupsRequest([f"{topics.group}-replay"])
    assert topics.admin(lambda admin: admin._send_request(request)).results[0][1] == 0
    assert topics.committed("-replay") == 0


def replayed(topics):
    assert topics.command("replay").returncode == 0
    return sorted(int(record.key) for record in topics.read(topics.input))


def letters(*numbers):
    return [{"key": b"%d" % number, "value": b"?"} for number in numbers]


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


def test_letters_are_not_sent_again_once_kafka_has_forgotten_the_group(topics):
    topics.create(topics.dead, partitions=2)
    bury(topics, *letters(*range(10)))
    assert replayed(topics) == list(range(10))
    forget_group(topics)
    bury(topics, *letters(10))
    assert replayed(topics) == list(range(11))
    forget_group(topics)
    assert replayed(topics) == list(range(11))


def test_a_groups_own_offset_comes_first_and_outlasts_the_group(topics):
    topics.create(topics.dead)
    bury(topics, *letters(0, 1, 2))
    topics.commit(topics.dead, 3, "", "-replay")  # As a release without the replay log left it.
    assert replayed(topics) == []
    forget_group(topics)
    assert replayed(topics) == []
    topics.commit(topics.dead, 1, "", "-replay")
    assert replayed(topics) == [1, 2]


def test_a_dead_letter_topic_that_is_made_again_is_replayed_from_its_start(topics):
    topics.create(topics.dead)
    bury(topics, *letters(0, 1))
    assert replayed(topics) == [0, 1]
    topics.remake(topics.dead)
    bury(topics, *letters(2, 3, 4))
    assert replayed(topics) == [0, 1, 2, 3, 4]


def test_a_replay_log_that_would_expire_is_named(topics):
    topics.create(f"{topics.dead}.replayed")
    assert b"set its cleanup.policy to compact" in topics.command("replay").stderr


def test_with_no_letters_it_sends_none(topics):
    assert topics.command("replay").returncode == 0
    assert topics.size(topics.input) == 0
