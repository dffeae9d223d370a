"""The public data sets as they lie in a data folder, split into train and dev. Test texts are only ever excluded."""

import csv
import gzip
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from models.errors import SettingError
from models.tasks import COLUMN
from training.labelled import PUBLIC_NAMES, Labelled, from_rows, read_labelled, read_table


@dataclass(frozen=True)
class Source:
    train: Labelled
    dev: Labelled


@dataclass(frozen=True)
class TeacherRows:
    """Model-labelled texts."""

    texts: list[str]
    hindi: NDArray[np.bool_]
    real: NDArray[np.bool_]  # A post as someone wrote it, not a splice, a crop or a template.
    names_group: NDArray[np.bool_]  # A template, or a post with a group's name put in.
    scores: Floats


def read_source(name: str, data: Path) -> Source:
    if name not in _READERS:
        raise SettingError(f"the recipe names an unknown source, {name}: choose from {', '.join(_READERS)}")
    read, test_files = _READERS[name]
    test_texts = {squeeze(row["text"]) for file in test_files for row in read_table(data / file)}
    source = read(data)
    return Source(
        *(part.where(squeeze(text) not in test_texts for text in part.texts) for part in (source.train, source.dev))
    )


def read_teacher(paths: list[Path]) -> TeacherRows:
    texts, languages, origins, scores = [], [], [], []
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            reader = csv.reader(file)
            header = [PUBLIC_NAMES.get(name, name) for name in next(reader)]
            text, language, origin, *columns = map(header.index, ("text", "language", "origin", *COLUMN))
            for cells in reader:
                texts.append(cells[text])
                languages.append(cells[language])
                origins.append(cells[origin])
                scores.append([float(cells[column]) for column in columns])
    hindi, kinds = np.array(languages) == "hi", np.array(origins)
    return TeacherRows(texts, hindi, kinds == "post", kinds == "identity", np.array(scores, np.float32))


def squeeze(text: str) -> str:
    """A text in the form that the teacher's files have."""
    return " ".join(text.split())


def _trac(data: Path, language: str) -> Source:
    return Source(*(read_labelled(data / f"trac1/agr_{language}_{split}.csv") for split in ("train", "dev")))


def _split_by_id(path: Path) -> Source:
    rows = read_labelled(path)
    return _split(rows, [zlib.crc32(row_id.encode()) % 10 == 0 for row_id in rows.ids])


def _uli(data: Path) -> Source:
    path = data / "uli/train_hi_l3.csv"
    rows = []
    for row in read_table(path):
        votes = [float(vote) for name, vote in row.items() if name.startswith("hi_a") and vote not in ("", "NL")]
        if votes:
            rows.append({"text": row["text"], "toxicity": str(int(np.mean(votes) >= 0.5))})
    labelled = from_rows(rows, path)
    labelled = replace(labelled, texts=[text.replace("<handle replaced>", "@USER") for text in labelled.texts])
    return _split(labelled, [index % 10 == 0 for index in range(len(rows))])


def _split(rows: Labelled, in_dev: list[bool]) -> Source:
    return Source(rows.where(not dev for dev in in_dev), rows.where(in_dev))


# Each source's reader, and the test files whose texts it must leave out.
_READERS: dict[str, tuple[Callable[[Path], Source], list[str]]] = {
    "trac1-en": (lambda data: _trac(data, "en"), ["trac1/agr_en_fb_gold.csv"]),
    "trac1-hi": (lambda data: _trac(data, "hi"), ["trac1/agr_hi_fb_gold.csv"]),
    "olid": (lambda data: _split_by_id(data / "olid/olid-training-v1.0.tsv"), ["olid/testset-levela.tsv"]),
    "jigsaw": (lambda data: _split_by_id(data / "jigsaw/train.csv"), ["jigsaw/test.csv"]),
    "uli-hi": (_uli, []),
}
