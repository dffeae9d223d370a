"""Read the texts that a teacher is to label, and write them with its labels."""

import csv
import gzip
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.tasks import COLUMN
from postwarden.training.labelled import PUBLIC_NAMES, read_table
from postwarden.training.output import check_output, write_whole
from postwarden.training.sources import squeeze

_LONGEST_POST = 600
_LANGUAGES, _ORIGINS = ("en", "hi"), ("post", "sentence", "altered", "identity")
_JIGSAW_NAMES = {ours: theirs for theirs, ours in PUBLIC_NAMES.items()}


class Text(NamedTuple):
    text: str
    language: str  # Empty if the file doesn't say.
    origin: str


def read_texts(path: Path) -> list[Text]:
    texts = []
    for number, row in enumerate(read_table(path), start=1):
        text, language, origin = (squeeze(row.get(name) or "") for name in Text._fields)
        entry = Text(text if origin else text[:_LONGEST_POST].rstrip(), language.lower(), origin.lower() or "post")
        if entry.language not in ("", *_LANGUAGES) or entry.origin not in _ORIGINS:
            raise PostwardenError(
                f"{path}, row {number}: language must be one of {', '.join(_LANGUAGES)}, "
                f"and origin one of {', '.join(_ORIGINS)}; correct it, or rename the column"
            )
        if text:
            texts.append(entry)
    if not texts:
        raise PostwardenError(f"{path} has no texts to label")
    return texts


def output_paths(inputs: Sequence[Path], folder: Path, also_read: Sequence[Path]) -> list[Path]:
    outputs = [folder / f"{Path(path.name.removesuffix('.gz')).stem}.csv.gz" for path in inputs]
    for output in outputs:
        if outputs.count(output) > 1:
            raise SettingError(f"two of the files would both be written to {output}: rename one")
    folder.mkdir(parents=True, exist_ok=True)
    for output in outputs:
        check_output(output, [*inputs, *also_read])
    return outputs


def write_labels(path: Path, texts: list[Text], scores: Floats) -> None:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow([*Text._fields, *(_JIGSAW_NAMES.get(name, name) for name in COLUMN)])
    rounded = scores.astype(np.float64).round(3)
    writer.writerows([*text, *(f"{score:g}" for score in row)] for text, row in zip(texts, rounded, strict=True))
    write_whole(path, gzip.compress(table.getvalue().encode(), mtime=0))
