"""Tell the user of the rows of a file that got no result."""

import sys
from collections.abc import Iterable, Iterator

from postwarden.models.errors import PostwardenError
from postwarden.models.files.faults import BadRow
from postwarden.worker.files import Row
from postwarden.worker.posts import InvalidPost

_MOST_ROWS_NAMED = 20
_FOR_MISSING_TEXT = "if the text is in another field give --text-column, and for a feed give --input-format"


class Refusals:
    """Names the first invalid rows, and counts them all."""

    def __init__(self) -> None:
        self._count = self._without_text = self._skipped = 0

    def add(self, number: int, fault: InvalidPost | BadRow, file: str | None = None) -> None:
        self._count += 1
        self._without_text += fault.code == "missing_text"
        if self._count <= _MOST_ROWS_NAMED:
            print(f"{f'{file}, ' if file else ''}row {number}: {fault}", file=sys.stderr)

    def watch(self, batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
        for rows in batches:
            for row in rows:
                if type(row.post) is InvalidPost:
                    self.add(row.number, row.post)
            yield rows

    def count_skipped(self, count: int) -> None:
        self._skipped += count

    def report_skipped(self) -> None:
        if self._skipped:
            events = "1 event that is" if self._skipped == 1 else f"{self._skipped} events that are"
            print(f"Skipped {events} no post, edit or delete", file=sys.stderr)

    def fail_if_any(self, done: str) -> None:
        if self._count:
            rows = "1 row is" if self._count == 1 else f"{self._count} rows are"
            remedy = "mend the rows named above"
            if self._count > _MOST_ROWS_NAMED:
                remedy = f"mend them, starting with the {_MOST_ROWS_NAMED} named above"
            if self._without_text == self._count:
                remedy += f"; {_FOR_MISSING_TEXT}"
            raise PostwardenError(f"{rows} invalid, and any others were {done}: {remedy}")
