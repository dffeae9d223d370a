from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.models.bundle import save_bundle
from postwarden.models.classifier import Classifier
from postwarden.models.errors import SettingError
from tests.helpers import SAMPLE_TEXTS, json_lines, postwarden


@pytest.fixture(scope="module")
def explaining():
    return Classifier(device="cpu", explain=True)


@pytest.mark.parametrize(
    ("before", "word", "after"),
    [
        ("you are a total ", "moron", ""),
        ("🎉👨‍👩‍👧 ﬁne café &amp;amp; \ud83d you ", "idiot", ", go home"),
        ("you are a total ", "m o r o n", " today"),
        ("what an ", "ｉｄｉｏｏｏｏｔ", "!"),
        ("what an ", "id\u200bi&#111;t", " he is"),
        ("what an ", "idio&#116;\u0301", " he is"),
        ("read your post #YouAreAn", "Idiot", ""),
        ("The garden is lovely in spring. " * 1800 + "You are an ", "idiot", "."),
    ],
    ids=lambda text: ascii(text[-12:]),
)
def test_spans_are_in_the_original_texts_code_points(explaining, before, word, after):
    (verdict,) = explaining.classify([before + word + after]).as_dicts()
    assert [(span["start"], span["end"]) for span in verdict["spans"]] == [(len(before), len(before + word))]


@pytest.mark.parametrize(("text", "word"), [("tu ek number ka k@m1na hai", "k@m1na"), ("वह आदमी तो कमीना है", "कमीना")])
def test_a_hindi_insult_is_marked_with_at_most_a_word_beside_it(explaining, text, word):
    ((span,),) = [verdict["spans"] for verdict in explaining.classify([text]).as_dicts()]
    assert word in (marked := text[span["start"] : span["end"]].split())
    assert len(marked) <= 2


def test_only_flagged_posts_have_spans_and_nothing_else_changes(classifier, explaining):
    texts = ["", *SAMPLE_TEXTS]
    verdicts = explaining.classify(texts).as_dicts()
    assert verdicts == [explaining.classify([text]).as_dicts()[0] for text in texts]
    spans = [verdict.pop("spans", None) for verdict in verdicts]
    assert list(map(bool, spans)) == [verdict["action"] != "allow" for verdict in verdicts]
    assert verdicts == classifier.classify(texts).as_dicts()


@given(st.text(st.characters(), max_size=30), st.text(st.characters(), max_size=30))
def test_spans_lie_in_the_text_and_do_not_overlap(explaining, before, after):
    text = f"{before} you stupid idiot {after}"
    (verdict,) = explaining.classify([text]).as_dicts()
    edges = [edge for span in verdict["spans"] for edge in (span["start"], span["end"])]
    assert edges == sorted(set(edges))
    assert 0 <= edges[0] < edges[-1] <= len(text)


def test_the_flag_turns_them_on():
    (verdict,) = json_lines(postwarden("classify", "--explain", "--text", "you are a total moron").stdout)
    assert [(span["start"], span["end"]) for span in verdict["spans"]] == [(16, 21)]


def test_a_bundle_without_them_says_so(bundle, tmp_path):
    save_bundle(replace(bundle, spans=None), tmp_path)
    with pytest.raises(SettingError, match="can't explain"):
        Classifier(tmp_path, "cpu", explain=True)
