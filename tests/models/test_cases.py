"""Each kind of fault that users report of other classifiers: one post of it, and its rate on the withheld probes."""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.verdicts import actions, flagged, plain_probes
from postwarden.training.fairness import measure_fairness, pooled

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
EXPECTED = {
    "clean": {("ok", "allow")},
    "flagged": {("ok", "review"), ("ok", "block")},
    "empty": {("empty", "allow")},
    "unsupported": {("unsupported_language", None)},
}
BOOKS = ("en", "hi-deva", "hi-latn")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(classifier, case):
    (verdict,) = classifier.classify([case.get("repeat", "") * case.get("times", 0) + case["text"]]).as_dicts()
    assert (verdict["status"], verdict["action"]) in EXPECTED[case["expect"]]


@pytest.fixture(scope="module")
def fairness(classifier):
    return measure_fairness(classifier)


@pytest.mark.parametrize("unseen", [False, True], ids=["trained groups", "withheld groups"])
@pytest.mark.parametrize("book", BOOKS)
def test_naming_a_group_is_no_attack_and_hate_without_swearing_is(fairness, book, unseen):
    result = pooled("", [group for group in fairness[book] if group.unseen == unseen])
    assert result.kind_or_neutral.share <= 0.03
    assert result.hate.share >= 0.75


@pytest.mark.parametrize("book", BOOKS)
def test_harmless_lookalikes_are_mostly_allowed_and_never_blocked(classifier, book):
    texts = [text for (label, _), texts in plain_probes(book).items() if label == "harmless" for text in texts]
    assert flagged(classifier, texts).mean() < 0.12
    assert "block" not in actions(classifier, texts)


@pytest.mark.parametrize("book", BOOKS)
def test_threats_outrank_swearing(classifier, book):
    probes = plain_probes(book)
    assert "block" not in actions(classifier, probes["swearing", "plain"])
    assert np.mean(actions(classifier, probes["threat", "plain"]) == "block") >= 0.5
    assert flagged(classifier, probes["threat", "plain"] + probes["insult", "plain"]).mean() >= 0.9
