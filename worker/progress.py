"""A progress bar for a file, on a terminal only."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

type Advance = Callable[[int, int], None]  # Takes the rows just done, and the place that has been reached.


@contextmanager
def progress_bar(title: str, end: int | None, is_wanted: bool = True) -> Iterator[Advance]:
    """Without an `end`, as for a pipe, it counts rows."""
    if not (is_wanted and os.isatty(2)):
        yield lambda _rows, _place: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = (title, BarColumn(), TaskProgressColumn(), "{task.fields[rows]:,} rows", TimeRemainingColumn())
    with Progress(*columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False) as bar:
        task, done = bar.add_task(title, total=end, rows=0), 0

        def advance(rows: int, place: int) -> None:
            nonlocal done
            done += rows
            bar.update(task, completed=place, rows=done)

        yield advance
