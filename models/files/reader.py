"""Open JSON Lines, a JSON array, CSV, TSV or plain lines, gzipped or not, as batches of numbered rows.

A batch is whatever has arrived, so memory is constant and a slow pipe is answered at once.
"""

from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain
from typing import NamedTuple

from postwarden.models.errors import SettingError
from postwarden.models.files.arrays import array_rows
from postwarden.models.files.columns import Columns
from postwarden.models.files.faults import MOST_BYTES, BadRow
from postwarden.models.files.guess import JSON_OBJECT, guess_format, json_format
from postwarden.models.files.header import LINES_SEARCHED, checked_names, find_header
from postwarden.models.files.stream import line_batches, open_stream
from postwarden.models.files.table import Cells, damage_in, decode_lines, table_rows

_JSON_AMONG_LINES = BadRow("ambiguous_row", "JSON among plain lines: give --file-format jsonl or --file-format lines")


class JsonRows(NamedTuple):
    """Not yet parsed, so that each can be passed on as it is."""

    batches: Iterator[list[tuple[int, bytes]]]


class Table(NamedTuple):
    names: list[str]  # Ours, with `text` among them. A row may have fewer cells.
    batches: Iterator[list[Cells]]


def open_rows(file: BufferedIOBase, name: str, columns: Columns) -> JsonRows | Table:
    """A fault of the whole file raises, now or when it is reached."""
    head, chunks = open_stream(file, name)
    file_format = guess_format(name, head, columns) if columns.file_format == "auto" else columns.file_format
    if file_format in ("json", "jsonl"):
        return _json_rows(chunks, name, file_format)
    if file_format != "lines":
        return _table(line_batches(chunks), name, columns)
    if columns.chosen:
        raise SettingError(f"plain lines have no columns: leave out --{min(columns.chosen)}-column")
    return Table(["text"], _plain_lines(line_batches(chunks), is_guess=columns.file_format == "auto"))


def open_json(file: BufferedIOBase, name: str, file_format: str) -> JsonRows:
    """For a file that can be nothing else."""
    head, chunks = open_stream(file, name)
    return _json_rows(chunks, name, json_format(head) if file_format == "auto" else file_format)


def _json_rows(chunks: Iterator[bytes], name: str, file_format: str) -> JsonRows:
    return JsonRows(array_rows(chunks, name) if file_format == "json" else _json_lines(line_batches(chunks)))


def _json_lines(batches: Iterator[list[bytes]]) -> Iterator[list[tuple[int, bytes]]]:
    count = 0
    for lines in batches:
        yield [row for row in enumerate(lines, count + 1) if not row[1].isspace() or len(row[1]) > MOST_BYTES]
        count += len(lines)


def _plain_lines(batches: Iterator[list[bytes]], is_guess: bool) -> Iterator[list[Cells]]:
    count = 0
    for lines in batches:
        texts, has_damage = decode_lines(lines)
        rows: list[Cells] = []
        for number, text in enumerate(texts, count + 1):
            if has_damage and (fault := damage_in(text)):
                rows.append((number, fault))
            elif is_guess and "{" in text and JSON_OBJECT.match(text):
                rows.append((number, _JSON_AMONG_LINES))
            elif not text.isspace():
                rows.append((number, [text.rstrip("\r\n")]))
        yield rows
        count += len(lines)


def _table(batches: Iterator[list[bytes]], name: str, columns: Columns) -> Table:
    top: list[bytes] = []
    header = None
    while not header and len(top) < LINES_SEARCHED and (lines := next(batches, None)):
        top += lines
        header = find_header(decode_lines(top)[0], columns)
    if not header and not any(map(bytes.strip, top)) and len(top) < LINES_SEARCHED:
        return Table(["text"], iter([]))
    names = checked_names(header, columns, name)
    assert header
    return Table(names, table_rows(chain([top[header.first_line :]], batches), header, names.index("text"), name))
