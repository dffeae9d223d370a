from types import SimpleNamespace

import pytest

from postwarden.worker.isolation import BrokenModelError, GuardedModel
from postwarden.worker.posts import InvalidPost, Post

MOST_FAILURES = 20


def guarded(classifier, fails, most_failures=MOST_FAILURES):
    def classify(texts):
        if fails(texts):
            raise MemoryError
        return classifier.classify(texts)

    return GuardedModel(SimpleNamespace(classify=classify, forms=classifier.forms), most_failures)


def poisoned(texts):
    return any("POISON" in text for text in texts)


def statuses(model, *posts):
    _, verdicts = model.label([Post(None, post, None) if type(post) is str else post for post in posts])
    return [form.status for form in verdicts.forms]


def test_only_the_posts_to_blame_are_refused(classifier):
    posts = ["a", "POISON", None, InvalidPost("invalid_json", ""), "", "POISON 2", "b"]
    expected = ["ok", "invalid", "deleted", "invalid", "empty", "invalid", "ok"]
    assert statuses(guarded(classifier, poisoned), *posts) == expected


def test_a_batch_too_large_for_the_device_is_labelled_in_parts(classifier):
    assert statuses(guarded(classifier, lambda texts: len(texts) > 10), *["hi"] * 100) == ["ok"] * 100


def test_a_post_that_fails_once_is_not_blamed(classifier):
    failures = iter([False, True])  # The first call is the warm-up.
    assert statuses(guarded(classifier, lambda _: next(failures, False)), "hi") == ["ok"]


def test_one_post_repeated_never_stops_the_worker(classifier):
    model = guarded(classifier, poisoned)
    assert set(statuses(model, *["POISON"] * 2000)) == {"invalid"}
    assert all(statuses(model, "POISON") == ["invalid"] for _ in range(2 * MOST_FAILURES))


def test_many_different_failures_stop_it_across_batches_unless_more_posts_are_labelled(classifier):
    model, texts = guarded(classifier, poisoned), [f"POISON {number}" for number in range(3 * MOST_FAILURES)]
    assert statuses(model, *texts, *["hi"] * len(texts))[-1] == "ok"
    for text in texts[: MOST_FAILURES - 1]:
        assert statuses(model, text, "") == ["invalid", "empty"]
    with pytest.raises(BrokenModelError):
        statuses(model, texts[-1])


def test_a_few_labelled_posts_do_not_excuse_a_batch_of_failures_unless_the_limit_is_off(classifier):
    texts = ["hi", *(f"POISON {number}" for number in range(100))]
    with pytest.raises(BrokenModelError, match="--most-model-failures 0"):
        statuses(guarded(classifier, poisoned), *texts)
    assert statuses(guarded(classifier, poisoned, most_failures=0), *texts) == ["ok"] + ["invalid"] * 100
