"""Train each paper's recipe on made-up data, and serve the result."""

import json
import shutil
import sys

import numpy as np
import pytest

from postwarden.models.arrays import within
from postwarden.models.bundle import load_bundle
from postwarden.models.classifier import Classifier
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.gru.vectors import WordVectors
from postwarden.models.options import GruOptions
from postwarden.models.text.passage_text import spaced_texts
from postwarden.models.text.tokens import tokenise
from postwarden.training import fit_gru
from postwarden.training.corpus import gather
from postwarden.training.evaluation import evaluate
from postwarden.training.labelled import read_labelled
from postwarden.training.pipeline import train
from postwarden.training.recipe_files import RECIPES, load_recipe
from postwarden.training.sources import folds_of, read_source
from tests.helpers import SAMPLE_TEXTS
from tests.training.made_up import FASTTEXT_FILES, JIGSAW, POSTS, small_recipe, write_table

TASKS = {
    "risch-krestel-en": "aggression",
    "risch-krestel-hi": "aggression",
    "groutar": "aggression",
    "camsterdam": "offense",
}
ODD_TEXTS = [
    "a",
    "😀" * 300,
    "\ud83d half",
    "तुम बहुत अच्छे हो",
    "x" * 5000,
    "you are a zorp " * 200,
    "@",
    *SAMPLE_TEXTS[:20],
]


def test_every_packaged_recipe_is_tested():
    assert {path.stem for path in RECIPES.glob("*.toml")} == {"adapt", "default", *TASKS}


@pytest.mark.parametrize(("recipe", "task"), TASKS.items())
def test_it_learns_its_task_and_gives_null_for_the_others(paper_bundle, recipe, task):
    texts, rude = zip(*[post for post in POSTS[901:] if "idiot" in post[0] or "friend" in post[0]], strict=True)
    verdicts = Classifier(paper_bundle(recipe), "cpu").classify(texts).as_dicts()
    assert [verdict[task]["label"] in ("OAG", "OFF") for verdict in verdicts] == list(rude)
    assert [verdict["action"] for verdict in verdicts] == ["review" if each else "allow" for each in rude]
    assert all(
        verdict[other] is None for verdict in verdicts for other in {"aggression", "offense", "attributes"} - {task}
    )
    assert {path.suffix for path in paper_bundle(recipe).iterdir()} == {".safetensors", ".json", ".txt", ".md"}


@pytest.mark.parametrize("recipe", TASKS)
def test_odd_posts_score_alike_alone_and_in_a_batch(paper_bundle, recipe):
    classifier = Classifier(paper_bundle(recipe), "cpu")
    assert classifier.classify([]).as_dicts() == []
    assert classifier.classify([" "]).as_dicts()[0]["status"] == "empty"
    alone = [classifier.classify([text]).scored.scores[0] for text in ODD_TEXTS]
    np.testing.assert_allclose(classifier.classify(ODD_TEXTS).scored.scores, alone, atol=0.02)


@pytest.mark.parametrize(
    ("recipe", "lines"),
    [
        (
            "risch-krestel-en",
            ["| Without the back-translations |", "| gru alone |", "| gru, char_ngrams |", "| OAG | 0 |"],
        ),
        ("groutar", ["| Without the toxicity data |", "| mlp | 20 rounds, 3 units |", "| boosted |", "| forest |"]),
        ("camsterdam", ["| A vote of three |", "| Vanilla: the last state |", "| + context + attention + node2vec |"]),
    ],
)
def test_the_card_has_the_papers_tables(paper_bundle, recipe, lines):
    card = (paper_bundle(recipe) / "README.md").read_text("utf-8")
    assert [line for line in lines if line not in card] == []


