"""Read the posts to translate, and write the translations under their originals' ids and labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from postwarden.models.files.columns import Columns
from postwarden.models.files.faults import Refuse
from postwarden.training.augmenting.pipeline import Translation
from postwarden.training.augmenting.table import write_table
from postwarden.training.labelled import ANSWERS, UNLABELLED, Labelled, read_labelled


def read_originals(path: Path, columns: Columns, refuse: Refuse | None = None) -> Labelled:
    originals = read_labelled(path, columns, refuse, needs_labels=False)
    return replace(originals, ids=_without_halves(originals.ids), texts=_without_halves(originals.texts))


def _without_halves(texts: list[str]) -> list[str]:
    """JSON can hold half an emoji, which neither a tokeniser nor UTF-8 takes."""
    return [text.encode(errors="ignore").decode() for text in texts]


def write_translations(path: Path, originals: Labelled, translations: Sequence[Translation]) -> None:
    labels = {name: answers for name, answers in originals.labels.items() if (answers != UNLABELLED).any()}

    def cells(row: int) -> list[str]:
        return ["" if answers[row] == UNLABELLED else ANSWERS[name][answers[row]] for name, answers in labels.items()]

    rows = ([originals.ids[row], text, via, *cells(row)] for row, text, via in translations)
    write_table(path, ["id", "text", "via", *labels], rows)
