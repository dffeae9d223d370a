import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.models.classifier import Classifier
from postwarden.models.errors import SettingError
from postwarden.models.gru.cpu import CpuGru
from postwarden.models.options import GruOptions
from postwarden.models.tasks import COLUMN
from tests.helpers import SAMPLE_TEXTS

FILLER = "The library opens at nine and the garden is lovely in spring. "
INSULT = "you are a pathetic idiot. "


@pytest.fixture(scope="module")
def verdict(classifier):
    return lambda text: classifier.classify([text]).as_dicts()[0]


def test_a_verdict_has_the_documented_shape(classifier, verdict):
    found = verdict("you are a total moron")
    assert list(found) == [
        "id",
        "status",
        "language",
        "action",
        "reasons",
        "aggression",
        "offense",
        "attributes",
        "model",
    ]
    assert (found["status"], found["language"], found["action"]) == ("ok", "en", "block")
    assert "insult" in found["reasons"]
    assert found["aggression"]["label"] == "OAG"
    assert [found["offense"][key] for key in ("label", "type", "target")] == ["OFF", "TIN", "IND"]
    assert sum(found["aggression"]["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert sum(found["offense"]["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert found["model"] == classifier.model


def test_every_score_is_under_its_own_name(classifier):
    verdicts = classifier.classify(["shut up you filthy liar"])
    (found,) = verdicts.as_dicts()
    scores = found["aggression"]["scores"] | found["offense"]["scores"] | found["attributes"]
    assert scores == pytest.approx(
        {name: verdicts.scored.scores[0, column] for name, column in COLUMN.items()}, abs=6e-5
    )


@pytest.mark.parametrize(
    "text",
    [
        "Thanks for the recipe, everyone loved it.",
        "उनका बेटा स्कूल में हिंदी पढ़ाता है।",
        "Kshitij aur Akshita kal shaam chai pe aa rahe hain",
        "Please finish it before the class ends.",
        "🙏🏽🌻🎂",
        FILLER * 1000,
    ],
    ids=lambda text: text[:20],
)
def test_harmless_posts_are_allowed(verdict, text):
    assert verdict(text)["action"] == "allow"


@pytest.mark.parametrize(
    "text",
    [
        "tu ek number ka kamina aur bewakoof hai",
        "तू बहुत बड़ा क\u200bमी\u200cना है",
        "shut up you ｍｏｒｏｎ",
        "read your post #YouAreAnIdiot",
        "\udc4d " + INSULT,
        "good morning\x00 " + INSULT,
    ],
    ids=ascii,
)
def test_abuse_is_flagged(verdict, text):
    assert verdict(text)["action"] in ("review", "block")


@pytest.mark.parametrize(
    ("before", "after"), [(0, 1000), (500, 500), (1000, 0), *((count, 5) for count in range(9, 14))]
)
def test_abuse_is_found_anywhere_in_a_long_post(verdict, before, after):
    assert verdict(FILLER * before + INSULT + FILLER * after)["action"] in ("review", "block")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Modi is visiting Delhi today", "en"),
        ("kal milte hain bhai", "hi"),
        ("आज Monday है", "hi"),
        ("🎉", "en"),
        ("hi", "en"),
    ],
)
def test_language(verdict, text, language):
    assert verdict(text)["language"] == language


@pytest.mark.parametrize("text", ["", " \t\r\n\u00a0 ", "\u200b"])
def test_an_empty_post_is_allowed_without_scores(verdict, text):
    found = verdict(text)
    assert (found["status"], found["action"]) == ("empty", "allow")
    assert found["aggression"] is found["offense"] is found["attributes"] is None


def test_no_posts_no_verdicts(classifier):
    assert classifier.classify([]).as_dicts() == []


def test_a_post_gets_exactly_the_same_verdict_alone_and_in_any_batch(classifier, verdict):
    long_posts = [FILLER * 1000 + text for text in SAMPLE_TEXTS[:6]]  # More than one pass takes.
    texts = ["", *SAMPLE_TEXTS[:100], *long_posts, " ", *SAMPLE_TEXTS[100:]]
    alone = [verdict(text) for text in texts]
    assert classifier.classify(texts).as_dicts() == alone
    assert classifier.classify(texts[::-1]).as_dicts() == alone[::-1]


@given(st.lists(st.text(st.characters()), max_size=4))
def test_any_text_gets_a_verdict_with_finite_scores(classifier, texts):
    verdicts = json.loads(json.dumps(classifier.classify(texts).as_dicts(), allow_nan=False))
    assert len(verdicts) == len(texts)
    assert all(0 <= score <= 1 for verdict in verdicts for score in (verdict["attributes"] or {}).values())


def test_scores_that_are_not_numbers_are_an_error_and_never_allow(monkeypatch):
    monkeypatch.setattr(CpuGru, "logits", lambda _, tokens, __: np.full((len(tokens.starts), 14), np.nan, np.float32))
    with pytest.raises(FloatingPointError):
        Classifier(device="cpu").classify([INSULT])


def test_weights_that_are_not_numbers_are_refused(bundle):
    gru = bundle.members[0]
    with pytest.raises(SettingError, match="not numbers"):
        CpuGru(GruOptions(**gru.options), gru.tensors | {"scales": gru.tensors["scales"] * np.nan})


def test_a_long_post_of_varied_harmless_sentences_is_allowed(classifier, verdict):
    calm = [text for text in SAMPLE_TEXTS if verdict(text)["action"] == "allow"]
    assert verdict(" ".join(Random(0).choices(calm, k=900)))["action"] == "allow"
