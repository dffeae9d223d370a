"""Tie back-translations to the rows that they were made from."""

from pathlib import Path

import numpy as np

from postwarden.models.arrays import Ints
from postwarden.models.errors import PostwardenError
from postwarden.training.labelled import Labelled, read_labelled, read_table
from postwarden.training.sources import squeeze, texts_held_for_test

_PUBLISHED_TRANSLATIONS = "trac1-backtranslated"
_UNTRANSLATED = "(Save Kashmir)."  # The id of a broken row.


def read_translations(name: str, source: str, originals: Labelled, data: Path) -> tuple[Ints, list[str]]:
    """Each translation of one of the originals: that one's row, and its own text. A file ties them by `id`."""
    if len(row_of := {row_id: row for row, row_id in enumerate(originals.ids)}) < len(originals.ids):
        raise PostwardenError(f"rows of {source} share an id, so translations can't be tied to them: make each unique")
    rows = _published_translations(data) if name == _PUBLISHED_TRANSLATIONS else read_table(data / name)
    test_texts = texts_held_for_test(source, data)
    rows = [row for row in rows if row.get("id") in row_of and squeeze(row["text"]) not in test_texts]
    if not rows:
        raise PostwardenError(f"no id in {name} is that of a row of {source}: make it with `postwarden augment`")
    return np.array([row_of[row["id"]] for row in rows], np.int32), [row["text"] for row in rows]


def _published_translations(data: Path) -> list[dict[str, str]]:
    """They have no ids, but follow the English set's order."""
    rows = []
    for split in ("train", "dev"):
        ids = [each for each in read_labelled(data / f"trac1/agr_en_{split}.csv").ids if each != _UNTRANSLATED]
        for language in ("de", "es", "fr"):
            translated = read_table(path := data / f"{_PUBLISHED_TRANSLATIONS}/{split}_{language}.csv")
            if len(translated) != len(ids):
                raise PostwardenError(f"{path} has {len(translated)} rows for {len(ids)} posts: fetch both again")
            rows += [{"id": row_id, "text": row["text"]} for row_id, row in zip(ids, translated, strict=True)]
    return rows
