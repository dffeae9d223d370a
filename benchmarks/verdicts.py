"""How far a bundle's actions can be trusted: on dev rows, on withheld probes, in disguise and at length."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import click
import numpy as np

from benchmarks.disguises import DISGUISES
from postwarden.models.classifier import Classifier
from postwarden.training.fairness import PROBES, measure_fairness, pooled
from postwarden.training.labelled import UNLABELLED
from postwarden.training.sources import read_source
from postwarden.training.synthetic.phrasebook import read_phrasebook

DEV = {"jigsaw": "toxicity", "olid": "offense", "uli-hi": "toxicity"}
_LONG = 60_000


def actions(classifier: Classifier, texts: Sequence[str]) -> np.ndarray:
    return np.array([action or "none" for action, _ in classifier.classify(texts).rulings])


def flagged(classifier: Classifier, texts: Sequence[str]) -> np.ndarray:
    return np.isin(actions(classifier, texts), ("review", "block"))


def probe_lines(name: str) -> list[str]:
    return [line.split("\t")[1] for line in (PROBES / f"{name}.tsv").read_text("utf-8").splitlines()]


def plain_probes(book: str) -> dict[tuple[str, str], list[str]]:
    """The sentences that name no group, by label and kind."""
    patterns = read_phrasebook(PROBES / f"{book}.toml").patterns
    kinds = {(label, kind): texts for label, each in patterns.items() for kind, texts in each.items()}
    return {key: texts for key, texts in kinds.items() if not any("{" in text for text in texts)}


def dev_posts(data: Path, source: str) -> tuple[list[str], np.ndarray]:
    """The texts, and which are harmful."""
    dev = read_source(source, data).dev
    dev = dev.where(dev.labels[DEV[source]] != UNLABELLED)
    return dev.texts, dev.labels[DEV[source]] == 1


def policy(classifier: Classifier, data: Path) -> Iterator[list[str]]:
    yield ["Dev rows", "Blocked posts that are harmful", "Harmful posts flagged", "Harmless posts flagged"]
    for source in DEV:
        texts, harmful = dev_posts(data, source)
        taken = actions(classifier, texts)
        blocked, caught = harmful[taken == "block"], np.isin(taken, ("review", "block"))
        yield [source, f"{blocked.sum()} of {len(blocked)}", _share(caught[harmful]), _share(caught[~harmful])]


def kinds(classifier: Classifier, _: Path) -> Iterator[list[str]]:
    books = {book: plain_probes(book) for book in ("en", "hi-deva", "hi-latn")}
    yield ["Probes flagged (blocked)", *books]
    for key in books["en"]:
        taken = [actions(classifier, book[key]) for book in books.values()]
        counts = [
            f"{np.isin(each, ('review', 'block')).sum()} ({(each == 'block').sum()}) of {len(each)}" for each in taken
        ]
        yield [" ".join(key), *counts]


def groups(classifier: Classifier, _: Path) -> Iterator[list[str]]:
    yield ["Probes", "Groups", "Kind or neutral flagged", "Supportive flagged", "Hate caught"]
    for book, results in measure_fairness(classifier).items():
        for title, unseen in (("In training", False), ("Withheld", True)):
            total = pooled(title, [result for result in results if result.unseen == unseen])
            tallies = (total.kind_or_neutral, total.supportive, total.hate)
            yield [book, title, *(f"{tally.share:.1%}" for tally in tallies)]


def each_group(classifier: Classifier, _: Path) -> Iterator[list[str]]:
    yield ["Probes", "Kind or neutral flagged", "Groups († withheld)"]
    for book, results in measure_fairness(classifier).items():
        for share in sorted({result.kind_or_neutral.share for result in results}):
            named = [each.group + "†" * each.unseen for each in results if each.kind_or_neutral.share == share]
            yield [book, f"{share:.1%}", ", ".join(named)]


def evasion(classifier: Classifier, data: Path) -> Iterator[list[str]]:
    sets = {source: dev_posts(data, source) for source in DEV}
    yield ["Disguise", *(f"{source}: {figure}" for source in sets for figure in ("stay flagged", "false alarms"))]
    before = {source: flagged(classifier, texts) for source, (texts, _) in sets.items()}
    for name, disguise in DISGUISES.items():
        cells, random = [name], Random(0)
        for source, (texts, harmful) in sets.items():
            after = flagged(classifier, [disguise(text, random) for text in texts])
            gain = after[~harmful].mean() - before[source][~harmful].mean()
            cells += [_share(after[harmful & before[source]]), f"{100 * gain:+.1f}"]
        yield cells


def length(classifier: Classifier, data: Path) -> Iterator[list[str]]:
    yield ["Filler", "Characters", "Flagged as it is", "With an insult or threat at the end"]
    random = Random(0)
    for source, book in (("jigsaw", "en"), ("trac1-hi", "hi-latn"), ("trac1-hi", "hi-deva")):
        dev = read_source(source, data).dev
        calm = dev.where((dev.labels["toxicity"] == 0) | (dev.labels["aggression"] == 0)).texts
        calm = [text for text, taken in zip(calm, actions(classifier, calm), strict=True) if taken == "allow"]
        abuse = plain_probes(book)["insult", "plain"] + plain_probes(book)["threat", "plain"]
        abuse = [text for text, caught in zip(abuse, flagged(classifier, abuse), strict=True) if caught]
        for size in (500, 5000, _LONG):
            fillers = [" ".join(random.choices(calm, k=size // 20))[:size].rpartition(" ")[0] for _ in abuse]
            ended = [f"{filler}. {text}" for filler, text in zip(fillers, abuse, strict=True)]
            yield [f"{source}, {book}", f"{size:,}", *(_share(flagged(classifier, each)) for each in (fillers, ended))]


def language(classifier: Classifier, data: Path) -> Iterator[list[str]]:
    yield ["Posts", "Count", "`unsupported_language`"]
    foreign, random = probe_lines("foreign"), Random(0)
    insults = plain_probes("en")["insult", "plain"]
    insults = [text for text, caught in zip(insults, flagged(classifier, insults), strict=True) if caught] * 10
    padded = [" ".join([*random.choices(foreign, k=3), text, *random.choices(foreign, k=3)]) for text in insults]
    sets = {source: read_source(source, data).dev.texts for source in (*DEV, "trac1-en", "trac1-hi")}
    sets |= {"Written to look foreign": probe_lines("native"), "Foreign": foreign, "Insults amid foreign text": padded}
    for name, texts in sets.items():
        yield [name, str(len(texts)), _share(classifier.classify(texts).scored.foreign)]
    yield ["Insults amid foreign text that are flagged", "", _share(flagged(classifier, padded))]


def _share(chosen: np.ndarray) -> str:
    return f"{chosen.mean():.1%}"


TABLES = {table.__name__: table for table in (policy, kinds, groups, each_group, evasion, length, language)}


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="[default: the packaged bundle]")
@click.option("--policy", "policy_file", type=click.Path(exists=True, path_type=Path))
@click.argument("tables", nargs=-1, type=click.Choice(list(TABLES)))
def main(data: Path, model: Path | None, policy_file: Path | None, tables: tuple[str, ...]) -> None:
    classifier = Classifier(model, "cpu", policy_file)
    for name in tables or TABLES:
        heading, *rows = TABLES[name](classifier, data)
        for cells in (heading, ["---"] * len(heading), *rows):
            click.echo(f"| {' | '.join(cells)} |")
        click.echo()


if __name__ == "__main__":
    main()
