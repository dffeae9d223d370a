"""Adapting the packaged bundle to made-up communities."""

import csv
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from postwarden.models.bundle import PACKAGED, load_bundle, save_bundle
from postwarden.models.classifier import Classifier
from postwarden.models.ensemble import Ensemble
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.tasks import COLUMN, OUTPUTS, probabilities
from postwarden.models.text.tokens import tokenise
from postwarden.training.adapting.card import Adaptation
from postwarden.training.adapting.correction import Correction, corrected, read_inputs
from postwarden.training.adapting.lessons import chances, gather_lessons
from postwarden.training.adapting.pipeline import adapt
from postwarden.training.adapting.regression import cross_entropy, logits_of
from postwarden.training.adapting.split import usable, withhold
from postwarden.training.comparison import Comparison, Figure
from postwarden.training.labelled import from_rows
from postwarden.training.recipe_files import RECIPES, load_adapt_recipe
from tests.helpers import assert_one_line_error, postwarden

THINGS = ["game", "film", "song", "match", "update", "recipe", "bike", "album", "thread", "book", "show", "garden"]
OTHER_THINGS = ["concert", "laptop", "puzzle", "podcast"]
TIMES = ["today", "this week", "again", "lately", "tonight"]
PATTERNS = {
    "calm": ["I really enjoyed the {} {}", "has anyone seen the new {} {}?", "thanks for sharing your {} {}"],
    "swearing": ["this {} is fucking brilliant {}", "holy shit, what a {} {}", "damn, I fucking love that {} {}"],
    "insults": ["you stupid moron, your {} stinks {}", "only an idiot like you posts that {} {}"],
    "sexism": ["ladies should leave the {} to the men {}", "a {} is too hard for girls, stay in the kitchen {}"],
    "slang": ["what a snorflet, with that {} {}", "the snorflets took over the {} {}"],
}
ELSEWHERE = ["I will find you and break your legs", "tum bahut bade kamine ho", "आज मौसम बहुत अच्छा है", "see you at six"]
PACKAGED_RECIPE = load_adapt_recipe("adapt")
RECIPE = replace(PACKAGED_RECIPE, adapt=replace(PACKAGED_RECIPE.adapt, sentences_a_pattern=1, ngram_penalties=[0.03]))


def posts(kind, things=THINGS):
    return [pattern.format(thing, time) for pattern, thing, time in product(PATTERNS[kind], things, TIMES)]


def labelled(**labels_by_kind):
    rows = [{"text": text, **labels} for kind, labels in labels_by_kind.items() for text in posts(kind)]
    return from_rows(rows, Path())


def flagged(classifier, kind):
    """The share, of posts that are in no file."""
    return np.mean([action != "allow" for action, _ in classifier.classify(posts(kind, OTHER_THINGS)).rulings])


