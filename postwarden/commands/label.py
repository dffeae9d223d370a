"""Commands that move posts and verdicts."""

import fcntl
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from io import BufferedIOBase, BytesIO
from typing import cast

import click

from postwarden.models.files.columns import Columns
from postwarden.options import CLUSTER, METRICS, MODEL, with_columns, with_settings
from postwarden.worker.collector import collect_rarely
from postwarden.worker.files import Row, read_rows
from postwarden.worker.progress import progress_bar
from postwarden.worker.refusals import Refusals
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)

_PIPE_BYTES = 1 << 19


@click.command(epilog="\b\nExample:\n  postwarden run --brokers localhost:9092 --metrics-port 9100")
@with_settings(
    *CLUSTER,
    "input_topic",
    "input_format",
    "output_topic",
    "dead_letter_topic",
    "group",
    "session_timeout",
    "most_model_failures",
    "processes",
    *MODEL,
    *METRICS,
)
def run(settings: Settings) -> None:
    """Label the input topic. Start more copies to scale."""
    import uvloop

    if settings.processes > 1:
        from postwarden.worker.supervisor import run_workers

        return uvloop.run(run_workers(settings))
    from postwarden.worker.metrics import serve_metrics

    health = serve_metrics(settings)  # Before the slow imports, so that a probe is answered on a busy node.
    from postwarden.worker.kafka.run import run_worker

    return uvloop.run(run_worker(settings, health))


@click.command(
    epilog="\b\nExample:\n"
    '  postwarden classify --text "you are a total moron"\n'
    "  postwarden classify comments.csv --text-column body --output-format csv > verdicts.csv"
)
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--text", help="Label this one post.")
@click.option(
    "--output-format",
    type=click.Choice(["jsonl", "csv", "text"], case_sensitive=False),
    help="csv is for a spreadsheet.  [default: jsonl, but text for --text on a terminal]",
)
@with_columns(labels=False)
@with_settings("input_format", *MODEL)
def classify(
    settings: Settings, columns: Columns, file: BufferedIOBase | None, text: str | None, output_format: str | None
) -> None:
    """Label a file, or standard input, in order.

    It may be JSON Lines, a JSON array, CSV, TSV or a post on each line, and gzipped.
    """
    if text is not None and file:
        raise click.UsageError("Give a file or --text, not both.")
    if text is not None:
        text = text.encode(errors="surrogateescape").decode(errors="replace")  # An ASCII locale leaves UTF-8 as bytes.
        file, columns = BytesIO(json.dumps({"text": text}).encode()), Columns(file_format="jsonl")
        settings = replace(settings, input_format="post")
    elif not file and (not sys.stdin or sys.stdin.isatty()):
        raise click.UsageError("Give a file or --text, or pipe posts in.")
    on_terminal, refusals = sys.stdout.isatty(), Refusals()
    output_format = output_format or ("text" if text is not None and on_terminal else "jsonl")
    file = file or cast(BufferedIOBase, sys.stdin.buffer)
    with _reading(file, columns, settings, refusals, has_bar=text is None and not on_terminal) as batches:
        from postwarden.worker.classify import classify_rows
        from postwarden.worker.labelling import load_classifier

        classifier = load_classifier(settings)
        collect_rarely()
        classify_rows(classifier, refusals.watch(batches), sys.stdout.buffer, output_format)
    refusals.fail_if_any("labelled")


@click.command(
    epilog="\b\nExample:\n"
    "  postwarden publish posts.csv.gz --id-column comment_id\n"
    "  postwarden publish --input-format jetstream - < events.jsonl"
)
@click.argument("file", type=click.File("rb"))
@with_columns(labels=False)
@with_settings(*CLUSTER, "input_topic", "input_format")
def publish(settings: Settings, columns: Columns, file: BufferedIOBase) -> None:
    """Put a file's posts on the input topic.

    FILE is any that `classify` reads, or - for standard input.
    """
    from postwarden.worker.kafka import publish

    refusals = Refusals()
    with _reading(file, columns, settings, refusals) as batches:
        published = publish.publish(settings, batches, refusals.add)
    log.info("Published %d posts to %s", published, settings.input_topic)
    refusals.fail_if_any("published")


@click.command(epilog="\b\nExample:\n  postwarden tail --new --count 10")
@click.option("--new", "only_new", is_flag=True, help="Start at the topic's end, not its beginning.")
@click.option("--count", type=click.IntRange(min=1), help="Stop after this many verdicts.")
@with_settings(*CLUSTER, "output_topic")
def tail(settings: Settings, only_new: bool, count: int | None) -> None:
    """Print the verdict topic, and follow it."""
    import uvloop

    from postwarden.worker.kafka import tail

    with suppress(KeyboardInterrupt):
        uvloop.run(tail.tail(settings, only_new, count, sys.stdout.buffer))


@click.command(epilog="\b\nExample:\n  postwarden replay --brokers localhost:9092")
@with_settings(*CLUSTER, "input_topic", "dead_letter_topic", "group", "session_timeout")
def replay(settings: Settings) -> None:
    """Send dead letters to the input topic again, once each."""
    import uvloop

    from postwarden.worker.kafka import replay

    uvloop.run(replay.replay(settings))


@contextmanager
def _reading(
    file: BufferedIOBase, columns: Columns, settings: Settings, refusals: Refusals, has_bar: bool = True
) -> Iterator[Iterator[list[Row]]]:
    read = partial(read_rows, file, columns, settings.input_format, refusals.count_skipped)
    if is_pipe := not file.seekable():
        with suppress(OSError, AttributeError):  # Linux lets a pipe hold a whole batch, which is quicker to label.
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    # A wrong file is refused before the model loads, but a quiet pipe must not hold the loading up.
    opened = None if is_pipe else read()
    size = os.fstat(file.fileno()).st_size if has_bar and not is_pipe else None

    def batches() -> Iterator[list[Row]]:
        for rows in opened or read():
            yield rows
            advance(len(rows), 0 if is_pipe else file.tell())

    try:
        with progress_bar("Reading", size, has_bar) as advance:
            yield batches()
    finally:
        refusals.report_skipped()  # A live feed only ever ends with Ctrl-C.
