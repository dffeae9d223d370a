"""Write rows as a CSV file for our own reader: users' text goes in unchanged."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from postwarden.training.output import write_whole


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([header, *rows])
    write_whole(path, table.getvalue().encode())
