"""Tell a file's format from its name and its first lines, or say that it can't be told."""

import re
from collections import Counter
from pathlib import PurePath

from postwarden.models.errors import SettingError
from postwarden.models.files.columns import Columns
from postwarden.models.files.header import DELIMITERS, LINES_SEARCHED, Header, find_header, fits_rows_below, split_rows

JSON_OBJECT = re.compile(r"""\s*\{\s*["'][^"']*["']\s*:""")
_ARRAY = re.compile(rb'\s*\[\s*(?:\{|\]\s*\Z|"(?:[^"\\]|\\.)*"\s*[],])')
_LINE_OPENS_ARRAY = re.compile(rb"\A\s*\[|^\[\r?$", re.MULTILINE)  # Also below a comment.
_SPREAD_OBJECT = re.compile(rb'\s*\{[ \t]*[\r\n]+\s*"')
_JSON_DEBRIS = re.compile(r'\w"\s*:\s*["{\[\d]|"\s*\}\s*$')
_LONGEST_FIRST_LINE = 1 << 17
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def json_format(head: bytes) -> str:
    """By its content, as each is often saved under the other's name."""
    return "json" if _ARRAY.match(head) or _SPREAD_OBJECT.match(head) else "jsonl"


def guess_format(name: str, head: bytes, columns: Columns) -> str:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv"):
        return "csv"
    if json_format(head) == "json" or (suffix == ".json" and _LINE_OPENS_ARRAY.search(head)):
        return "json"
    lines = [line.decode(errors="replace") for line in head.splitlines(True) if line.strip()][:LINES_SEARCHED]
    if suffix in _JSON_SUFFIXES or not lines or JSON_OBJECT.match(lines[0]):
        return "jsonl"
    if len(lines[0]) > _LONGEST_FIRST_LINE and suffix != ".txt":
        return "jsonl"  # No post or header is that long, so the line is refused whatever the format.
    header = find_header(lines, columns)
    if header and _heads_a_table(header, lines, columns):
        return "csv"
    if suffix == ".txt" and not columns.chosen and not (header and header.first_line == 1):
        return "lines"
    if lines[0].lstrip().startswith("{") or any(map(JSON_OBJECT.match, lines)):
        return "jsonl"  # With a broken first line, which is then reported.
    if any(map(_JSON_DEBRIS.search, lines)):
        raise _ambiguous(name, "broken JSON Lines", "jsonl")
    if columns.chosen:
        return "csv"
    if (header and header.first_line == 1) or _is_regular(lines):
        raise _ambiguous(name, "a table", "csv (with --text-column, if no column is named `text`)")
    return "lines"


def _heads_a_table(header: Header, lines: list[str], columns: Columns) -> bool:
    """A post can have the word "text" between commas too."""
    if columns.chosen or header.first_line == 0:
        return True
    if len(header.cells) == 1:
        return False
    if "id" in columns.our_names(header.cells):
        return True
    if header.is_spaced or any(len(cell.split()) > 3 for cell in header.cells):
        return False
    return fits_rows_below(header, lines) or header.first_line == len(lines) == 1


def _is_regular(lines: list[str]) -> bool:
    """Most rows have as many cells as each other, and without the space that follows a comma in prose."""
    for delimiter in DELIMITERS:
        rows = split_rows(lines, delimiter)
        widths = Counter(len(cells) for cells in rows if any(cell[:1].strip() for cell in cells[1:]))
        if any(count > max(1, len(rows) / 2) for count in widths.values()):
            return True
    return False


def _ambiguous(name: str, other: str, its_format: str) -> SettingError:
    return SettingError(
        f"{name} could be {other}, or a post on each line: give --file-format {its_format} or --file-format lines"
    )
