import json
import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from postwarden.models.bundle import save_bundle
from postwarden.models.questions import QUESTIONS
from postwarden.models.stacker import Blend
from postwarden.models.tasks import AGGRESSION, COLUMN, OUTPUTS, TASKS
from postwarden.training.comparison import Change, compare_bundles, decisions, side_by_side
from postwarden.training.evaluation import compare
from postwarden.training.labelled import ANSWERS, from_rows
from tests.helpers import assert_one_line_error, postwarden


class Obedient:
    """Its action is the text's word at its own place."""

    def __init__(self, place, tasks=TASKS):
        self.model, self._place, self._tasks = f"model-{place}", place, tasks

    def classify(self, texts):
        words = np.array([text.split()[self._place] for text in texts])
        scores = np.where(words == "allow", 0.1, 0.9)[:, None].repeat(OUTPUTS, axis=1)
        return SimpleNamespace(
            forms=SimpleNamespace(tasks=self._tasks),
            scored=SimpleNamespace(scores=scores, empty=words == "", foreign=words == "hola"),
            answers={question.name: (words != "allow").astype(int) for question in QUESTIONS},
            rulings=[(None if word == "hola" else str(word), ()) for word in words],
        )


def rows(label, *pairs):
    return from_rows([{"text": text, label: answer} for text, answer in pairs], Path())


def figures(comparison):
    return {(each.of, each.name): each for each in comparison.figures}


@pytest.fixture(scope="module")
def strict(bundle, tmp_path_factory):
    """A bundle that reviews everything, in a folder whose name a list of paths would split."""
    calibration, folder = bundle.stacker.calibration, tmp_path_factory.mktemp("bundles") / "a:b"
    bias = calibration.bias + 20 * np.eye(OUTPUTS, dtype=np.float32)[COLUMN["toxicity"]]
    stacker = replace(bundle.stacker, calibration=Blend(calibration.weights, bias))
    save_bundle(replace(bundle, name="strict", stacker=stacker), folder)
    return folder


def test_figures_counts_and_changes():
    texts = ["allow review", "review block", "review allow", "block block", "allow allow", "review allow", "hola allow"]
    labelled = rows("toxicity", *zip(texts, [*"11000", "", "1"], strict=True))
    comparison = compare_bundles(Obedient(0), Obedient(1), labelled)
    assert {key: (each.a, each.b) for key, each in figures(comparison).items()} == {
        ("review or block", "F1"): (2 / 5, 4 / 5),
        ("review or block", "precision"): (1 / 3, 2 / 3),
        ("review or block", "recall"): (1 / 2, 1),
        ("review or block", "false-alarm rate"): (2 / 3, 1 / 3),
        ("block", "precision"): (0, 1 / 2),
        ("block", "recall"): (0, 1 / 2),
        ("block", "false-alarm rate"): (1 / 3, 1 / 3),
        ("toxicity", "F1 at 0.5"): (2 / 5, 4 / 5),
        ("toxicity", "AUC"): (5 / 12, 5 / 6),
    }
    assert comparison.actions["review"] == {"allow": 2, "review": 0, "block": 1, "none": 0}
    assert [change.id for change in comparison.changes] == [*"12367"]
    assert comparison.changes[-1] == Change("7", "none", "allow", {"toxicity": "1"}, "hola allow")
    assert (comparison.rows, comparison.unscored_rows) == (7, 1)


def test_the_interval_is_paired():
    same = [("allow allow", "1"), ("review review", "1")] * 90
    labelled = rows("toxicity", *same, *[("allow review", "1")] * 20)
    recall = figures(compare_bundles(Obedient(0), Obedient(1), labelled))["review or block", "recall"]
    assert recall.difference == pytest.approx(0.1)
    assert recall.interval == pytest.approx((0.06, 0.14), abs=0.006)  # Unpaired, it would be 0 to .2.