def test_a_policy_may_not_name_a_score_that_the_bundle_lacks(paper_bundle, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("[block]\ninsult = 0.5\novert_aggression = 0.9")
    with pytest.raises(SettingError, match="no score for insult"):
        Classifier(paper_bundle("groutar"), "cpu", policy)
    policy.write_text('[terms]\ndenied = ["plim"]')
    rulings = Classifier(paper_bundle("groutar"), "cpu", policy).classify(["a plim", "what a idiot ! 7 #bad3"]).rulings
    assert rulings == [("block", ("denied_term",)), ("review", ("overt_aggression",))]


def test_only_a_trained_task_is_evaluated(paper_bundle, data):
    with pytest.raises(PostwardenError, match="scores only aggression"):
        evaluate(Classifier(paper_bundle("groutar"), "cpu"), read_labelled(data / "jigsaw/test.csv"))


def test_a_missing_library_is_named(paper_bundle, monkeypatch):
    folder = paper_bundle("groutar")
    monkeypatch.delitem(sys.modules, "postwarden.models.features.groutar")
    monkeypatch.setitem(sys.modules, "textblob.en", None)
    with pytest.raises(SettingError, match=r"needs textblob.*papers extra"):
        Classifier(folder, "cpu")


def test_mentions_are_split_only_where_the_recipe_says(paper_bundle, bundle):
    lexicons = (load_bundle(paper_bundle("risch-krestel-en"))[0].lexicon, bundle.lexicon)
    assert [spaced_texts(tokenise(["@realstrike #deathtoyou"], each)) for each in lexicons] == [
        ["@user real strike # death to you"],
        ["@user # death to you"],
    ]


def test_each_voters_trees_read_only_its_own_network(paper_bundle):
    (forests,) = load_bundle(paper_bundle("camsterdam"))[0].stacker.forests.values()
    first, width = 14 + 25, 14 + 64  # After the blend and the hand features.
    copies = [set((forest.columns[forest.columns >= first] - first) // width) & {0, 1, 2} for forest in forests]
    assert copies == [{0}, {1}, {2}]


def test_a_translation_has_its_originals_label_and_fold(data):
    corpus = gather(load_recipe("risch-krestel-en")[0], data)
    rows = corpus.by_labels["people"]
    assert len(rows.texts) == 4 * 898  # Two posts are in the test set, and their translations go too.
    by_original = {}
    for text, fold, targets in zip(rows.texts, folds_of(corpus.originals, 10), rows.targets, strict=True):
        by_original.setdefault(text.partition(" via ")[0], set()).add((fold, targets[2]))
    assert all(len(each) == 1 for each in by_original.values())


def test_a_users_file_is_a_source_and_takes_translations_by_id(data, tmp_path):
    write_table(
        tmp_path / "own.csv",
        [("id", "text", "aggression"), *((n, f"post {n}", ("NAG", "OAG")[n % 2]) for n in range(50))],
    )
    write_table(tmp_path / "more.csv", [("id", "text"), (7, "seventh post"), (99, "no such post")])
    text = (RECIPES / "risch-krestel-en.toml").read_text().replace("trac1-backtranslated", "more.csv")
    (tmp_path / "own.toml").write_text(text.replace('"trac1-en"', '"own.csv"').replace("trac1-en", '"own.csv"'))
    corpus = gather(load_recipe(str(tmp_path / "own.toml"))[0], tmp_path)
    assert (corpus.by_labels["people"].texts[50:], corpus.originals[50:]) == (["seventh post"], ["post 7"])


def test_jigsaws_labels_map_onto_aggression(data, tmp_path):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True, ignore=lambda _, names: set(names) & set(TASKS))
    cases = {"covert": "100001", "overt": "110000", "both": "111001", "clean": "000000", "only toxic": "100000"}
    write_table(tmp_path / "jigsaw/train.csv", [("text", *JIGSAW), *((text, *bits) for text, bits in cases.items())])
    mapped = read_source("jigsaw-as-aggression", tmp_path).train
    assert dict(zip(mapped.texts, mapped.labels["aggression"], strict=True)) == {
        "covert": 1,
        "overt": 2,
        "clean": 0,
        "only toxic": 0,
    }


@pytest.mark.parametrize("suffix", ["vec", "bin"])
def test_a_users_fasttext_file_gives_the_vectors(data, tmp_path, suffix):
    recipes = load_recipe(str(small_recipe("camsterdam", data)), "vanilla", FASTTEXT_FILES / f"gensim.{suffix}")
    assert train(recipes, data, tmp_path / "out").startswith("camsterdam-vanilla-")

    bundle, _ = load_bundle(tmp_path / "out")
    vectors = WordVectors(GruOptions(**bundle.members[0].options), within("vectors", bundle.members[0].tensors))
    rows, found = vectors.look_up(tokenise(["zorp plim zorpish"], bundle.lexicon).words)
    assert (rows >= 0).tolist() == [True, True, False]
    lines = (FASTTEXT_FILES / "gensim.vec").read_text("utf-8").splitlines()
    given = {word: np.array(values, float) for word, *values in (line.split(" ") for line in lines)}
    assert np.corrcoef(found[0] - found[1], given["zorp"] - given["plim"])[0, 1] > 0.999


@pytest.mark.parametrize(
    ("name", "content"), [("a.vec", b"hello there\n"), ("a.vec", b"3 2\na 1 2\n"), ("a.bin", b"\0" * 9)]
)
def test_a_broken_fasttext_file_is_named(data, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SettingError, match=f"can't read .*{name} as fastText"):
        train(load_recipe("risch-krestel-hi", vectors=tmp_path / name), data, tmp_path / "out")


def test_an_interrupted_training_resumes_and_gives_the_same_bundle(paper_bundle, data, tmp_path, monkeypatch):
    recipes, descend, started = load_recipe(str(small_recipe("risch-krestel-hi", data))), fit_gru.descend, []
    whole = json.loads((paper_bundle("risch-krestel-hi") / "bundle.json").read_text())["hash"]

    def interrupted_once(*arguments):
        started.append(True)
        if len(started) == 2:
            raise KeyboardInterrupt
        descend(*arguments)

    monkeypatch.setattr(fit_gru, "descend", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(recipes, data, tmp_path)
    assert train(recipes, data, tmp_path) == f"risch-krestel-hi-{whole[:8]}"
    assert len(started) == 3  # Two folds, one of them twice.
    assert not (tmp_path / ".progress").exists()
