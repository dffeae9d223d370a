"""Two bundles on the same rows: each figure for both, and the posts whose action changed."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from postwarden.models.classifier import Classifier
from postwarden.models.policy import ALLOW
from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import ATTRIBUTES, COLUMN
from postwarden.models.verdicts import Verdicts
from postwarden.training.bootstrap import Interval
from postwarden.training.evaluation import ABUSE_LABELS
from postwarden.training.labelled import ANSWERS, UNLABELLED, Labelled
from postwarden.training.metrics import Flags, Matrix, aucs, macro_f1s, weighted_f1s
from postwarden.training.report import figure

FLAGGED = "review or block"
_ACTIONS = (ALLOW, "review", "block", "none")  # A post in an unsupported language gets none.
_RESAMPLES, _COUNTS_AT_ONCE = 1000, 1 << 20

# Takes how many times each row counts, for each of several resamples. Gives NaN for one that has no such figure.
type _Measure = Callable[[Matrix], Matrix]
type _Measures = dict[tuple[str, str], _Measure]  # By what is measured, and how.


@dataclass(frozen=True)
class Figure:
    of: str  # A label, or an action.
    name: str
    a: float | None
    b: float | None
    difference: float | None
    interval: Interval | None  # Of the difference.


@dataclass(frozen=True)
class Change:
    id: str
    a: str
    b: str
    labels: dict[str, str]
    text: str


@dataclass(frozen=True)
class Comparison:
    models: tuple[str, str]
    rows: int
    unscored_rows: int  # By either bundle. They are in no figure.
    figures: list[Figure]
    actions: dict[str, dict[str, int]]  # How many rows got each action from A, and then each from B.
    changes: list[Change]


def decisions(labelled: Labelled) -> NDArray[np.int8]:
    """Whether each row should be flagged, by the first label that it has of toxicity, offence and aggression."""
    given = [labelled.labels[name] for name in (*ABUSE_LABELS, "aggression")]
    return np.select([each != UNLABELLED for each in given], [each > 0 for each in given], UNLABELLED).astype(np.int8)


def compare_bundles(a: Classifier, b: Classifier, labelled: Labelled) -> Comparison:
    both = [each.classify(labelled.texts) for each in (a, b)]
    scored = ~np.any([each.scored.empty | each.scored.foreign for each in both], axis=0)
    pairs = list(zip(*map(_actions, both), strict=True))
    changes = [
        Change(labelled.ids[row], old, new, _labels_of(labelled, row), labelled.texts[row])
        for row, (old, new) in enumerate(pairs)
        if old != new
    ]
    counts = Counter(pairs)
    taken = [action for action in _ACTIONS if action != "none" or any(action in pair for pair in counts)]
    actions = {old: {new: counts[old, new] for new in taken} for old in taken}
    first, second = (dict(_measures(each, labelled, scored)) for each in both)
    figures = _figures(first, second, int(scored.sum()))
    return Comparison((a.model, b.model), len(pairs), int((~scored).sum()), figures, actions, changes)


def side_by_side(comparison: Comparison, titles: tuple[str, str] = ("A", "B")) -> Iterator[str]:
    """All but the changed posts, so no line has a user's text."""
    yield from (f"{title}: {model}" for title, model in zip(titles, comparison.models, strict=True))
    if comparison.unscored_rows:
        yield f"{comparison.unscored_rows} rows are empty or in an unsupported language, and are in no figure"
    if comparison.figures:
        yield f"{'':<34}{titles[0]:>7}{titles[1]:>7}  change [95% interval]"
    for each in comparison.figures:
        yield f"{f'{each.of}: {each.name}':<34}{figure(each.a):>7}{figure(each.b):>7}  {change_in(each)}".rstrip()
    corner = " \\ ".join(titles)
    yield f"{corner:<20}" + "".join(f"{action:>7}" for action in comparison.actions)
    for old, counts in comparison.actions.items():
        yield f"{old:<20}" + "".join(f"{count:>7}" for count in counts.values())
    yield f"The action changed for {len(comparison.changes)} of {comparison.rows} rows"


def change_in(each: Figure) -> str:
    interval = f" [{each.interval[0]:+.3f}, {each.interval[1]:+.3f}]" if each.interval else ""
    return "" if each.difference is None else f"{each.difference:+.3f}{interval}"


def _actions(verdicts: Verdicts) -> list[str]:
    return [action or "none" for action, _ in verdicts.rulings]


