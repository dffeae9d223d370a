"""Train a small recipe on a small made-up data folder, and serve the result."""

import csv
import gzip
import re
from itertools import product

import numpy as np
import pytest

from models.classifier import Classifier
from models.errors import SettingError
from models.members import Members
from models.tasks import COLUMN
from models.text.lexicon import empty_lexicon
from tests.helpers import postwarden
from training import fit_members
from training.descent import Examples, descend
from training.pipeline import train
from training.recipe import RECIPES, load_recipe
from training.rows import Rows
from training.sources import read_source

RUDE, KIND = ("zorp", "blarg", "snerk"), ("plim", "fleem", "quill")
POSTS = [
    (f"{opening} {word} {closing} {number} #{'bad' if word in RUDE else 'good'}{number % 4}", word in RUDE)
    for number, opening, word, closing in product(range(40), ("you are a", "what a"), RUDE + KIND, ("today", "!"))
]


def teacher_scores(rude):
    return (
        [0.05, 0.05, 0.9, 0.04, 0.02, 0.9, 0.02, 0.02, *[0.9] * 6] if rude else [0.96, 0.02, 0.02, 0.96, *[0.01] * 10]
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "trac1").mkdir()
    splits = {"train": POSTS[:600], "dev": POSTS[600:900], "fb_gold": [POSTS[0], POSTS[600], *POSTS[900:]]}
    for split, posts in splits.items():
        lines = (f"{number},{text},{'OAG' if rude else 'NAG'}\n" for number, (text, rude) in enumerate(posts))
        (folder / f"trac1/agr_en_{split}.csv").write_text("".join(lines))
    with gzip.open(folder / "teacher.csv.gz", "wt", newline="") as file:
        rows = (
            [f"{text}{tail}", "en", "post", *teacher_scores(rude)] for text, rude in POSTS[1:600] for tail in ("", " .")
        )
        csv.writer(file).writerows([["text", "language", "origin", *COLUMN], *rows])
    with (folder / "spans.csv").open("w", newline="") as file:
        marked = [(text, re.search("|".join(RUDE), text)) for text, rude in POSTS[1:600] if rude]
        csv.writer(file).writerows([["spans", "text"], *([list(range(*word.span())), text] for text, word in marked)])
    (folder / "rated.csv").write_text("text,severity_rating\nzorp,2\n")
    return folder


@pytest.fixture(scope="module")
def recipe_file(data):
    text = (RECIPES / "default.toml").read_text()
    changes = {
        "name": '"small"',
        "sources": '["trac1-en"]',
        "teacher": '["teacher.csv.gz"]',
        "profanity_ratings": '"rated.csv"',
        "profanity_lists": "[]",
        "withheld_share": "0.3",
        "commonest_share": "0.4",
        "sentences_a_pattern": "1",
        "file": '"spans.csv"',
        "folds": "2",
        "rounds": "20",
        "smallest_leaf": "10",
    }
    for key, value in changes.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
    text = re.sub(r"batch_size = \d+", "batch_size = 32", re.sub(r"buckets = \d+", "buckets = 2048", text))
    (data / "small.toml").write_text(re.sub(r"epochs = \d+", "epochs = 3", text))
    return data / "small.toml"


@pytest.fixture(scope="module")
def trained(data, recipe_file):
    result = postwarden("train", "--recipe", recipe_file, "--data", data, "--out", data / "bundle")
    assert result.returncode == 0, result.stderr.decode()
    assert b"GRU: 100%" in result.stderr
    return data / "bundle"


def test_the_bundle_serves_what_it_learnt(trained):
    classifier = Classifier(trained, "cpu")
    verdicts = classifier.classify(["what a snerk", "you are a fleem"]).as_dicts()
    assert [(verdict["aggression"]["label"], verdict["offense"]["label"]) for verdict in verdicts] == [
        ("OAG", "OFF"),
        ("NAG", "NOT"),
    ]
    card = (trained / "README.md").read_text("utf-8")
    assert all(
        words in card
        for words in (classifier.model, "model-labelled", "| Without hashtags |", "| The ensemble | 1.000 |")
    )


def test_the_bundle_marks_the_words_that_people_marked(trained):
    (verdict,) = Classifier(trained, "cpu", explain=True).classify(["what a snerk today"]).as_dicts()
    assert [(span["start"], span["end"]) for span in verdict["spans"]] == [(7, 12)]


def test_the_same_seed_gives_the_same_bundle(data, recipe_file, trained, tmp_path):
    assert train(load_recipe(str(recipe_file)), data, tmp_path) == Classifier(trained, "cpu").model


def test_a_bundle_is_never_written_over(data, recipe_file, trained):
    with pytest.raises(SettingError, match="already holds a bundle"):
        train(load_recipe(str(recipe_file)), data, trained)


def test_test_texts_are_dropped_from_train_and_dev(data):
    source = read_source("trac1-en", data)
    assert source.train.texts + source.dev.texts == [text for text, _ in POSTS[1:600] + POSTS[601:900]]


@pytest.mark.parametrize("kind", ["gru", "char_ngrams", "word_ngrams", "hand_features"])
def test_a_member_is_served_as_it_was_trained(recipe_file, monkeypatch, kind):
    texts, rude = zip(*POSTS[:200], strict=True)
    rows = Rows(list(texts), np.float32([teacher_scores(each) for each in rude]), np.ones(len(texts), np.float32))
    examples, in_training = Examples.of(rows, empty_lexicon()), []

    def descend_and_look(title, module, logits_of, *rest):
        descend(title, module, logits_of, *rest)
        in_training.append(logits_of(np.arange(len(texts), dtype=np.int32)).detach().numpy())

    monkeypatch.setattr(fit_members, "descend", descend_and_look)
    member = getattr(fit_members, f"fit_{kind}")(examples, getattr(load_recipe(str(recipe_file)), kind))
    served = Members([member]).read(examples.tokens).logits[:, 0]
    np.testing.assert_allclose(served, in_training[0], atol=0.05)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seed =", "sead = 1\nseed =", "sead"),
        ("word_dropout", "word_dropuot", "gru.schedule.word_dropuot"),
        ("buckets = 2048", "buckets = 0", "buckets"),
        ("shortest = 3", "shortest = 9", "shortest"),
        ('labels = "teacher"', 'labels = "people"', "must learn from the teacher"),
        ("[stacker]", "[stacker", "not valid TOML"),
    ],
)
def test_a_wrong_recipe_names_its_fault(recipe_file, tmp_path, old, new, cause):
    (tmp_path / "wrong.toml").write_text(recipe_file.read_text().replace(old, new))
    with pytest.raises(SettingError, match=cause):
        load_recipe(str(tmp_path / "wrong.toml"))
