"""The command that scores a bundle, or compares two."""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from postwarden.models.errors import SettingError
from postwarden.models.files.columns import Columns
from postwarden.options import with_columns, with_settings
from postwarden.worker.progress import progress_bar
from postwarden.worker.refusals import Refusals
from postwarden.worker.settings import Settings

if TYPE_CHECKING:
    from postwarden.training.comparison import Change
    from postwarden.training.labelled import Labelled

log = logging.getLogger(__name__)

_PACKAGED = "packaged"
_MOST_SHOWN = 200  # Characters of a changed post.
type _Files = list[tuple[str, Labelled]]  # With their names.


class _Folder(click.Path):
    envvar_list_splitter = "\0"  # The variable names one bundle, as for every other command, even if it has a colon.


@click.command(
    epilog="\b\nExample:\n  postwarden evaluate decisions.csv --text-column body --label-column action"
    f"\n  postwarden evaluate --model {_PACKAGED} --model our-bundle decisions.csv"
)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each file.")
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Also draw the results in this HTML file."
)
@click.option(
    "--model",
    "models",
    multiple=True,
    type=_Folder(),
    envvar="POSTWARDEN_MODEL",
    show_envvar=True,
    help=f"A bundle's folder, or `{_PACKAGED}`, the default. Give it twice to compare two.",
)
@with_columns()
@with_settings("device", "policy")
def evaluate(
    settings: Settings,
    columns: Columns,
    files: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    models: tuple[str, ...],
) -> None:
    """Score a bundle and its policy on labelled files, or compare two bundles."""
    from postwarden.training.labelled import read_labelled
    from postwarden.training.output import check_output

    if len(models) > 2:
        raise SettingError("--model can be given twice at most: compare each of the others with one of them in turn")
    if report and len(models) == 2:
        raise SettingError("--report draws one bundle: leave it out to compare two, or run it once for each")
    if report:
        check_output(report, [*files, *filter(None, [settings.policy])])
    folders = [None if model == _PACKAGED else Path(model) for model in models or [_PACKAGED]]
    read, refusals = partial(read_labelled, needs_labels=len(folders) == 1), Refusals()
    names = map(click.format_filename, files)
    labelled = [
        (name, read(file, columns, partial(refusals.add, file=name))) for file, name in zip(files, names, strict=True)
    ]
    if len(folders) == 2:
        _compare(settings, folders, labelled, as_json)
    else:
        _score(replace(settings, model=folders[0]), labelled, as_json, report)
    refusals.fail_if_any("scored")


def _score(settings: Settings, files: _Files, as_json: bool, report: Path | None) -> None:
    from postwarden.models.classifier import Classifier
    from postwarden.training.evaluation import judge
    from postwarden.training.outcome import classify_labelled
    from postwarden.training.output import write_whole
    from postwarden.training.report import describe

    classifier = Classifier(settings.model, settings.device, settings.policy)
    results = []
    for name, rows in files:
        with progress_bar("Scoring", None) as advance:
            advance(len(rows.texts), 0)
            outcome = classify_labelled(classifier, rows)
            result = judge(outcome)
        results.append((name, outcome, result))
        if as_json:
            click.echo(json.dumps({"file": name, "model": classifier.model, **asdict(result)}))
        else:
            click.echo("\n".join(describe(f"{name} ({classifier.model})", result)))
    if report:
        from postwarden.training.fairness import measure_fairness
        from postwarden.training.page.render import render_page

        page = render_page(classifier.model, classifier.policy.name, results, measure_fairness(classifier))
        write_whole(report, page.encode())
        log.info("Wrote %s", report)


def _compare(settings: Settings, folders: list[Path | None], files: _Files, as_json: bool) -> None:
    from postwarden.models.classifier import Classifier
    from postwarden.training.comparison import compare_bundles, side_by_side

    a, b = (Classifier(folder, settings.device, settings.policy) for folder in folders)
    for name, rows in files:
        with progress_bar("Scoring", None) as advance:
            advance(len(rows.texts), 0)
            comparison = compare_bundles(a, b, rows)
        if as_json:
            click.echo(json.dumps({"file": name, **asdict(comparison)}))
        else:
            click.echo("\n  ".join([name, *side_by_side(comparison), *_change_lines(comparison.changes)]))


def _change_lines(changes: list[Change]) -> Iterator[str]:
    from postwarden.worker.output.terminal import without_codes

    for change in changes:
        labels = ", ".join(f"{name} {answer}" for name, answer in change.labels.items())
        text = change.text[:_MOST_SHOWN] + "…" * (len(change.text) > _MOST_SHOWN)
        yield without_codes(f"  {change.id}: {change.a} -> {change.b}{f' ({labels})' if labels else ''}: {text}")