def _labels_of(labelled: Labelled, row: int) -> dict[str, str]:
    return {name: ANSWERS[name][given[row]] for name, given in labelled.labels.items() if given[row] != UNLABELLED}


def _measures(verdicts: Verdicts, labelled: Labelled, scored: Flags) -> Iterator[tuple[tuple[str, str], _Measure]]:
    """Those of the actions, then those of each label that the rows have and the bundle was trained on."""
    decided, taken = decisions(labelled)[scored], np.array(_actions(verdicts))[scored]
    if (decided != UNLABELLED).any():
        flagged, blocked = taken != ALLOW, taken == "block"
        yield (FLAGGED, "F1"), partial(_f1, decided, flagged)
        for action, got in ((FLAGGED, flagged), ("block", blocked)):
            yield (action, "precision"), partial(_share, decided == 1, got & (decided != UNLABELLED))
            yield (action, "recall"), partial(_share, got, decided == 1)
            yield (action, "false-alarm rate"), partial(_share, got, decided == 0)
    scores = verdicts.scored.scores[scored]
    for question in QUESTIONS:
        if (
            question.task in verdicts.forms.tasks
            and ((truth := labelled.labels[question.name][scored]) != UNLABELLED).any()
        ):
            guesses, answers = verdicts.answers[question.name][scored], len(question.answers)
            cells = np.eye(answers**2)[truth.clip(min=0) * answers + guesses] * (truth != UNLABELLED)[:, None]
            for name, f1s in (("macro F1", macro_f1s), ("weighted F1", weighted_f1s)):
                yield (question.name, name), partial(_of_confusion, f1s, cells.reshape(-1, answers, answers))
            yield (question.name, "AUC"), partial(_mean_auc, truth, dict(enumerate(question.odds(scores).T)))
    for name in ATTRIBUTES.classes if ATTRIBUTES in verdicts.forms.tasks else ():
        if ((truth := labelled.labels[name][scored]) != UNLABELLED).any():
            yield (name, "F1 at 0.5"), partial(_f1, truth, scores[:, COLUMN[name]] >= 0.5)
            yield (name, "AUC"), partial(_mean_auc, truth, {1: scores[:, COLUMN[name]]})


def _share(hits: Flags, among: Flags, counts: Matrix) -> Matrix:
    return (counts @ (hits & among)) / (counts @ among)


def _f1(truth: NDArray[np.int8], guessed: Flags, counts: Matrix) -> Matrix:
    found, missed, false_alarms = (truth == 1) & guessed, (truth == 1) & ~guessed, (truth == 0) & guessed
    f1s: Matrix = (counts @ found) / (counts @ (found + (missed | false_alarms) / 2))
    return f1s


def _of_confusion(f1s: Callable[[Matrix], Matrix], cells: Matrix, counts: Matrix) -> Matrix:
    return f1s(np.tensordot(counts, cells, 1))


def _mean_auc(truth: NDArray[np.int8], by_answer: dict[int, np.ndarray], counts: Matrix) -> Matrix:
    areas = [aucs(truth == answer, scores, counts * (truth != UNLABELLED)) for answer, scores in by_answer.items()]
    means: Matrix = np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0)
    return means


def _figures(a: _Measures, b: _Measures, rows: int) -> list[Figure]:
    """Both bundles get the same resamples, so an interval is far narrower than either figure's own."""

    def value(measure: _Measure | None) -> float | None:
        return None if not measure or np.isnan(result := measure(np.ones((1, rows)))[0]) else float(result)

    differences: dict[tuple[str, str], list[Matrix]] = {key: [] for key in a if key in b}
    figures = []
    with np.errstate(invalid="ignore"):
        for counts in _resamples(rows) if differences and rows else ():
            for key, drawn in differences.items():
                drawn.append(b[key](counts) - a[key](counts))
        for key in a | b:
            old, new = value(a.get(key)), value(b.get(key))
            if old is None or new is None:
                figures.append(Figure(*key, old, new, None, None))
            else:
                low, high = np.nanpercentile(np.concatenate(differences[key]), [2.5, 97.5]).tolist()
                figures.append(Figure(*key, old, new, new - old, (low, high)))
    return figures


def _resamples(rows: int) -> Iterator[Matrix]:
    random, at_once = np.random.default_rng(0), max(1, _COUNTS_AT_ONCE // rows)
    for done in range(0, _RESAMPLES, at_once):
        drawn = random.integers(rows, size=(min(at_once, _RESAMPLES - done), rows))
        yield np.array([np.bincount(each, minlength=rows) for each in drawn], float)
