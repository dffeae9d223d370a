"""Find the row that names a table's columns, and from it how the cells are separated."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from models.errors import PostwardenError, SettingError
from models.files.columns import Columns

DELIMITERS = ",\t;|"
LINES_SEARCHED = 30
_NO_DELIMITER = "\x1f"  # In a table of one column, a comma is text.
_TRAC_COLUMNS, _TRAC_LABELS = ["id", "text", "aggression"], ("NAG", "CAG", "OAG")
_OLID_HEADERS = ("id\ttweet", "id\ttweet\tsubtask_a\tsubtask_b\tsubtask_c")


class Header(NamedTuple):
    cells: list[str]  # As the file has them.
    first_line: int  # The index of the line at which the rows start.
    delimiter: str
    is_quoted: bool = True
    is_spaced: bool = False  # A space follows each delimiter.


def split_line(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def find_header(lines: Sequence[str], columns: Columns) -> Header | None:
    """Whatever stands above it is a title."""
    if not columns.text and (trac := _trac_header(lines)):
        return trac
    lone = None
    for index, line in enumerate(lines[:LINES_SEARCHED]):
        splits = [(split_line(line, delimiter), delimiter) for delimiter in DELIMITERS]
        if not (fitting := [split for split in splits if "text" in columns.our_names(split[0])]):
            continue
        cells, delimiter = max(fitting, key=lambda split: len(split[0]))
        is_spaced = line.count(f"{delimiter} ") >= len(cells) - 1
        if len(cells) == 1:
            lone = lone or Header(cells, index + 1, _NO_DELIMITER)
        elif not (lone and is_spaced):  # Else it is a post, such as "call, text, or write".
            # OLID is read without quoting, as its authors published and scored it.
            return Header(cells, index + 1, delimiter, line.rstrip() not in _OLID_HEADERS, is_spaced)
    return lone


def checked_names(header: Header | None, columns: Columns, name: str) -> list[str]:
    """No message lists the file's own names, as a file without a header would have a post there."""
    names = columns.our_names(header.cells) if header else []
    for ours in columns.chosen:
        if ours not in names and (header or ours == "text"):
            raise SettingError(f"{name} has no column that --{ours}-column names: check it against the header row")
    if not header:
        raise PostwardenError(
            f"{name} has no text column: name one `text` in a header row, or give its name with --text-column; "
            "if each line is a post, give --file-format lines"
        )
    for ours in ("text", "id", "label"):
        if names.count(ours) > 1:
            raise PostwardenError(
                f"{name} has {names.count(ours)} columns that could be the {ours}: rename all but one"
            )
    return names


def _trac_header(lines: Sequence[str]) -> Header | None:
    """TRAC-1 has no header, and its first post may take several lines."""
    for delimiter in DELIMITERS:
        try:
            first = next(filter(any, csv.reader(lines, delimiter=delimiter)), [])
        except csv.Error:
            continue
        if len(first) == len(_TRAC_COLUMNS) and first[-1].rstrip().upper() in _TRAC_LABELS:
            return Header(_TRAC_COLUMNS, 0, delimiter)
    return None
