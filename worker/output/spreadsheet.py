"""Verdicts as CSV for a spreadsheet, in which nothing that a poster wrote is a formula."""

import csv
import io
import json
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import orjson

from models.forms import Verdict
from models.tasks import AGGRESSION, ATTRIBUTES, OFFENSE

_AGGRESSION = ("aggression", *AGGRESSION.classes)
_OFFENSE = ("offense", "type", "target", *OFFENSE.classes)
_COLUMNS = (
    *("id", "text", "status", "language", "action", "reasons"),
    *(*_AGGRESSION, *_OFFENSE, *ATTRIBUTES.classes),
    *("spans", "error", "model", "meta"),
)
HEADER = f"\ufeff{','.join(_COLUMNS)}\r\n".encode()  # Without the mark, Excel would not read Hindi as UTF-8.

_AGGRESSION_SCORES, _OFFENSE_SCORES, _ATTRIBUTES = (
    itemgetter(*task.classes) for task in (AGGRESSION, OFFENSE, ATTRIBUTES)
)
_MOST_UNITS = 32_000  # Of UTF-16. Past 32,767, Excel spills a cell's text into new cells.
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Where Excel's list separator is not a comma, a cell can also start at these marks, whatever the quotes.
_FORMULA = re.compile(r'([;\t\r\n])(?=(?:[^\S\t\r\n]|["\ufeff])*+[-=+@－＝＋＠])')


def as_csv(verdicts: list[Verdict], texts: list[str]) -> bytes:
    table = io.StringIO()
    csv.writer(table).writerows(map(_cells, verdicts, texts))
    return table.getvalue().encode()


def _cells(verdict: Verdict, text: str) -> Iterator[Any]:
    yield from (_inert(verdict["id"]), _inert(text), verdict["status"], verdict["language"], verdict["action"])
    yield " ".join(verdict["reasons"])
    if aggression := verdict["aggression"]:
        yield from (aggression["label"], *_AGGRESSION_SCORES(aggression["scores"]))
    else:
        yield from [None] * len(_AGGRESSION)
    if offense := verdict["offense"]:
        yield from (offense["label"], offense["type"], offense["target"], *_OFFENSE_SCORES(offense["scores"]))
    else:
        yield from [None] * len(_OFFENSE)
    yield from _ATTRIBUTES(verdict["attributes"]) if verdict["attributes"] else [None] * len(ATTRIBUTES.classes)
    yield _inert(" | ".join(text[span["start"] : span["end"]] for span in verdict.get("spans", ())))
    yield from (verdict.get("error"), verdict["model"], _inert(_meta(verdict)))


def _meta(verdict: Verdict) -> str:
    source = orjson.dumps(verdict["meta"]).decode() if "meta" in verdict else ""
    return json.loads(source) if source.startswith('"') else source


def _inert(text: str) -> str:
    if not text:
        return text
    text = _FORMULA.sub(r"\1'", "\n" + _CONTROLS.sub("\ufffd", text))[1:]
    if len(text) > _MOST_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * _MOST_UNITS:
        return units[: 2 * _MOST_UNITS].decode("utf-16-le", "ignore") + "…"
    return text
