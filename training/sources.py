"""The public data sets as they lie in a data folder, split into train and dev. Test texts are only ever excluded."""

import csv
import gzip
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Ints
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import USUAL_COLUMNS, Columns
from postwarden.models.tasks import AGGRESSION, COLUMN
from postwarden.training.labelled import PUBLIC_NAMES, UNLABELLED, Labelled, from_rows, read_labelled, read_table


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


def read_source(name: str, data: Path, columns: Columns = USUAL_COLUMNS) -> Source:
    """A public set's name, or a labelled file in the folder."""
    if name not in _READERS:
        return _own_file(data / name, columns)
    source, test_texts = _READERS[name][0](data), texts_held_for_test(name, data)
    return Source(
        *(part.where(squeeze(text) not in test_texts for text in part.texts) for part in (source.train, source.dev))
    )


def is_public(name: str) -> bool:
    return name in _READERS


def folds_of(texts: list[str], folds: int) -> Ints:
    """By the text alone, so that its copies and translations share its fold."""
    return np.array([zlib.crc32(squeeze(text).encode(errors="replace")) % folds for text in texts], np.int32)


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


def _jigsaw_as_aggression(data: Path) -> Source:
    """groutar's mapping. It passes over `toxic`, and drops a row that would be both overt and covert."""
    rows = read_labelled(data / "jigsaw/train.csv")
    overt = np.any([rows.labels[name] == 1 for name in ("severe_toxicity", "insult", "profanity", "threat")], axis=0)
    covert = rows.labels["identity_attack"] == 1
    labels = {name: np.full_like(answers, UNLABELLED) for name, answers in rows.labels.items()}
    labels["aggression"][:] = np.select([overt, covert], [AGGRESSION.classes.index(name) for name in ("OAG", "CAG")])
    mapped = replace(rows, labels=labels).where(~(overt & covert))
    return _split(mapped, [False] * len(mapped.ids))  # Nobody judged its aggression, so nothing is scored on it.


def texts_held_for_test(source: str, data: Path) -> set[str]:
    files = _READERS[source][1] if source in _READERS else []
    return {squeeze(row["text"]) for file in files for row in read_table(data / file)}


def _own_file(path: Path, columns: Columns) -> Source:
    if not path.is_file():
        raise SettingError(f"the recipe's source {path} is no file, nor one of {', '.join(_READERS)}")
    rows = read_labelled(path, columns)
    if "via" in read_table(path, columns)[0]:  # A post would be scored by a model that learnt its translations.
        raise SettingError(f"{path} has a via column, as translations do: list it under data.translations instead")
    if ((rows.labels["offense"] == 1) & np.isnan(rows.targets()[:, COLUMN["NOT"]])).any():
        raise PostwardenError(f"{path} has OFF rows with no type and target: add those, or use --recipe adapt")
    # 11 shares no factor with the usual numbers of folds, so every fold of the stacker has dev rows.
    return _split(rows, (folds_of(rows.texts, 11) == 0).tolist())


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
    "jigsaw-as-aggression": (_jigsaw_as_aggression, ["jigsaw/test.csv", "trac1/agr_en_fb_gold.csv"]),
    "uli-hi": (_uli, []),
}
