"""Tell a cell that has line breaks from rows that lie between two stray quotes.

Both are valid CSV, so only the content can tell: the lines of swallowed rows each have the table's columns.
"""

import re
from collections.abc import Sequence

_LINE_BREAK = re.compile("\r\n?|\n")
_CUT_NUMBER = re.compile(r"[ (][0-9]{1,3},[0-9]{2,3}\b")  # Such as 8,000 or 60,00 in a sentence.
_FEW_WORDS, _FEW_ROWS = 3, 3


def holds_rows(cells: Sequence[str], delimiter: str, width: int, text_at: int, is_spaced: bool = False) -> bool:
    """Return whether a parsed row is really several, in a table of `width` columns whose text is at `text_at`."""
    # Rows may leave out their last columns.
    widths = {width, len(cells)} if text_at < len(cells) < width else {width}
    if sum(cell.count("\n") for cell in cells) > _FEW_ROWS:  # Fewer lines can look like short rows by chance.
        widths.add(text_at + 1)
    return any(
        _are_rows(rows, each, text_at, is_spaced, are_short=each < min(width, len(cells)))
        for place, cell in enumerate(cells)
        if (delimiter in cell or len(cells) > width) and len(rows := _unquoted(cells, place, delimiter)) > 1
        for each in widths - {1}
    )


def is_conclusive(lines: Sequence[str], cells: Sequence[str], width: int, text_at: int) -> bool:
    """Return whether a row that seems to hold several is surely no real post, so that valid CSV can be refused."""
    endings = {line[len(line.rstrip("\r\n")) :] for line in lines} - {""}
    if len(endings) > 1 or any('""' in line for line in lines):  # A program wrote it.
        return False
    # Two or three lines of prose can each end in a word after a comma, but seldom start with an id.
    has_id = any(map(str.isdigit, "".join([*cells[:text_at], *cells[text_at + 1 :]])))
    return has_id or len(cells) != width or sum(not line.isspace() for line in lines) > _FEW_ROWS


def may_be_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Return whether each line has a row's number of cells, as any has in a table of one column."""
    text = "".join(lines)
    if '""' in text or f"{delimiter} " in text:  # These show a program's quoting, and prose.
        return False
    return all(line.count(delimiter) == width - 1 for line in lines if line.strip())


def _unquoted(cells: Sequence[str], place: int, delimiter: str) -> list[list[str]]:
    """Return the rows that there would be if one cell's quotes were text."""
    rows = [line.split(delimiter) for line in _LINE_BREAK.split(cells[place])]
    rows[0][:0] = cells[:place]
    rows[-1].extend(cells[place + 1 :])
    return [row for row in rows if any(map(str.strip, row))]


def _are_rows(rows: list[list[str]], width: int, text_at: int, is_spaced: bool, are_short: bool) -> bool:
    """Return whether over two thirds of the rows are alike in the columns round the text."""
    after, are_few = width - text_at - 1, len(rows) <= _FEW_ROWS
    # The cells before the opening quote and after the closing one are real in either reading.
    usual = rows[0][:text_at] + rows[-1][len(rows[-1]) - after :]

    def is_row(row: list[str]) -> bool:
        if len(row) < width:
            return False
        ending = row[len(row) - after :]
        if not is_spaced and any(cell.startswith(" ") for cell in row[1 : text_at + 1] + ending):
            return False  # A space follows a comma in prose.
        if are_few and width == 2 and _CUT_NUMBER.search(",".join(row)):
            return False
        # It takes a closer likeness to believe in few or short rows, or in one whose text has delimiters.
        kind = _fine_kind if len(row) > width else _plain_kind if are_few or are_short else _rough_kind
        pairs = zip(row[:text_at] + ending, usual, strict=False)
        votes = [kind(one) == kind(other) for one, other in pairs if bool(one) == bool(other)]
        return 2 * sum(votes) > len(votes)

    return 3 * sum(map(is_row, rows)) > 2 * len(rows)


def _rough_kind(cell: str) -> tuple[bool, ...]:
    """Tell numbers from names and labels, and both from sentences."""
    return any(map(str.isalpha, cell)), len(cell.split(maxsplit=_FEW_WORDS)) > _FEW_WORDS


def _plain_kind(cell: str) -> tuple[bool, ...]:
    return *_rough_kind(cell)[1:], any(map(str.isdigit, cell)), cell.isupper()


def _fine_kind(cell: str) -> tuple[bool, ...]:
    return tuple(any(map(test, cell.strip())) for test in (str.isdigit, str.isalpha, str.islower, str.isspace))
