"""Find the row that names a table's columns, and from it how the cells are separated."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import Columns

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


def split_rows(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    """Only for a guess: it takes any quoting, and gives nothing where it can't."""
    try:
        return list(filter(None, csv.reader(lines, delimiter=delimiter)))
    except csv.Error:
        return []


def fits_rows_below(header: Header, lines: Sequence[str]) -> bool:
    """There are some, and most have as many cells as it has."""
    widths = list(map(len, split_rows(lines[header.first_line : LINES_SEARCHED + 1], header.delimiter)))
    return 2 * widths.count(len(header.cells)) >= len(widths) > 0


def find_header(lines: Sequence[str], columns: Columns) -> Header | None:
    """Whatever stands above it is a title. A title and a post can have the word "text" between commas too."""
    if not columns.text and (trac := _trac_header(lines)):
        return trac
    found = _candidates(lines[:LINES_SEARCHED], columns)
    if not (first := next(found, None)) or "id" in (names := columns.our_names(first.cells)):
        return first
    is_lone = sum(map(bool, map(str.strip, first.cells))) == 1  # A spreadsheet pads a title with empty cells.
    for later in found:
        its_names = columns.our_names(later.cells)
        is_next = not "".join(lines[first.first_line : later.first_line - 1]).strip(f"{DELIMITERS} \r\n")
        if "id" in its_names and (is_lone or is_next):
            return later
        is_a_row = later.delimiter == first.delimiter and its_names.index("text") == names.index("text")
        if is_lone and not (is_a_row or later.is_spaced) and fits_rows_below(later, lines):
            return later
    return first


def _candidates(lines: Sequence[str], columns: Columns) -> Iterator[Header]:
    for index, line in enumerate(lines):
        splits = [(*_first_row(lines[index:], delimiter), delimiter) for delimiter in DELIMITERS]
        if fitting := [split for split in splits if "text" in columns.our_names(split[0])]:
            cells, length, delimiter = max(fitting, key=lambda split: len(split[0]))
            if len(cells) == 1:
                yield Header(cells, index + length, _NO_DELIMITER)
            else:
                is_quoted = line.rstrip() not in _OLID_HEADERS  # OLID's authors published and scored it unquoted.
                yield Header(cells, index + length, delimiter, is_quoted, line.count(f"{delimiter} ") >= len(cells) - 1)


def _first_row(lines: Sequence[str], delimiter: str) -> tuple[list[str], int]:
    """Its cells, and how many lines it takes, as a column's name may have a line break."""
    for source, is_strict in ((lines, True), (lines[:1], False)):
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=is_strict)
        with suppress(csv.Error):
            cells = next(reader)
            if not _swallows_rows(lines[: reader.line_num], delimiter, len(cells)):
                return cells, reader.line_num
    return [], 1


def _swallows_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Return whether a header takes these lines only because a stray quote in it has paired with one in a row."""
    own, *later = [line.count(delimiter) for line in lines if line.strip()] or [0]
    is_whole = own >= width - 1 or len(later) > 2
    return own > 0 and is_whole and 2 * sum(count >= own for count in later) > len(later)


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
    for quote, delimiter in product(('"', None), DELIMITERS):  # The post may have a stray quote.
        try:
            first = next(filter(any, csv.reader(lines, delimiter=delimiter, quotechar=quote)), [])
        except csv.Error:
            continue
        if len(first) == len(_TRAC_COLUMNS) and first[-1].rstrip().upper() in _TRAC_LABELS:
            return Header(_TRAC_COLUMNS, 0, delimiter)
    return None
