"""Label a file's posts, without Kafka."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import orjson

from models.classifier import Classifier
from models.verdicts import Verdict
from worker.files import Row
from worker.labelling import each_verdict
from worker.output.spreadsheet import HEADER, as_csv
from worker.output.terminal import as_text, json_for_a_terminal
from worker.posts import Post


def classify_rows(classifier: Classifier, batches: Iterable[list[Row]], out: BinaryIO, output_format: str) -> None:
    if output_format == "csv":
        out.write(HEADER)
    for rows in filter(None, batches):
        out.write(_encoded(_verdicts(classifier, rows), rows, output_format, out.isatty()))
        out.flush()


def _verdicts(classifier: Classifier, rows: list[Row]) -> Iterator[Verdict]:
    for row, verdict in zip(rows, each_verdict(classifier, [row.post for row in rows]), strict=True):
        if verdict["id"] is None:
            verdict["id"] = str(row.number)
        yield verdict


def _encoded(verdicts: Iterator[Verdict], rows: list[Row], output_format: str, is_terminal: bool) -> bytes | bytearray:
    if output_format == "jsonl":
        lines = bytearray()
        for verdict in verdicts:
            lines += orjson.dumps(verdict, option=orjson.OPT_APPEND_NEWLINE)
        return json_for_a_terminal(bytes(lines)) if is_terminal else lines
    texts = [row.post.text if type(row.post) is Post else "" for row in rows]
    return as_csv(list(verdicts), texts) if output_format == "csv" else as_text(list(verdicts), texts, is_terminal)
