"""Back-translation's own logic, with translators that are plain functions."""

import csv
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import Columns
from postwarden.training.augmenting.files import read_originals, write_translations
from postwarden.training.augmenting.pipeline import Translation, back_translate
from postwarden.training.augmenting.routes import T5_PROMPT, Leg, round_trips
from postwarden.training.augmenting.sentences import peel, split_sentences, split_to_fit
from postwarden.training.labelled import read_labelled


@pytest.mark.parametrize(
    "sentences",
    [
        ["Go away!", "Why are you here?!", "So am I.", "Fine..."],
        ["Mr. J. Smith paid 3.50 at shop.example, e.g. for tea.", "He left."],
        ['He said "go."', "I went"],
        ["तुम अच्छे हो।", "धन्यवाद"],
    ],
)
def test_sentences(sentences):
    assert split_sentences("  ".join(sentences)) == sentences
    assert split_sentences("\r\n\n".join(sentences)) == sentences


@given(st.text("ab ,.!\n@#。😀", max_size=200))
def test_no_character_is_lost_in_splitting(text):
    parts = [part for sentence in split_sentences(text) for part in peel(sentence)]
    pieces = [piece for part in parts for piece in split_to_fit(part, lambda each: len(each) <= 9)]
    assert all(len(piece) <= 9 for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_long_sentence_is_cut_at_a_comma():
    assert split_to_fit("one two three, four five six seven", lambda each: len(each) < 25) == [
        "one two three,",
        "four five six seven",
    ]


def swapping(old, new):
    return lambda sentences: ["" if "lost" in each else each.replace(old, new) for each in sentences]


def test_only_new_wordings_are_kept_and_the_rest_are_counted(caplog):
    caplog.set_level(logging.INFO)
    texts = ["@fool you fool.\nA fool! #fool 😀", "Stay  kind", "", "A fool. It is lost.", "😀 #fool"]
    trips = {
        "de": [swapping("fool", "Narr"), swapping("Narr", "jester")],
        "fr": [swapping("fool", "fou"), swapping("fou", "Jester")],
        "es": [swapping("kind", "amable"), swapping("amable", "nice")],
    }
    assert back_translate(texts, trips) == [
        (0, "@fool you jester. A jester! #fool 😀", "de"),
        (1, "Stay nice", "es"),
    ]
    assert caplog.messages == [
        "Through de: kept 1; dropped 2 empty, 2 unchanged and 0 repeated",
        "Through fr: kept 0; dropped 2 empty, 2 unchanged and 1 repeated",
        "Through es: kept 1; dropped 2 empty, 2 unchanged and 0 repeated",
    ]


def test_templates():
    assert Leg("hi", "fr").prompt(T5_PROMPT) == ("translate Hindi to French: ", "")
    assert Leg("en", "de").prompt("<2{target}> {text} ({source})") == ("<2de> ", " (en)")


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Leg("en", "de").prompt("translate"), "{text} once"),
        (lambda: Leg("en", "de").fill("mt-{src}", "--translator"), "--translator can't have {src}"),
        (lambda: Leg("en", "xq").prompt(T5_PROMPT), "no name is known for the language xq"),
        (lambda: round_trips("en", ["de", "en"]), "in en already"),
        (lambda: round_trips("en", []), "--via codes"),
    ],
)
def test_a_bad_route_is_refused(mistake, words):
    with pytest.raises(SettingError, match=words):
        mistake()


@pytest.mark.parametrize(
    ("name", "content", "columns", "header", "last"),
    [
        ("trac.csv", "a1,hi,NAG\na2,go,OAG\n", Columns(), ["aggression"], ["a2", "OAG"]),
        ("two.csv", "Text;toxic;insult\nhi;0;0\ngo;1;\n", Columns(), ["toxicity", "insult"], ["2", "1", ""]),
        ("own.csv", "k,body,ok\n7,hi,yes\n9,go,no\n", Columns("body", "k", "ok"), ["toxicity"], ["9", "1"]),
        ("plain.txt", "hi there\ngo away\n", Columns(), [], ["2"]),
        ("kinds.csv", "id,text,type,label\n 5,hi,post,\n ,go,reply,\n", Columns(), [], ["2"]),
        ("plain.jsonl", '{"id": 5, "text": "hi"}\n{"id": 6, "text": "go"}\n', Columns(), [], ["6"]),
    ],
)
def test_a_translation_has_its_originals_id_and_labels(tmp_path, name, content, columns, header, last):
    (tmp_path / name).write_text(content)
    originals = read_originals(tmp_path / name, columns)
    write_translations(tmp_path / "out.csv", originals, [Translation(1, 'Leave, "now"', "de")])
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["id", "text", "via", *header], [last[0], 'Leave, "now"', "de", *last[1:]]]
    if header:
        assert read_labelled(tmp_path / "out.csv").targets().tobytes() == originals.targets()[1:].tobytes()


def test_half_an_emoji_is_dropped(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "go \\ud83d\\ude00 \\ud83d"}')
    assert read_originals(tmp_path / "in.jsonl", Columns()).texts == ["go 😀 "]


@pytest.mark.parametrize(("column", "words"), [("label", "not understood"), ("aggression", "has no labels")])
def test_labels_that_are_not_understood_are_not_dropped_in_silence(tmp_path, column, words):
    (tmp_path / "in.csv").write_text(f"text,{column}\nhi,red\ngo,green\n")
    with pytest.raises(PostwardenError, match=words):
        read_originals(tmp_path / "in.csv", Columns(), lambda _number, _fault: None)
