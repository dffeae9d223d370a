"""The command that trains a bundle."""

import logging
from pathlib import Path

import click

from models.errors import SettingError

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
