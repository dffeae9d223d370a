"""Label a file's posts, without Kafka."""

from collections.abc import Iterable
from typing import BinaryIO

import orjson

from models.classifier import Classifier
from models.verdicts import Verdict
from worker.files import Row
from worker.labelling import label
from worker.output.spreadsheet import HEADER, as_csv
from worker.output.terminal import as_text, json_for_a_terminal
from worker.posts import Post


def classify_rows(classifier: Classifier, batches: Iterable[list[Row]], out: BinaryIO, output_format: str) -> None:
    if output_format == "csv":
        out.write(HEADER)
    for rows in filter(None, batches):
        verdicts = label(classifier, [row.post for row in rows])
        for row, verdict in zip(rows, verdicts, strict=True):
            if verdict["id"] is None:
                verdict["id"] = str(row.number)
        out.write(_encoded(verdicts, rows, output_format, out.isatty()))
        out.flush()


def _encoded(verdicts: list[Verdict], rows: list[Row], output_format: str, is_terminal: bool) -> bytes:
    if output_format == "jsonl":
        lines = b"".join([orjson.dumps(verdict, option=orjson.OPT_APPEND_NEWLINE) for verdict in verdicts])
        return json_for_a_terminal(lines) if is_terminal else lines
    texts = [row.post.text if type(row.post) is Post else "" for row in rows]
    return as_csv(verdicts, texts) if output_format == "csv" else as_text(verdicts, texts, is_terminal)
