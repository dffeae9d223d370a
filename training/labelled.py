"""Read files of posts that people have labelled: TRAC-1, OLID, Jigsaw, or their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats
from postwarden.models.errors import PostwardenError
from postwarden.models.files.columns import PUBLIC_NAMES, USUAL_COLUMNS, Columns
from postwarden.models.files.faults import BadRow, Refuse
from postwarden.models.files.fields import Fields, read_fields
from postwarden.models.tasks import AGGRESSION, ATTRIBUTES, COLUMN, OFFENSE, OUTPUTS
from postwarden.training.label_values import ANSWERS, MEANINGS, UNLABELLED, Meanings, choices, question_of, spelling

__all__ = [
    "ANSWERS",
    "PUBLIC_NAMES",
    "UNLABELLED",
    "Labelled",
    "concatenate",
    "from_rows",
    "read_labelled",
    "read_table",
]

_OLID_TESTS = {"testset-levela": "offense", "testset-levelb": "type", "testset-levelc": "target"}
_PLAIN_COLUMNS = ("label", "decision")
_EVERYDAY_WORDS = ("type", "target")  # Many files have a column of that name which is no label.

type _Numbered = list[tuple[int, Fields]]
type _LabelColumns = dict[str, tuple[str, Meanings]]  # For each column: its question, and what its values mean.


@dataclass(frozen=True)
class Labelled:
    ids: list[str]
    texts: list[str]
    labels: dict[str, NDArray[np.int8]]  # For every key of ANSWERS: each row's answer, or UNLABELLED.

    def where(self, chosen: Iterable[bool]) -> Labelled:
        rows = np.flatnonzero(np.fromiter(chosen, bool))
        labels = {name: answers[rows] for name, answers in self.labels.items()}
        return Labelled([self.ids[row] for row in rows], [self.texts[row] for row in rows], labels)

    def targets(self) -> Floats:
        """The labels as scores, with NaN where there is no label."""
        targets = np.full((len(self.texts), OUTPUTS), np.nan, np.float32)
        offense, kind, target = (self.labels[name] for name in ("offense", "type", "target"))
        offense_class = np.select(
            [offense == 0, kind == 1, target != UNLABELLED], [0, 1, 2 + target], default=UNLABELLED
        )
        for task, classes in ((AGGRESSION, self.labels["aggression"]), (OFFENSE, offense_class)):
            known = classes != UNLABELLED
            targets[known, task.columns] = np.eye(len(task.classes))[classes[known]]
        for name in ATTRIBUTES.classes:
            targets[:, COLUMN[name]] = np.where(self.labels[name] == UNLABELLED, np.nan, self.labels[name])
        return targets


def concatenate(parts: list[Labelled]) -> Labelled:
    return Labelled(
        [row_id for part in parts for row_id in part.ids],
        [text for part in parts for text in part.texts],
        {name: np.concatenate([part.labels[name] for part in parts]) for name in ANSWERS},
    )


def read_labelled(
    path: Path, columns: Columns = USUAL_COLUMNS, refuse: Refuse | None = None, needs_labels: bool = True
) -> Labelled:
    """A bad row raises, unless there is a `refuse` to tell; then it is left out.

    Without `needs_labels`, a file may have no labels, but not only unreadable ones.
    """
    refuse = refuse or partial(_stop, path)
    rows = _good_rows(path, columns, refuse)
    if question := _OLID_TESTS.get(path.stem):
        gold_path = path.with_name(path.stem.replace("testset", "labels") + ".csv")
        gold = dict(line["text"].partition(",")[::2] for line in read_table(gold_path, Columns(file_format="lines")))
        rows = [(number, row | {question: gold.get(row.get("id", ""), "")}) for number, row in rows]
    if not rows:
        raise PostwardenError(f"{path} has no rows that can be read: give it a text and a label on each")
    labelled = _labelled(rows, _label_columns(rows, columns, path), refuse)
    may_have_none = not (needs_labels or columns.label) and labelled.ids
    if not may_have_none and all((answers == UNLABELLED).all() for answers in labelled.labels.values()):
        raise PostwardenError(
            f"{path} has no labels: name their column with --label-column, "
            f"or call it one of {', '.join([*_PLAIN_COLUMNS, *ANSWERS])}"
        )
    return labelled


def read_table(path: Path, columns: Columns = USUAL_COLUMNS) -> list[Fields]:
    """Rows keyed by this project's names for the columns. A bad row raises."""
    return [row for _, row in _good_rows(path, columns, partial(_stop, path))]


def from_rows(rows: list[Fields], path: Path) -> Labelled:
    by_name = {name: (name, meanings) for name, meanings in MEANINGS.items()}
    return _labelled(list(enumerate(rows, start=1)), by_name, partial(_stop, path))


def _stop(path: Path, number: int, fault: BadRow) -> None:
    raise PostwardenError(f"{path}, row {number}: {fault.detail}")


def _good_rows(path: Path, columns: Columns, refuse: Refuse) -> _Numbered:
    rows = []
    for number, row in read_fields(path, columns):
        if isinstance(row, BadRow):
            refuse(number, row)
        else:
            rows.append((number, row))
    return rows


def _label_columns(rows: _Numbered, columns: Columns, path: Path) -> _LabelColumns:
    def by_values(column: str, given_name: str) -> _LabelColumns:
        return {column: question_of(given_name, ((number, row.get(column, "")) for number, row in rows), path)}

    def has_labels(name: str) -> bool:
        unknown = UNLABELLED if name in _EVERYDAY_WORDS else None
        return any(MEANINGS[name].get(spelling(row.get(name, "")), unknown) != UNLABELLED for _, row in rows)

    if columns.label:
        return by_values("label", columns.label)
    present = set[str]().union(*(row for _, row in rows))
    if named := {name: (name, MEANINGS[name]) for name in ANSWERS if name in present and has_labels(name)}:
        return named
    if len(plain := [name for name in _PLAIN_COLUMNS if name in present]) > 1:
        raise PostwardenError(f"{path} has both `label` and `decision`: choose one with --label-column")
    return by_values(plain[0], plain[0]) if plain else {}


def _labelled(rows: _Numbered, label_columns: _LabelColumns, refuse: Refuse) -> Labelled:
    labels = {name: np.full(len(rows), UNLABELLED, np.int8) for name in ANSWERS}
    is_good = [True] * len(rows)
    for index, (number, row) in enumerate(rows):
        for column in filter(row.__contains__, label_columns):
            question, meanings = label_columns[column]
            if (answer := meanings.get(spelling(row[column]))) is None:
                refuse(number, BadRow("invalid_label", f"{column} must be {choices(question)}"))
                is_good[index] = False
                break
            labels[question][index] = answer
    ids = [row.get("id", "").strip() or str(number) for number, row in rows]
    return Labelled(ids, [row.get("text", "") for _, row in rows], labels).where(is_good)
