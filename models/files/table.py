"""Rows of CSV or TSV. After a row with broken quotes, reading starts again at its second line."""

import csv
import logging
import re
from collections.abc import Iterator

from postwarden.models.errors import PostwardenError
from postwarden.models.files.faults import MOST_BYTES, NOT_UTF8, TOO_LARGE, BadRow
from postwarden.models.files.header import Header
from postwarden.models.files.quotes import holds_rows, is_conclusive, may_be_rows

log = logging.getLogger(__name__)

type Cells = tuple[int, list[str] | BadRow]  # With the row's number.

_TOO_LARGE_MARK = "\ud800"  # Stands for a line over the limit. No bytes decode to it.
_DAMAGE = re.compile("[\ud800-\udfff]")
_ROUND_A_NAME = ' "\ufeff'  # After a byte-order mark, a quote is not taken off.
_MOST_LINES_A_ROW, _MOST_LINES_READ_AGAIN = 70_000, 100
_MOST_DOUBTS_LOGGED = 20

csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))


def decode_lines(lines: list[bytes]) -> tuple[list[str], bool]:
    """Also says whether any has damage, which `damage_in` then finds."""
    if max(map(len, lines), default=0) <= MOST_BYTES:
        try:
            return list(map(bytes.decode, lines)), False
        except UnicodeDecodeError:
            pass
    marked = f"{_TOO_LARGE_MARK}\n"
    return [line.decode(errors="surrogateescape") if len(line) <= MOST_BYTES else marked for line in lines], True


def damage_in(text: str) -> BadRow | None:
    return TOO_LARGE if _TOO_LARGE_MARK in text else NOT_UTF8 if _DAMAGE.search(text) else None


def table_rows(batches: Iterator[list[bytes]], header: Header, text_at: int, name: str) -> Iterator[list[Cells]]:
    """Numbered from 1 below the header. Empty rows don't count, so they change no id."""
    parser = _Parser(header, text_at, name)
    for lines in batches:
        if rows := parser.parse(lines):
            yield rows
    if rows := parser.parse([], is_end=True):
        yield rows


class _Parser:
    def __init__(self, header: Header, text_at: int, name: str) -> None:
        self._header, self._text_at, self._name = header, text_at, name
        self._names = [cell.strip(_ROUND_A_NAME).lower() for cell in header.cells]
        self._lines: list[str] = []  # Those of rows that are not yet whole.
        self._lines_before, self._count, self._has_damage = header.first_line, 0, False
        self._furthest = 0  # The line that the last broken row ran to.
        self._doubts_to_log, self._has_line_breaks = _MOST_DOUBTS_LOGGED, False

    def parse(self, lines: list[bytes], is_end: bool = False) -> list[Cells]:
        decoded, has_damage = decode_lines(lines)
        self._lines += decoded
        self._has_damage |= has_damage
        found: list[list[str] | BadRow] = []
        while failure := self._read_until_failure(found):
            length, ran_out = failure
            if ran_out and not is_end and length <= _MOST_LINES_A_ROW and sum(map(len, self._lines)) <= MOST_BYTES:
                break  # The closing quote may yet arrive.
            found.append(self._broken_row(length))
            self._drop(1)
        rows = list(enumerate(found, start=self._count + 1))
        self._count += len(rows)
        return rows

    def _read_until_failure(self, found: list[list[str] | BadRow]) -> tuple[int, bool] | None:
        """How many lines the row that failed took, and whether it ran out of them."""
        header, width, done = self._header, len(self._header.cells), 0
        reader = csv.reader(
            self._lines,
            delimiter=header.delimiter,
            quoting=csv.QUOTE_MINIMAL if header.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=header.is_spaced,
            strict=True,
        )
        try:
            for cells in reader:
                if reader.line_num > done + 1 and self._are_rows(cells, done, reader.line_num):
                    return reader.line_num - done, False
                if cells and (cells[0].strip() or "".join(cells).strip()) and not self._is_header(cells, done):
                    is_plain = len(cells) <= width and not self._has_damage
                    found.append(cells if is_plain else self._checked(cells, done))
                done = reader.line_num
        except csv.Error as error:
            return reader.line_num - done, "end of data" in str(error)
        finally:
            self._drop(done)
        return None

    def _is_header(self, cells: list[str], index: int) -> bool:
        """Files that were joined repeat their header."""
        if cells[0].strip(_ROUND_A_NAME).lower() not in self._names or len(self._names) == 1:
            return False
        names = [cell.strip(_ROUND_A_NAME).lower() for cell in cells]
        if names != self._names and sorted(names) == sorted(self._names) and all(names):
            raise PostwardenError(
                f"{self._name}, line {self._lines_before + index + 1}: the header comes again with its columns "
                "in another order: read each of the joined files on its own"
            )
        return names == self._names

    def _are_rows(self, cells: list[str], start: int, end: int) -> bool:
        """Return whether these lines were parsed as one row only because two posts' own quotes have paired up."""
        header, width, lines = self._header, len(self._header.cells), self._lines[start:end]
        if header.delimiter == "\t" and all(line.count("\t") == width - 1 for line in lines):
            return True
        if holds_rows(cells, header.delimiter, width, self._text_at, header.is_spaced):
            if is_conclusive(lines, cells, width, self._text_at):
                return True
            self._log_doubt(start, end)
        elif not may_be_rows(lines, header.delimiter, width):
            self._has_line_breaks = True
        # In a file whose cells do have line breaks this is no surprise, but with one column nothing else can show it.
        elif width == 1 or not self._has_line_breaks:
            self._log_doubt(start, end)
        return False

    def _log_doubt(self, start: int, end: int) -> None:
        if self._doubts_to_log:
            self._doubts_to_log -= 1
            remedy = 'if they are several, write each " in them as "" and put quotes round its cell'
            first, last = self._lines_before + start + 1, self._lines_before + end
            log.warning("%s: quotes make one row of line %d to line %d: %s", self._name, first, last, remedy)

    def _checked(self, cells: list[str], index: int) -> list[str] | BadRow:
        if "".join(cells[len(self._header.cells) :]).strip():
            line = self._lines_before + index + 1
            return BadRow("too_many_cells", f"line {line} has more cells than columns: put quotes round the text")
        return damage_in("".join(cells)) or cells

    def _broken_row(self, length: int) -> list[str] | BadRow:
        line = self._lines_before + 1
        if line < self._furthest and length > _MOST_LINES_READ_AGAIN:  # Or each line could cost a pass over the rest.
            raise PostwardenError(
                f"{self._name}, line {line}: too many quotes are left open to find the rows: mend them"
            )
        self._furthest = max(self._furthest, self._lines_before + length)
        if self._header.delimiter == "\t":  # Many programs write TSV without quoting.
            return self._checked(self._lines[0].rstrip("\r\n").split("\t"), 0)
        return BadRow(
            "broken_quotes", f'a quote on line {line} is not closed at its cell\'s end: write an inner " as ""'
        )

    def _drop(self, count: int) -> None:
        del self._lines[:count]
        self._lines_before += count
