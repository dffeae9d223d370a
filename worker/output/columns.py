"""Verdicts as a table's columns, for the CSV and for data frames."""

from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postwarden.models.questions import QUESTIONS
from postwarden.models.sheet import Sheet
from postwarden.models.tasks import AGGRESSION, ATTRIBUTES, COLUMN, OFFENSE

VERDICT_COLUMNS = (
    *("status", "language", "action", "reasons"),
    *("aggression", *AGGRESSION.classes, "offense", "type", "target", *OFFENSE.classes, *ATTRIBUTES.classes),
    *("spans", "error", "model"),
)


def text_columns(sheet: Sheet, texts: list[str]) -> dict[str, list[str | None]]:
    """Return the columns that hold no scores, less any that would be all empty."""
    forms, names = sheet.forms, ("status", "language", "action", "model")
    columns: dict[str, list[str | None]] = {name: list(map(attrgetter(name), forms)) for name in names}
    columns["reasons"] = [" ".join(form.reasons) for form in forms]
    for place, question in enumerate(QUESTIONS):
        if question.task in sheet.tasks:
            columns[question.name] = [form.answers[place] if form.answers else None for form in forms]
    if sheet.extras:
        extras = [sheet.extras.get(row, {}) for row in range(len(texts))]
        columns["spans"] = list(map(_marked_words, extras, texts, strict=True))
        columns["error"] = [fields.get("error") for fields in extras]
    return columns


def as_arrays(sheet: Sheet, texts: list[str]) -> dict[str, NDArray[Any]]:
    scores = np.full((len(COLUMN), len(texts)), np.nan)
    for task in sheet.tasks:
        scores[task.columns] = np.where(sheet.is_scored(), sheet.scores[:, task.columns].T, np.nan)
    others, empty = text_columns(sheet, texts), [None] * len(texts)
    return {
        name: scores[COLUMN[name]] if name in COLUMN else np.array(others.get(name, empty), object)
        for name in VERDICT_COLUMNS
    }


def _marked_words(fields: dict[str, Any], text: str) -> str | None:
    return " | ".join(text[span["start"] : span["end"]] for span in fields.get("spans", ())) or None
