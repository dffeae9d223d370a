"""The command that scores bundles."""

import json
import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from models.files.columns import Columns
from postwarden.options import with_columns, with_settings
from worker.progress import progress_bar
from worker.refusals import Refusals
from worker.settings import Settings

log = logging.getLogger(__name__)


@click.command(epilog="\b\nExample:\n  postwarden evaluate decisions.csv --text-column body --label-column action")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each file.")
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Also draw the results in this HTML file."
)
@with_columns()
@with_settings("model", "device", "policy")
def evaluate(settings: Settings, columns: Columns, files: tuple[Path, ...], as_json: bool, report: Path | None) -> None:
    """Score a bundle and its policy on labelled files."""
    from models.classifier import Classifier
    from training.evaluation import judge
    from training.labelled import read_labelled
    from training.outcome import classify_labelled
    from training.output import check_output, write_whole
    from training.report import describe

    if report:
        check_output(report, [*files, *filter(None, [settings.policy])])
    names, refusals = list(map(click.format_filename, files)), Refusals()
    labelled = [
        read_labelled(file, columns, partial(refusals.add, file=name)) for file, name in zip(files, names, strict=True)
    ]
    classifier = Classifier(settings.model, settings.device, settings.policy)
    results = []
    for name, rows in zip(names, labelled, strict=True):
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
        from training.fairness import measure_fairness
        from training.page.render import render_page

        page = render_page(classifier.model, settings.policy, results, measure_fairness(classifier))
        write_whole(report, page.encode())
        log.info("Wrote %s", report)
    refusals.fail_if_any("scored")
