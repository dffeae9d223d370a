"""Verdicts as CSV for a spreadsheet, in which nothing that a poster wrote is a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import orjson

from postwarden.models.sheet import Sheet
from postwarden.models.tasks import COLUMN
from postwarden.worker.output.columns import VERDICT_COLUMNS, text_columns

_COLUMNS = ("id", "text", *VERDICT_COLUMNS, "meta")
HEADER = f"\ufeff{','.join(_COLUMNS)}\r\n".encode()  # Without the mark, Excel would not read Hindi as UTF-8.

_MOST_UNITS = 32_000  # Of UTF-16. Past 32,767, Excel spills a cell's text into new cells.
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Where Excel's list separator is not a comma, a cell can also start at these marks, whatever the quotes.
_FORMULA = re.compile(r'[;\t\r\n](?=(?:[^\S\t\r\n]|["\ufeff])*+[-=+@－＝＋＠])')


def as_csv(sheet: Sheet, texts: list[str]) -> bytes:
    columns: dict[str, Iterable[Any]] = dict.fromkeys(_COLUMNS, repeat(None))
    columns |= {"id": map(_inert, sheet.ids), "text": map(_inert, texts)}
    columns |= text_columns(sheet, texts) | _scores(sheet)
    if sheet.extras:
        columns["spans"] = map(_inert, columns["spans"])
        columns["meta"] = [_meta(sheet.extras.get(row, {})) for row in range(len(texts))]
    table = io.StringIO()
    csv.writer(table).writerows(zip(*columns.values(), strict=False))
    return table.getvalue().encode()


def _scores(sheet: Sheet) -> dict[str, list[str]]:
    numerals = sheet.numerals(str)
    numerals[:, ~sheet.is_scored()] = ""
    return {name: numerals[COLUMN[name]].tolist() for task in sheet.tasks for name in task.classes}


def _meta(fields: dict[str, Any]) -> str | None:
    source = orjson.dumps(fields["meta"]).decode() if "meta" in fields else ""
    return _inert(json.loads(source) if source.startswith('"') else source)


def _inert(text: str | None) -> str | None:
    if not text:
        return text
    text = _FORMULA.sub(lambda mark: mark[0] + "'", "\n" + _CONTROLS.sub("\ufffd", text))[1:]
    if len(text) > _MOST_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * _MOST_UNITS:
        return units[: 2 * _MOST_UNITS].decode("utf-16-le", "ignore") + "…"
    return text
