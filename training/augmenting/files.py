"""Read the posts to translate, and write the translations under their originals' ids and labels."""

from collections.abc import Sequence
from pathlib import Path

from models.errors import PostwardenError
from models.files.columns import Columns
from models.files.faults import BadRow
from models.files.fields import read_fields
from training.augmenting.pipeline import Translation
from training.augmenting.table import write_table
from training.labelled import ANSWERS, UNLABELLED, Labelled, from_rows, read_labelled

_LABEL_COLUMNS = {*ANSWERS, "label", "decision"}


def read_originals(path: Path, columns: Columns) -> tuple[Labelled, dict[int, BadRow]]:
    """The posts, and the rows that were left out. A file may have no labels, but not unreadable ones."""
    faults: dict[int, BadRow] = {}
    try:
        return read_labelled(path, columns, faults.__setitem__), faults
    except PostwardenError:
        if columns.label or not path.is_file():  # A pipe can't be read again.
            raise
        good = ((number, row) for number, row in read_fields(path, columns) if not isinstance(row, BadRow))
        rows = [row | {"id": row.get("id") or str(number)} for number, row in good]
        if not rows or any(_LABEL_COLUMNS & row.keys() for row in rows):
            raise
        return from_rows(rows, path), faults


def write_translations(path: Path, originals: Labelled, translations: Sequence[Translation]) -> None:
    labels = {name: answers for name, answers in originals.labels.items() if (answers != UNLABELLED).any()}

    def cells(row: int) -> list[str]:
        return ["" if answers[row] == UNLABELLED else ANSWERS[name][answers[row]] for name, answers in labels.items()]

    rows = ([originals.ids[row], text, via, *cells(row)] for row, text, via in translations)
    write_table(path, ["id", "text", "via", *labels], rows)
