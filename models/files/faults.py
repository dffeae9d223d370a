"""What can be wrong with one row. No message quotes the row."""

from collections.abc import Callable
from typing import NamedTuple

MOST_BYTES = 4 << 20  # Of a row.


class BadRow(NamedTuple):
    code: str
    detail: str

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


type Refuse = Callable[[int, BadRow], None]  # Is told a bad row's number.

TOO_LARGE = BadRow("record_too_large", f"the limit is {MOST_BYTES} bytes")
NOT_UTF8 = BadRow("invalid_utf8", 'the row is not UTF-8: save the file as UTF-8 (in Excel, as "CSV UTF-8")')
NO_TEXT = BadRow("missing_text", "the row has no text: add it, or name its column with --text-column")
NO_ID = BadRow("missing_id", "the row has no field that --id-column names: add it, or correct the flag")
