"""Label a file's posts, without Kafka."""

from collections.abc import Iterable
from itertools import repeat
from typing import BinaryIO

from postwarden.models.classifier import Classifier
from postwarden.models.sheet import Sheet
from postwarden.worker.files import Row
from postwarden.worker.labelling import label
from postwarden.worker.output.spreadsheet import HEADER, as_csv
from postwarden.worker.output.terminal import as_text, escape_controls
from postwarden.worker.posts import Post


def classify_rows(classifier: Classifier, batches: Iterable[list[Row]], out: BinaryIO, output_format: str) -> None:
    if output_format == "csv":
        out.write(HEADER)
    for rows in filter(None, batches):
        out.write(_encoded(_verdicts(classifier, rows), rows, output_format, out.isatty()))
        out.flush()


def _verdicts(classifier: Classifier, rows: list[Row]) -> Sheet:
    sheet = label(classifier, [row.post for row in rows])
    ids = [str(row.number) if own is None else own for row, own in zip(rows, sheet.ids, strict=True)]
    return sheet._replace(ids=ids)


def _encoded(sheet: Sheet, rows: list[Row], output_format: str, is_terminal: bool) -> bytes:
    if output_format == "text":
        return as_text(sheet.as_dicts(), _texts(rows), is_terminal)
    lines = as_csv(sheet, _texts(rows)) if output_format == "csv" else b"".join(sheet.as_json(repeat(b"}\n")))
    return escape_controls(lines) if is_terminal else lines


def _texts(rows: list[Row]) -> list[str]:
    return [row.post.text if type(row.post) is Post else "" for row in rows]
