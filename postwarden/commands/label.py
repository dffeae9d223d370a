"""Commands that move posts and verdicts."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedIOBase, BytesIO

import click

from models.errors import PostwardenError
from postwarden.options import CLUSTER, METRICS, MODEL, with_settings
from worker.files import Row, read_rows
from worker.posts import InvalidPost
from worker.settings import Settings

log = logging.getLogger(__name__)

_MOST_ROWS_NAMED = 20


class _Refusals:
    """Names the first invalid rows of a file, and counts them all."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, number: int, invalid: InvalidPost) -> None:
        self._count += 1
        if self._count <= _MOST_ROWS_NAMED:
            click.echo(f"row {number}: {invalid}", err=True)

    def watch(self, batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
        for rows in batches:
            for row in rows:
                if type(row.post) is InvalidPost:
                    self.add(row.number, row.post)
            yield rows

    def fail_if_any(self, done: str) -> None:
        if self._count:
            rows = "1 row is" if self._count == 1 else f"{self._count} rows are"
            raise PostwardenError(
                f"{rows} invalid, and the others were {done}: each line must be a JSON object with a text"
            )


@click.command()
@with_settings(
    *CLUSTER,
    "input_topic",
    "output_topic",
    "dead_letter_topic",
    "group",
    "session_timeout",
    "most_model_failures",
    *MODEL,
    *METRICS,
)
def run(settings: Settings) -> None:
    """Label the input topic. Start more copies to scale."""
    import uvloop

    from worker.kafka.run import run_worker

    uvloop.run(run_worker(settings))


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--text", help="Label this one post.")
@with_settings(*MODEL)
def classify(settings: Settings, file: BufferedIOBase | None, text: str | None) -> None:
    """Label a JSON Lines file, or standard input, in order."""
    if text is not None and file:
        raise click.UsageError("Give a file or --text, not both.")
    if text is not None:
        text = text.encode(errors="surrogateescape").decode(errors="replace")  # An ASCII locale leaves UTF-8 as bytes.
        file = BytesIO(json.dumps({"text": text}).encode())
    elif not file and (not sys.stdin or sys.stdin.isatty()):
        raise click.UsageError("Give a file or --text, or pipe posts in.")
    from worker.classify import classify_rows
    from worker.labelling import load_classifier

    refusals = _Refusals()
    classify_rows(load_classifier(settings), refusals.watch(read_rows(file or sys.stdin.buffer)), sys.stdout.buffer)  # type: ignore[arg-type]
    refusals.fail_if_any("labelled")


@click.command()
@click.argument("file", type=click.File("rb"))
@with_settings(*CLUSTER, "input_topic")
def publish(settings: Settings, file: BufferedIOBase) -> None:
    """Put a JSON Lines file's posts on the input topic. FILE may be - for standard input."""
    from worker.kafka import publish

    refusals = _Refusals()
    published = publish.publish(settings, read_rows(file), refusals.add)
    log.info("Published %d posts to %s", published, settings.input_topic)
    refusals.fail_if_any("published")


@click.command()
@click.option("--new", "only_new", is_flag=True, help="Start at the topic's end, not its beginning.")
@click.option("--count", type=click.IntRange(min=1), help="Stop after this many verdicts.")
@with_settings(*CLUSTER, "output_topic")
def tail(settings: Settings, only_new: bool, count: int | None) -> None:
    """Print the verdict topic, and follow it."""
    import uvloop

    from worker.kafka import tail

    with suppress(KeyboardInterrupt):
        uvloop.run(tail.tail(settings, only_new, count, sys.stdout.buffer))


@click.command()
@with_settings(*CLUSTER, "input_topic", "dead_letter_topic", "group", "session_timeout")
def replay(settings: Settings) -> None:
    """Send dead letters to the input topic again, once each."""
    import uvloop

    from worker.kafka import replay

    uvloop.run(replay.replay(settings))
