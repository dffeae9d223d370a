"""Recipes whose source is a user's file."""

import pytest

from postwarden.models.classifier import Classifier
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import Columns
from postwarden.training.corpus import gather
from postwarden.training.pipeline import train
from postwarden.training.recipe_files import load_recipe
from tests.training.made_up import POSTS, write_table

RECIPE = """
name = "own"
seed = 1
data.sources = ["own.csv"]
word_ngrams = { tf_idf = { shortest = 1, longest = 1 }, regression = { c = 10.0 } }
[stacker]
"""


def recipe_on(folder, rows, more="", **columns):
    write_table(folder / "own.csv", rows)
    (folder / "own.toml").write_text(RECIPE + more)
    return load_recipe(str(folder / "own.toml"), columns=Columns(**columns))


def test_a_small_file_with_its_own_columns_trains(tmp_path):
    rows = [("Body", "Verdict"), *((text, "OAG" if rude else "NAG") for text, rude in POSTS[:400])]
    train(recipe_on(tmp_path, rows, text="body", label="verdict"), tmp_path, tmp_path / "out")
    verdicts = Classifier(tmp_path / "out", "cpu").classify([POSTS[-1][0], POSTS[-7][0]]).as_dicts()
    assert [verdict["aggression"]["label"] for verdict in verdicts] == ["NAG", "OAG"]


def test_a_repeated_text_is_never_in_both_train_and_dev(tmp_path):
    rows = [("text", "aggression"), *((text, "OAG" if rude else "NAG") for text, rude in POSTS[:200] * 3)]
    corpus = gather(recipe_on(tmp_path, rows)[0], tmp_path)
    assert corpus.dev.labelled.texts
    assert set(corpus.dev.labelled.texts).isdisjoint(corpus.by_labels["people"].texts)


@pytest.mark.parametrize(
    ("header", "labels", "cause"),
    [
        (["offense"], (["NOT"], ["OFF"]), "OFF rows with no type and target"),
        (["aggression"], (["NAG"], ["NAG"]), "two classes or more"),
        (["toxicity"], ([0], [1]), "all six labels"),
        (["aggression", "via"], (["NAG", "de"], ["OAG", "de"]), "under data.translations"),
    ],
)
def test_labels_that_would_give_a_wrong_bundle_are_refused_at_once(tmp_path, header, labels, cause):
    recipes = recipe_on(tmp_path, [("text", *header), *((text, *labels[rude]) for text, rude in POSTS[:200])])
    with pytest.raises(PostwardenError, match=cause):
        train(recipes, tmp_path, tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []


def test_a_candidate_takes_what_it_leaves_out_from_the_stacker(tmp_path):
    (recipe,) = recipe_on(tmp_path, [], "smallest_leaf = 2\nrounds = 9\ncandidates = [{ rounds = 5 }]")
    assert [(each.smallest_leaf, each.rounds) for each in recipe.stacker.candidates] == [(2, 5)]


def test_variants_need_titles_of_their_own(tmp_path):
    with pytest.raises(SettingError, match="two titles"):
        recipe_on(tmp_path, [], '[variants.a]\ntitle = "The ensemble"')