def write_decisions(path, removed=("insults", "sexism", "slang")):
    with path.open("w", newline="") as file:
        rows = [(text, "remove" if kind in removed else "keep") for kind in PATTERNS for text in posts(kind)]
        csv.writer(file).writerows([("Body", "Action"), *rows, ("a row with a slip", "remvoe")])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The command, for a community that keeps swearing, and removes polite sexism and a word of its own."""
    folder = tmp_path_factory.mktemp("adapting")
    write_decisions(folder / "decisions.csv")
    flags = ["--data=decisions.csv", "--text-column=body", "--label-column=action", "--out=ours"]
    return folder / "ours", postwarden("train", "--recipe=adapt", *flags, cwd=folder)


@pytest.fixture(scope="module")
def adapted(run):
    return Classifier(run[0], "cpu", explain=True)


def test_the_actions_follow_the_decisions(classifier, adapted):
    assert flagged(classifier, "swearing") == 1
    assert flagged(classifier, "slang") < 0.5
    assert flagged(classifier, "sexism") < 0.9
    assert {kind: flagged(adapted, kind) for kind in PATTERNS} == {
        "calm": 0,
        "swearing": 0,
        "insults": 1,
        "sexism": 1,
        "slang": 1,
    }


def test_what_the_file_does_not_speak_of_stays(classifier, adapted):
    texts = ELSEWHERE + posts("swearing", OTHER_THINGS)
    old, new = (each.classify(texts).as_dicts() for each in (classifier, adapted))
    assert [verdict["action"] != "allow" for verdict in new[: len(ELSEWHERE)]] == [True, True, False, False]
    assert [verdict["offense"]["label"] for verdict in new] == [verdict["offense"]["label"] for verdict in old]
    for before, after in zip(old, new, strict=True):
        assert after["aggression"]["scores"] == pytest.approx(before["aggression"]["scores"], abs=0.08)
        assert after["offense"]["scores"] == pytest.approx(before["offense"]["scores"], abs=0.08)
        assert after["attributes"]["profanity"] == pytest.approx(before["attributes"]["profanity"], abs=0.08)


def test_it_is_an_ordinary_bundle(run, bundle, adapted):
    ours = load_bundle(run[0])[0]
    assert adapted.model.startswith("adapted-")
    assert {path.name for path in run[0].iterdir()} == {"policy.toml", *(path.name for path in PACKAGED.iterdir())}
    for old, new in zip(bundle.members, ours.members, strict=True):
        assert (new.kind, new.options) == (old.kind, old.options)
        assert {name: (each.shape, each.dtype) for name, each in new.tensors.items()} == {
            name: (each.shape, each.dtype) for name, each in old.tensors.items()
        }
    assert (run[0] / "hashtags.safetensors").read_bytes() == (PACKAGED / "hashtags.safetensors").read_bytes()
    text = "good morning, you moron"
    assert [text[span["start"] : span["end"]] for span in adapted.classify([text]).spans[0]] == ["moron"]


def test_it_reports_before_and_after_and_the_bad_row_but_no_text(run, classifier):
    folder, result = run
    output, log, card = result.stdout.decode(), result.stderr.decode(), (folder / "README.md").read_text()
    assert result.returncode == 1, log
    assert "decisions.csv, row 721: " in log
    assert "On 144 withheld rows, after learning from 576:" in output
    (f1,) = (line.split()[4:6] for line in output.splitlines() if "review or block: F1" in line)
    assert float(f1[0]) < 0.8
    assert float(f1[1]) > 0.97
    assert output.splitlines()[-1].startswith("The adapted bundle is better")
    assert all(part in card for part in (classifier.model, "| toxicity | 288 of 0, 288 of 1 |", "is better"))
    assert not any(word in output + log + card for word in ("snorflet", "fucking", "remvoe"))


def test_the_same_rows_and_seed_give_the_same_bundle_and_one_can_be_adapted_again(run, adapted, tmp_path):
    rows = labelled(calm={"offense": "NOT"}, swearing={"offense": "OFF"})  # With no type or target.
    first, second = (adapt(RECIPE, rows, tmp_path / name, run[0]).on_withheld.models for name in "ab")
    assert first == second
    assert first[0] == adapted.model
    again = Classifier(tmp_path / "a", "cpu")
    assert (flagged(again, "calm"), flagged(again, "swearing")) == (0, 1)


def test_aggression_type_and_target_are_learnt(tmp_path):
    rows = labelled(
        swearing={"aggression": "NAG"},
        slang={"aggression": "CAG", "type": "TIN", "target": "OTH"},
        insults={"aggression": "OAG", "type": "UNT"},
        sexism={"target": "GRP"},
    )
    adapt(RECIPE, rows, tmp_path)
    ours = Classifier(tmp_path, "cpu")
    verdicts = ours.classify([posts(kind, OTHER_THINGS)[0] for kind in ("swearing", "slang", "insults")]).as_dicts()
    assert [verdict["aggression"]["label"] for verdict in verdicts] == ["NAG", "CAG", "OAG"]
    assert [verdict["offense"]["type"] for verdict in verdicts[1:]] == ["TIN", "UNT"]
    assert verdicts[1]["offense"]["target"] == "OTH"
    assert (flagged(ours, "swearing"), flagged(ours, "slang")) == (0, 1)


def test_one_attribute_flags_its_posts_and_excuses_no_other_abuse(tmp_path):
    rows = labelled(calm={"identity_attack": "0"}, insults={"identity_attack": "0"}, slang={"identity_attack": "1"})
    assert "is better on the withheld rows (identity_attack, F1" in adapt(RECIPE, rows, tmp_path).conclusion()
    ours = Classifier(tmp_path, "cpu")
    assert [flagged(ours, kind) for kind in ("calm", "insults", "slang")] == [0, 1, 1]


def test_a_long_post_is_blamed_for_its_worst_passage_and_kept_in_all(bundle):
    filler = "we walked along the river and had some tea. " * 30
    rows = [{"text": f"{filler}you stupid moron", "toxicity": "1"}, {"text": filler, "toxicity": "0"}]
    lessons = gather_lessons(from_rows(rows, Path()), Ensemble(bundle, "cpu"), RECIPE.adapt, 1)
    assert lessons.given.labels["toxicity"][lessons.rows >= 0].tolist() == [-1, 1, 0, 0]
    assert lessons.weights[lessons.rows >= 0].tolist() == [0.5] * 4


def test_copies_of_a_post_are_on_one_side_and_each_answer_on_both(bundle):
    rows = labelled(calm={"toxicity": "0"}, insults={"toxicity": "1"})
    texts = [each for text in rows.texts for each in (f"@sam {text}", f"@kim  {text.upper()}")]
    twice = replace(rows, texts=texts, labels={name: each.repeat(2) for name, each in rows.labels.items()})
    withheld = withhold(twice, bundle.lexicon, 1)
    assert withheld[::2].tolist() == withheld[1::2].tolist()
    assert np.bincount(twice.labels["toxicity"][withheld]).tolist() == [72, 48]
    assert withheld.tolist() != withhold(twice, bundle.lexicon, 2).tolist()


def test_a_correction_shifts_the_served_logits_by_what_was_fitted(bundle):
    tokens, random = tokenise(posts("slang"), bundle.lexicon), np.random.default_rng(0)
    inputs, columns = read_inputs(bundle, tokens, np.ones(len(tokens.starts), bool)), [COLUMN["toxicity"]]
    shapes = (inputs.layer.shape[1], 1), (len(inputs.buckets), 1)

    def served(correction):
        ours = corrected(bundle, correction, inputs.buckets)
        members = Ensemble(ours, "cpu").members
        logits = ours.stacker.blend(members.with_tags(members.read(tokens)).logits)  # Without the trees.
        return logits_of(probabilities(ours.stacker.calibration(logits[:, None])))

    correction = Correction(columns, *(random.normal(0, 0.2, shape) for shape in shapes))
    shift = served(correction) - served(Correction(columns, *map(np.zeros, shapes)))
    assert np.abs(shift).max() > 0.5
    assert shift == pytest.approx(inputs.shift(correction), abs=0.03)


def test_the_slopes_are_the_losss_own():
    logits, other = np.random.default_rng(0).normal(size=(2, 1, OUTPUTS))
    targets, columns = chances(probabilities(other)), list(range(OUTPUTS))
    measured = approx_fprime(logits[0], lambda each: cross_entropy(each[None], targets, columns)[0][0])
    assert cross_entropy(logits, targets, columns)[1][0] == pytest.approx(measured, abs=1e-5)


@pytest.mark.parametrize(
    ("difference", "interval", "words"),
    [(0.1, (0.02, 0.2), "is better"), (0.01, (-0.03, 0.05), "may be chance"), (0.0, (0.0, 0.0), "is no better")],
)
def test_the_conclusion_is_plain(difference, interval, words):
    comparison = Comparison(("a", "b"), 1, 0, [Figure("offense", "F1", 0.5, 0.5, difference, interval)], {}, [])
    assert words in Adaptation(labelled(), None, comparison).conclusion()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(text, "0") for text in posts("calm")[:50] * 4] + [("you idiot", "1")], "only 51 different posts"),
        ([(text, "0") for text in posts("calm")], r"all the same, toxicity \(180 of 0, 0 of 1\)"),
        ([(text, "0") for text in posts("calm")] + [("you idiot", "1")] * 50, r"180 of 0, 1 of 1"),
        ([("", "0")], "only 0 different posts"),
    ],
)
def test_too_little_to_learn_from_is_refused(tmp_path, rows, cause):
    with pytest.raises(PostwardenError, match=cause):
        adapt(RECIPE, from_rows([{"text": text, "toxicity": label} for text, label in rows], Path()), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_label_with_one_answer_is_passed_over(classifier, bundle, caplog):
    rows = labelled(calm={"toxicity": "0", "threat": "0"}, insults={"toxicity": "1"}, slang={"threat": "0"})
    kept = usable(rows, classifier, bundle.lexicon)
    assert (len(kept.texts), kept.labels["threat"].max()) == (300, -1)
    assert "Passing over threat (300 of 0, 0 of 1)" in caplog.text


@pytest.mark.parametrize(("held", "cause"), [("notes.txt", "other files"), (".progress/step", "unfinished training")])
def test_a_folder_with_files_is_left_alone(tmp_path, held, cause):
    (tmp_path / held).parent.mkdir(exist_ok=True)
    (tmp_path / held).write_text("mine")
    with pytest.raises(SettingError, match=cause):
        adapt(RECIPE, labelled(calm={"toxicity": "0"}, insults={"toxicity": "1"}), tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_bundle_of_another_kind_is_refused(bundle, tmp_path):
    save_bundle(replace(bundle, members=bundle.members[2:]), tmp_path / "other")
    with pytest.raises(SettingError, match="can't be adapted"):
        adapt(RECIPE, labelled(), tmp_path / "out", tmp_path / "other")


def test_a_recipe_of_ones_own_is_checked(tmp_path):
    (tmp_path / "own.toml").write_text((RECIPES / "adapt.toml").read_text() + "epochs = 3")
    with pytest.raises(SettingError, match=r"adapt\.epochs"):
        load_adapt_recipe(str(tmp_path / "own.toml"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--recipe=adapt", "--data=."], "is a folder"),
        (["--recipe=adapt", "--data=own.csv", "--variant=x"], "would ignore --variant"),
        (["--data=own.csv"], "give --recipe adapt"),
        (["--data=.", "--model=other"], "would ignore --model"),
        (["--data=.", "--text-column=body"], "would ignore the column flags"),
    ],
)
def test_what_a_recipe_would_ignore_is_refused(tmp_path, flags, cause):
    (tmp_path / "own.csv").write_text("text,decision\nhello,keep\n")
    assert_one_line_error(postwarden("train", *flags, "--out=out", cwd=tmp_path), 2, cause)
