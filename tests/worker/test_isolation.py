from types import SimpleNamespace

import pytest

from worker.isolation import MOST_FAILURES, BrokenModelError, GuardedModel
from worker.posts import InvalidPost, Post


def guarded(classifier, fails):
    def classify(texts):
        if fails(texts):
            raise MemoryError
        return classifier.classify(texts)

    return GuardedModel(SimpleNamespace(classify=classify, model=classifier.model))


def poisoned(texts):
    return any("POISON" in text for text in texts)


def statuses(model, *posts):
    _, verdicts = model.label([Post(None, post, None) if type(post) is str else post for post in posts])
    return [verdict["status"] for verdict in verdicts]


def test_only_the_posts_to_blame_are_refused(classifier):
    posts = ["a", "POISON", None, InvalidPost("invalid_json", ""), "", "POISON 2", "b"]
    expected = ["ok", "invalid", "deleted", "invalid", "empty", "invalid", "ok"]
    assert statuses(guarded(classifier, poisoned), *posts) == expected


def test_a_batch_too_large_for_the_device_is_labelled_in_parts(classifier):
    assert statuses(guarded(classifier, lambda texts: len(texts) > 10), *["hi"] * 100) == ["ok"] * 100


def test_a_post_that_fails_once_is_not_blamed(classifier):
    failures = iter([True])
    assert statuses(guarded(classifier, lambda _: next(failures, False)), "hi") == ["ok"]


def test_one_post_repeated_never_stops_the_worker(classifier):
    model = guarded(classifier, poisoned)
    assert set(statuses(model, *["POISON"] * 2000)) == {"invalid"}
    assert all(statuses(model, "POISON") == ["invalid"] for _ in range(2 * MOST_FAILURES))


def test_many_different_failures_stop_it_across_batches_unless_a_post_is_labelled_between(classifier):
    model, texts = guarded(classifier, poisoned), [f"POISON {number}" for number in range(3 * MOST_FAILURES)]
    assert statuses(model, *texts, "hi")[-1] == "ok"
    for text in texts[: MOST_FAILURES - 1]:
        assert statuses(model, text, "") == ["invalid", "empty"]
    with pytest.raises(BrokenModelError):
        statuses(model, texts[-1])
