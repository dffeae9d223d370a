"""Read files of posts that people have labelled: TRAC-1, OLID, Jigsaw, or a table with the same columns."""

import csv
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from models.errors import PostwardenError
from models.questions import QUESTIONS
from models.tasks import AGGRESSION, ATTRIBUTES, COLUMN, OFFENSE, OUTPUTS

UNLABELLED = -1
ANSWERS = {question.name: tuple(question.answers) for question in QUESTIONS} | dict.fromkeys(
    ATTRIBUTES.classes, ("0", "1")
)
PUBLIC_NAMES = {
    "tweet": "text",
    "comment_text": "text",
    "subtask_a": "offense",
    "subtask_b": "type",
    "subtask_c": "target",
    "toxic": "toxicity",
    "severe_toxic": "severe_toxicity",
    "obscene": "profanity",
    "identity_hate": "identity_attack",
}
_TRAC_COLUMNS = ["id", "text", "aggression"]
_OLID_TESTS = {"testset-levela": "offense", "testset-levelb": "type", "testset-levelc": "target"}
_BLANKS = ("", "NULL")


@dataclass(frozen=True)
class Labelled:
    ids: list[str]
    texts: list[str]
    labels: dict[str, NDArray[np.int8]]  # For every key of ANSWERS: each row's answer, or UNLABELLED.

    def where(self, chosen: Iterable[bool]) -> "Labelled":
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


def read_labelled(path: Path) -> Labelled:
    rows = read_table(path)
    if question := _OLID_TESTS.get(path.stem):
        gold_path = path.with_name(path.stem.replace("testset", "labels") + ".csv")
        gold = {cells[0]: cells[-1] for cells in _cells(gold_path)}
        rows = [row | {question: gold.get(row.get("id", ""), "")} for row in rows]
    labelled = from_rows(rows, path)
    if all((answers == UNLABELLED).all() for answers in labelled.labels.values()):
        raise PostwardenError(f"{path} has no labels: give it a column named one of {', '.join(ANSWERS)}")
    return labelled


def read_table(path: Path) -> list[dict[str, str]]:
    """Rows keyed by this project's names for the columns."""
    table = list(_cells(path))
    if table and len(table[0]) == len(_TRAC_COLUMNS) and table[0][-1].strip().upper() in AGGRESSION.classes:
        table.insert(0, _TRAC_COLUMNS)
    header = [PUBLIC_NAMES.get(name := cell.strip().lower(), name) for cell in table[0]] if table else []
    if "text" not in header:
        raise PostwardenError(
            f"{path} has no text column: its very first row must name the columns, 'text' among them, "
            "with commas between (tabs in a .tsv file, never semicolons)"
        )
    for number, cells in enumerate(table[1:], start=1):
        if any(cells[len(header) :]):
            raise PostwardenError(f"{path}, row {number}: more cells than columns; put quotes round the text")
    return [dict(zip(header, cells, strict=False)) for cells in table[1:]]


def from_rows(rows: list[dict[str, str]], path: Path) -> Labelled:
    labels = {name: np.full(len(rows), UNLABELLED, np.int8) for name in ANSWERS}
    for index, row in enumerate(rows):
        for name in ANSWERS.keys() & row.keys():
            label = row[name].strip().upper().removesuffix(".0")
            if label in ANSWERS[name]:
                labels[name][index] = ANSWERS[name].index(label)
            elif label not in _BLANKS:
                raise PostwardenError(f"{path}, row {index + 1}: {name} must be one of {', '.join(ANSWERS[name])}")
    ids = [row.get("id", str(number)) for number, row in enumerate(rows, start=1)]
    return Labelled(ids, [row.get("text", "") for row in rows], labels)


def _cells(path: Path) -> Iterator[list[str]]:
    csv.field_size_limit(sys.maxsize)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            # OLID's TSV has no quoting, and tweets that open with a quotation mark.
            tabs = path.suffix.lower() == ".tsv"
            reader = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if tabs else csv.reader(file, strict=True)
            yield from (cells for cells in reader if any(map(str.strip, cells)))
    except UnicodeDecodeError:
        raise PostwardenError(f"{path} is not UTF-8: save it as UTF-8") from None
    except csv.Error as error:
        raise PostwardenError(f"{path}, line {reader.line_num}: broken CSV ({error}); check its quotes") from None
