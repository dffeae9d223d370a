"""Time start-up, each file format, each size of batch and `evaluate`, and weigh a worker, on one core (Linux)."""

import csv
import gzip
import html
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import click
import orjson

from benchmarks.commands import (
    as_lines,
    own_topics,
    table_head,
    table_row,
    take_one_core,
    time_batches,
    time_run,
    time_whole,
)
from benchmarks.inputs import many_posts, new_words
from postwarden.worker.collector import collect_rarely
from postwarden.worker.labelling import load_classifier
from postwarden.worker.local.stack import local_stack
from postwarden.worker.logs import start_logging
from postwarden.worker.settings import Settings

_USUAL = 20_000
_POSTS_OF_A_MILLION_WORDS = 64_000  # Sixteen words each, and a few come twice.


def as_table(rows: list[list[object]], delimiter: str = ",") -> bytes:
    csv.writer(table := io.StringIO(), delimiter=delimiter).writerows(rows)
    return table.getvalue().encode()


def as_events(events: Iterator[dict]) -> bytes:
    return b"".join(orjson.dumps(event) + b"\n" for event in events)


def cases(texts: list[str], more: list[str]) -> dict[str, tuple[list[str], str, bytes]]:
    """Each one's command, file name and content."""
    rows, commit = [["id", "text"], *enumerate(texts)], {"operation": "create", "collection": "app.bsky.feed.post"}
    jetstream = (
        {"did": "did:plc:a", "kind": "commit", "commit": commit | {"rkey": str(key), "record": {"text": text}}}
        for key, text in enumerate(texts)
    )
    mastodon = (
        {
            "event": "update",
            "payload": orjson.dumps({"id": str(key), "content": f"<p>{html.escape(text)}</p>"}).decode(),
        }
        for key, text in enumerate(texts)
    )
    labelled = [
        ["text", "offense", "toxicity"],
        *([text, ("NOT", "OFF")[n % 2], n % 2] for n, text in enumerate(texts)),
    ]
    return {
        "JSON Lines": (["classify"], "a.jsonl", as_lines(texts)),
        "JSON Lines, ten times as many": (["classify"], "b.jsonl", as_lines(more)),
        "JSON Lines, gzipped": (["classify"], "a.jsonl.gz", gzip.compress(as_lines(texts))),
        "A JSON array": (["classify"], "a.json", orjson.dumps([{"id": n, "text": text} for n, text in rows[1:]])),
        "CSV": (["classify"], "a.csv", as_table(rows)),
        "TSV": (["classify"], "a.tsv", as_table(rows, "\t")),
        "Plain lines": (["classify"], "a.txt", "".join(" ".join(text.split()) + "\n" for text in texts).encode()),
        "Jetstream": (["classify", "--input-format=jetstream"], "jetstream.jsonl", as_events(jetstream)),
        "Mastodon": (["classify", "--input-format=mastodon"], "mastodon.jsonl", as_events(mastodon)),
        "JSON Lines to CSV": (["classify", "--output-format=csv"], "a.jsonl", as_lines(texts)),
        "JSON Lines, with `--explain`": (["classify", "--explain"], "a.jsonl", as_lines(texts)),
        "`evaluate` on CSV": (["evaluate"], "labelled.csv", as_table(labelled)),
    }


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3, show_default=True, help="Each figure is the median of this many.")
def main(data: Path, rounds: int) -> None:
    start_logging()
    posts = many_posts(data)
    with local_stack() as stack:
        take_one_core()
        worker = time_run(new_words(_POSTS_OF_A_MILLION_WORDS), own_topics(stack.brokers, stack.redis_url))
    click.echo(f"A worker's peak after a million distinct words: {worker.megabytes:.0f} MB")
    starts = [time_whole("classify", "--text", "you are a total moron") for _ in range(3 * rounds)]
    by_clock, start = map(median, zip(*starts, strict=True))
    click.echo(f"One post from a cold command: {by_clock:.2f} s")

    table_head("File", "µs of CPU a post, less the start")
    with tempfile.TemporaryDirectory() as folder:
        for title, (command, name, content) in cases(posts[:_USUAL], posts[: 10 * _USUAL]).items():
            (file := Path(folder, name)).write_bytes(content)
            seconds = median(time_whole(*command, file)[1] for _ in range(rounds)) - start
            table_row(title, f"{seconds / len(posts[: _USUAL * (10 if name == 'b.jsonl' else 1)]) * 1e6:.1f}")

    table_head("Posts a batch", "µs of CPU a post in the batch function")
    classifier, unused = load_classifier(Settings(device="cpu")), iter(posts)
    collect_rarely()
    for size in (1, 10, 100, 1000, 10_000):
        runs = [[next(unused) for _ in range(max(size, 3000))] for _ in range(rounds)]
        costs = [time_batches(lambda batch: classifier.classify(batch).as_dicts(), texts, size) for texts in runs]
        table_row(f"{size:,}", f"{median(cost.cpu_seconds for cost in costs) / len(runs[0]) * 1e6:.1f}")


if __name__ == "__main__":
    main()
