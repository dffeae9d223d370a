"""Commands that train and score bundles."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

import click

from models.errors import SettingError
from postwarden.options import with_settings
from worker.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--recipe", default="default", show_default=True, help="A packaged recipe's name, or a TOML file.")
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of data sets.",
)
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder for the bundle."
)
def train(recipe: str, data: Path, out: Path) -> None:
    """Train a bundle."""
    try:
        from training.recipe import load_recipe

        chosen = load_recipe(recipe)  # Before torch, which takes seconds to import.
        from training import pipeline
    except ModuleNotFoundError as error:
        raise SettingError(
            f"training needs {error.name}: run `make setup`, or install postwarden with its train extra"
        ) from None

    label = pipeline.train(chosen, data, out)
    log.info("Wrote %s to %s. Its README.md has the scores on dev", label, out)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each file.")
@with_settings("model", "device")
def evaluate(settings: Settings, files: tuple[Path, ...], as_json: bool) -> None:
    """Score a bundle on labelled files: F1, AUC and confusion matrices."""
    from models.classifier import Classifier
    from training import evaluation
    from training.labelled import read_labelled
    from training.report import describe

    labelled = [read_labelled(file) for file in files]
    classifier = Classifier(settings.model, settings.device)
    for file, rows in zip(files, labelled, strict=True):
        result = evaluation.evaluate(classifier, rows)
        if as_json:
            click.echo(json.dumps({"file": str(file), "model": classifier.model, **asdict(result)}))
        else:
            click.echo("\n".join(describe(f"{file} ({classifier.model})", result)))
