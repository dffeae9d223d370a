"""The rows that a teacher learns from: train splits, the phrasebooks' sentences, and a user's own files."""

import html
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.tasks import COLUMN
from postwarden.training.labelled import Labelled, from_rows, read_labelled, read_table
from postwarden.training.rows import Rows, human_rows, join
from postwarden.training.sources import read_source, squeeze
from postwarden.training.synthetic.sentences import load_phrasebooks, sentences

_SAMPLE = 8000  # Of Davidson and of EDOS, each narrow in its subject, so that they don't swamp the rest.
_HATEFUL = {"toxicity": "1", "identity_attack": "1"}


def read_lessons(data: Path | None, sources: Sequence[str], files: Sequence[Path], seed: int) -> Rows:
    if unknown := set(sources) - set(SOURCES):
        raise SettingError(f"unknown source {min(unknown)}: choose from {', '.join(SOURCES)}")
    parts, held_out = [_rows(read_labelled(file)) for file in files], {""}
    for name in SOURCES:
        if not data or name not in (sources or SOURCES):
            continue
        if name in _EXTRA_SETS:
            parts.append(_read_extra(name, data, Random(seed)))
        elif name == "phrasebooks":
            parts += [sentences(book, 1, 1, Random(seed)) for book in load_phrasebooks()]
        else:
            source = read_source(name, data)
            parts.append(_rows(source.train))
            held_out.update(map(squeeze, source.dev.texts))
    rows = join(parts).rewritten(lambda text: None if (plain := squeeze(text)) in held_out else plain)
    rows = rows.take(np.flatnonzero(np.isfinite(rows.targets).any(axis=1)))
    if not rows.texts:
        raise PostwardenError("no row has both a text and a label to learn from: check the labelled files")
    return rows


def _rows(labelled: Labelled) -> Rows:
    """Where a row says only OFF, or only TIN, the classes that this rules out are zero and the rest stay open."""
    rows = human_rows(labelled)
    targeted = labelled.labels["type"] == 0
    rows.targets[targeted | (labelled.labels["offense"] == 1), COLUMN["NOT"]] = 0
    rows.targets[targeted, COLUMN["UNT"]] = 0
    return rows


def _read_extra(name: str, data: Path, random: Random) -> Rows:
    file, convert = _EXTRA_SETS[name]
    try:
        rows = [convert(row) for row in read_table(data / file) if row.get("split", "train") == "train"]
    except KeyError as error:
        raise PostwardenError(f"{data / file} is not as published, at {error}: fetch it again") from None
    return _rows(from_rows(random.sample(rows, min(len(rows), _SAMPLE)), data / file))


def _hatemoji(row: dict[str, str]) -> dict[str, str]:
    return {"text": row["text"]} | dict.fromkeys(_HATEFUL, row["label_gold"])


def _davidson(row: dict[str, str]) -> dict[str, str]:
    hate, offensive = _HATEFUL | {"offense": "OFF"}, {"toxicity": "1", "offense": "OFF"}
    neither = dict.fromkeys(_HATEFUL, "0") | {"offense": "NOT"}
    return {"text": html.unescape(row["text"])} | {"0": hate, "1": offensive, "2": neither}[row["class"]]


def _edos(row: dict[str, str]) -> dict[str, str]:
    """A post that is not sexist is often rude, so its toxicity stays open."""
    return {"text": row["text"]} | {"sexist": _HATEFUL, "not sexist": {"identity_attack": "0"}}[row["label_sexist"]]


_EXTRA_SETS: dict[str, tuple[str, Callable[[dict[str, str]], dict[str, str]]]] = {
    "hatemoji": ("hatemoji/train.csv", _hatemoji),
    "davidson": ("davidson/labeled_data.csv", _davidson),
    "edos": ("edos/edos_labelled_aggregated.csv", _edos),
}
SOURCES = ("trac1-en", "trac1-hi", "olid", "jigsaw", "uli-hi", *_EXTRA_SETS, "phrasebooks")
