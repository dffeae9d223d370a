"""Train a small recipe on a small made-up data folder, and serve the result."""

from dataclasses import replace

import numpy as np
import pytest

from postwarden.models.classifier import Classifier
from postwarden.models.errors import SettingError
from postwarden.models.members import Members
from postwarden.models.text.lexicon import empty_lexicon
from postwarden.training import fit_gru, fit_linear
from postwarden.training.corpus import Corpus
from postwarden.training.descent import descend
from postwarden.training.fit_members import fit_members
from postwarden.training.pipeline import train
from postwarden.training.progress import Progress
from postwarden.training.recipe_files import load_recipe
from postwarden.training.rows import Rows
from postwarden.training.sources import read_source
from postwarden.training.trainer import Materials
from tests.helpers import postwarden
from tests.training.made_up import POSTS, small_recipe, teacher_scores


@pytest.fixture(scope="module")
def recipe_file(data):
    return small_recipe("default", data)


@pytest.fixture(scope="module")
def trained(data, recipe_file):
    result = postwarden("train", "--recipe", recipe_file, "--data", data, "--out", data / "bundle")
    assert result.returncode == 0, result.stderr.decode()
    assert b"GRU: 100%" in result.stderr
    return data / "bundle"


def test_the_bundle_serves_what_it_learnt(trained):
    classifier = Classifier(trained, "cpu")
    verdicts = classifier.classify(["what a blarg", "you are a fleem"]).as_dicts()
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
    (verdict,) = Classifier(trained, "cpu", explain=True).classify(["what a blarg today"]).as_dicts()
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
def test_a_member_is_served_as_it_was_trained(recipe_file, monkeypatch, tmp_path, kind):
    texts, rude = zip(*POSTS[:200], strict=True)
    rows = Rows(list(texts), np.float32([teacher_scores(each) for each in rude]), np.ones(len(texts), np.float32))
    corpus = Corpus(empty_lexicon(), {"teacher": rows, "people": rows}, rows.texts, rows.texts, None, rows)
    materials, in_training = Materials(corpus, tmp_path, 1, Progress(tmp_path), {}), []

    def descend_and_look(title, module, logits_of, *rest):
        descend(title, module, logits_of, *rest)
        in_training.append(logits_of(np.arange(len(texts), dtype=np.int32)).detach().numpy())

    for module in (fit_gru, fit_linear):
        monkeypatch.setattr(module, "descend", descend_and_look)
    others = dict.fromkeys({"gru", "char_ngrams", "word_ngrams", "hand_features", "hashtags"} - {kind})
    fitted = fit_members(replace(load_recipe(str(recipe_file))[0], **others), materials)
    served = Members(fitted.members).read(materials.examples(None).tokens).logits[:, 0]
    np.testing.assert_allclose(served, in_training[0], atol=0.05)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seed =", "sead = 1\nseed =", "sead"),
        ("word_dropout", "word_dropuot", "gru.schedule.word_dropuot"),
        ("buckets = 2048", "buckets = 0", "buckets"),
        ("shortest = 3", "shortest = 9", "shortest"),
        ("[stacker]", '[stacker]\nrows = "out_of_fold"', "must be held_out"),
        ("[stacker]", "[stacker]\nvotes = 3", "votes need a GRU that gives features"),
        ("[stacker]", '[stacker]\nlearner = "mlp"', "only trees can be served"),
        ("units = 64", 'units = 64, words = "fixed"', "gru: vectors go with"),
        ("[stacker]", '[variants.a]\nwithout = ["gur"]\n[stacker]', "variant a: without must"),
        ("[stacker]", "[variants.a]\nstacker.depth = 0\n[stacker]", "variant a: stacker.depth"),
        ("[stacker]", "[stacker", "not valid TOML"),
    ],
)
def test_a_wrong_recipe_names_its_fault(recipe_file, tmp_path, old, new, cause):
    (tmp_path / "wrong.toml").write_text(recipe_file.read_text().replace(old, new))
    with pytest.raises(SettingError, match=cause):
        load_recipe(str(tmp_path / "wrong.toml"))
