"""The model raises: on one post, or on all."""

from tests.integration.faults import Replica
from tests.integration.harness import labelled_ids, post, publish_many, publish_posts, wait_until


def test_a_post_that_the_model_fails_on_is_a_dead_letter_until_it_is_replayed(topics):
    topics.create(topics.input)
    publish_posts(topics, ({"id": number, "text": "secret POISON" if number == 77 else "hi"} for number in range(500)))
    worker = Replica(topics)
    topics.wait_until_drained()
    (letter,) = topics.read(topics.dead)
    assert (letter.key, dict(letter.headers)["postwarden.error"]) == (b"77", b"model_error")
    assert dict(letter.headers)["postwarden.detail"] == b"the model raised ValueError on this post"
    assert labelled_ids(topics) == [number for number in range(500) if number != 77]

    topics.produce({"value": post(text="secret POISON")})  # In a batch of its own, and with no id or key.
    topics.wait_until_drained()
    assert worker.stop() == 0
    assert "secret" not in worker.log()
    topics.start_worker()
    assert topics.command("replay").returncode == 0
    wait_until(lambda: topics.committed() == 503)
    assert {b"77", f"{topics.input}-0-500".encode()} < {verdict.key for verdict in topics.read(topics.output)}


def test_a_model_that_fails_on_everything_ends_the_worker_with_nothing_committed(topics):
    worker = Replica(topics)
    publish_many(topics, 10)
    topics.wait_until_drained()
    worker.broken.touch()
    publish_posts(topics, [{"text": "secret"}] * 100)
    assert worker.process.wait(60) == 1
    assert worker.log().splitlines()[-1].startswith("postwarden: the model raises RuntimeError even on known-good text")
    assert "secret" not in worker.log()
    assert (topics.committed(), topics.size(topics.output), topics.size(topics.dead)) == (10, 10, 0)


def test_a_model_that_passes_only_the_canaries_does_not_drain_the_topic(topics):
    publish_posts(topics, ({"text": f"POISON {number}"} for number in range(300)))
    worker = Replica(topics, wait=False)
    assert worker.process.wait(60) == 1
    assert "different posts and labelled 0" in worker.log()
    assert (topics.committed(), topics.size(topics.dead)) == (0, 0)
