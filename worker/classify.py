"""Label a file's posts, without Kafka."""

from collections.abc import Iterable
from typing import BinaryIO

import orjson

from models.classifier import Classifier
from worker.files import Row
from worker.labelling import label


def classify_rows(classifier: Classifier, batches: Iterable[list[Row]], out: BinaryIO) -> None:
    for rows in batches:
        verdicts = label(classifier, [row.post for row in rows])
        for row, verdict in zip(rows, verdicts, strict=True):
            if verdict["id"] is None:
                verdict["id"] = str(row.number)
        out.write(b"".join([orjson.dumps(verdict, option=orjson.OPT_APPEND_NEWLINE) for verdict in verdicts]))
        out.flush()