def test_a_figure_is_the_one_that_a_single_evaluation_gives(classifier):
    random = np.random.default_rng(0)
    texts = [f"{who} {what}" for who in ("you are", "they are", "it is") for what in ("idiots", "kind", "shit", "late")]
    labels = [{name: random.choice([*answers, ""]) for name, answers in ANSWERS.items()} for _ in texts * 4]
    labelled = from_rows([{"text": text, **each} for text, each in zip(texts * 4, labels, strict=True)], Path())
    verdicts = classifier.classify(labelled.texts)
    alone = compare(labelled, verdicts.scored.scores, verdicts.answers)
    both = figures(compare_bundles(classifier, classifier, labelled))
    for name, result in alone.questions.items():
        ours = [both[name, figure].b for figure in ("macro F1", "weighted F1", "AUC")]
        assert ours == pytest.approx([result.macro_f1, result.weighted_f1, result.auc])
    assert {name: both[name, "AUC"].a for name in alone.attribute_auc} == pytest.approx(alone.attribute_auc)
    assert {each.interval for each in both.values()} <= {(0, 0), None}


def test_a_task_that_one_bundle_lacks_has_no_difference():
    labelled = rows("offense", ("allow review", "OFF"), ("allow allow", "NOT"))
    comparison = compare_bundles(Obedient(0, [AGGRESSION]), Obedient(1), labelled)
    assert "offense: macro F1 n/a 1.000" in [" ".join(line.split()) for line in side_by_side(comparison)]
    assert figures(comparison)["review or block", "recall"].difference == 1


def test_no_row_need_have_scores():
    comparison = compare_bundles(Obedient(0), Obedient(1), rows("toxicity", ("hola hola", "1")))
    assert (comparison.figures, comparison.changes, comparison.unscored_rows) == ([], [], 1)


def test_the_first_label_decides():
    labels = [{"toxicity": "0", "offense": "OFF"}, {"offense": "OFF"}, {"aggression": "OAG"}, {"insult": "1"}]
    assert decisions(from_rows(labels, Path())).tolist() == [0, 1, 1, -1]


def test_the_command_lists_changed_posts_safely_with_labels_or_without(strict, classifier, tmp_path):
    (tmp_path / "own.csv").write_text(
        'id,text,decision\np\x1b1,"good\nmorning \x1b[2J",keep\n2,hello,maybe\n3,you moron,ban'
    )
    (tmp_path / "plain.txt").write_text("you moron\nthank you\n")
    result = postwarden("evaluate", "--model=packaged", "--model", strict, "own.csv", "plain.txt", cwd=tmp_path)
    lines = [" ".join(line.split()) for line in result.stdout.decode().splitlines()]
    assert (result.returncode, result.stderr.decode().count("own.csv, row 2")) == (1, 1)
    assert f"A: {classifier.model}" in lines
    assert "review or block: precision 1.000 0.500 -0.500 [-0.500, +0.000]" in lines
    assert "p[U+001B]1: allow -> review (toxicity 0): good morning [U+001B][2J" in lines
    assert lines[-2:] == ["The action changed for 1 of 2 rows", "2: allow -> review: thank you"]


def test_json_has_the_whole_text_and_the_variable_names_one_bundle(strict, tmp_path):
    text = "thank you, " * 30
    (tmp_path / "own.jsonl").write_text(json.dumps({"id": 9, "text": text, "offense": "NOT"}))
    options = {"cwd": tmp_path, "env": os.environ | {"POSTWARDEN_MODEL": str(strict)}}
    both = json.loads(
        postwarden("evaluate", "own.jsonl", "--json", "--model", strict, "--model=packaged", **options).stdout
    )
    assert both["changes"] == [{"id": "9", "a": "review", "b": "allow", "labels": {"offense": "NOT"}, "text": text}]
    assert both["actions"]["review"] == {"allow": 1, "review": 0, "block": 0}
    assert json.loads(postwarden("evaluate", "own.jsonl", "--json", **options).stdout)["model"] == both["models"][0]


@pytest.mark.parametrize(("flag", "cause"), [("--model=c", "twice at most"), ("--report=page.html", "draws one")])
def test_what_cannot_be_compared_is_refused(flag, cause):
    assert_one_line_error(postwarden("evaluate", __file__, "--model=a", "--model=b", flag), 2, cause)
