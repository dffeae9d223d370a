"""What adapting to 2,000 decisions gains on more of the same source's, and what it costs on the public sets."""

import csv
import html
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import click
import numpy as np

from benchmarks.floors import FLOORS, headline
from postwarden.models.classifier import Classifier
from postwarden.training.adapting.pipeline import adapt
from postwarden.training.comparison import compare_bundles, side_by_side
from postwarden.training.evaluation import evaluate
from postwarden.training.labelled import Labelled, read_labelled, read_table
from postwarden.training.recipe_files import load_adapt_recipe
from postwarden.training.sources import read_source, read_teacher

type Decisions = dict[str, bool]  # For each text: whether it is removed.
_LABELS, _MOST_LOSS = 2000, 0.02
_TEACHER = ("teacher/en_posts.csv.gz", "teacher/hi.csv.gz")
_DEV = ("trac1-en", "trac1-hi", "olid", "olid", "olid", "jigsaw")  # For each of FLOORS.
_MARKUP = re.compile(r"<handle replaced>|@\w+|http\S+|[^a-z]")


def uli(data: Path) -> Decisions:
    """English Uli's "explicit or aggressive", less the posts that the bundle was distilled on."""
    known, decisions = set(map(_gist, read_teacher([data / file for file in _TEACHER]).texts)), {}
    for row in read_table(data / "uli/train_en_l3.csv"):
        votes = [float(vote) for name, vote in row.items() if name.startswith("en_a") and vote not in ("", "NL")]
        if (gist := _gist(row["text"])) not in known:
            known.add(gist)  # So that no post is both learnt from and measured.
            decisions[row["text"].replace("<handle replaced>", "@USER")] = bool(np.mean(votes) >= 0.5)
    return decisions


def edos(data: Path) -> tuple[Decisions, Decisions]:
    """Sexism, in EDOS's train and dev splits. The teacher saw no label of the second, but it labelled both's texts."""
    rows = read_table(data / "edos/edos_labelled_aggregated.csv")
    train, dev = (
        {row["text"]: row["label_sexist"] == "sexist" for row in rows if row["split"] == split}
        for split in ("train", "dev")
    )
    return train, dev


def davidson(data: Path) -> Decisions:
    """A community that keeps offensive language, and removes only hate. The teacher saw a third of these labels."""
    rows = {_gist(row["text"]): row for row in read_table(data / "davidson/labeled_data.csv")}
    return {html.unescape(row["text"]): row["class"] == "0" for row in rows.values()}


def _gist(text: str) -> str:
    """The same for copies of a post that differ in their mentions, links or ending."""
    return _MARKUP.sub("", html.unescape(text).lower())[:80]


def _split(decisions: Decisions) -> tuple[Decisions, Decisions]:
    given = dict(Random(0).sample(list(decisions.items()), _LABELS))
    return given, {text: removed for text, removed in decisions.items() if text not in given}


# For each source: the decisions to adapt to, and those to measure on.
SOURCES: dict[str, Callable[[Path], tuple[Decisions, Decisions]]] = {
    "uli": lambda data: _split(uli(data)),
    "edos": lambda data: (_split((splits := edos(data))[0])[0], splits[1]),
    "davidson": lambda data: _split(davidson(data)),
}


def as_file(decisions: Decisions, path: Path) -> Labelled:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((text, "remove" if removed else "keep") for text, removed in decisions.items())
        csv.writer(file).writerows([("text", "decision"), *rows])
    return read_labelled(path)


def public_scores(classifier: Classifier, sets: list[Labelled]) -> Iterator[float]:
    for (_, _, question, _), rows in zip(FLOORS, sets, strict=True):
        yield headline(evaluate(classifier, rows), question)[0]


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--recipe", default="adapt", show_default=True)
@click.option("--dev", is_flag=True, help="Measure the cost on the dev splits. Use it to choose a recipe's values.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="A new folder to leave the bundles in.")
@click.argument("sources", nargs=-1, type=click.Choice(list(SOURCES)))
def main(data: Path, recipe: str, dev: bool, keep: Path | None, sources: tuple[str, ...]) -> None:
    if not (options := load_adapt_recipe(recipe)):
        raise click.BadParameter("it has no [adapt] section", param_hint="--recipe")
    packaged, lost_much = Classifier(None, "cpu"), False
    sets = [read_source(name, data).dev for name in _DEV] if dev else [read_labelled(data / each[1]) for each in FLOORS]
    before = list(public_scores(packaged, sets))
    for source in sources or SOURCES:
        with tempfile.TemporaryDirectory() as scratch:
            given, others = (as_file(each, Path(scratch, "decisions.csv")) for each in SOURCES[source](data))
            out, start = (keep or Path(scratch)) / source, time.perf_counter()
            adaptation = adapt(options, given, out)
            seconds, adapted = time.perf_counter() - start, Classifier(out, "cpu")
        click.echo(f"{source}: adapted in {seconds:.0f} s, with the policy {adaptation.policy}")
        click.echo(f"  {adaptation.conclusion()}\n  On {len(others.texts)} other posts of the source:")
        for line in side_by_side(compare_bundles(packaged, adapted, others), ("before", "after")):
            click.echo(f"  {line}")
        for (title, *_), old, new in zip(FLOORS, before, public_scores(adapted, sets), strict=True):
            lost_much |= (is_lost := old - new >= _MOST_LOSS)
            click.echo(f"  {title:<34}{old:>7.3f}{new:>7.3f}  {new - old:+.3f}  {'MISSED' if is_lost else 'ok'}")
    sys.exit(lost_much)


if __name__ == "__main__":
    main()
