"""The command that trains a bundle."""

import logging
from pathlib import Path

import click

from models.errors import SettingError

log = logging.getLogger(__name__)


@click.command(epilog="\b\nExample:\n  postwarden train --recipe groutar --data data --out my-bundle")
@click.option("--recipe", default="default", show_default=True, help="A packaged recipe's name, or a TOML file.")
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of data sets.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder for the bundle, or that of a training to resume.",
)
@click.option("--variant", help="Train only this variant of the recipe, and write its bundle.")
@click.option(
    "--vectors",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="fastText's .bin or .vec file, for a recipe that would otherwise train its own.",
)
def train(recipe: str, data: Path, out: Path, variant: str | None, vectors: Path | None) -> None:
    """Train a bundle.

    The packaged recipes are default, risch-krestel-en, risch-krestel-hi, groutar and camsterdam.
    """
    try:
        from training.recipe_files import load_recipe

        recipes = load_recipe(recipe, variant, vectors)  # Before torch, which takes seconds to import.
        from training import pipeline

        label = pipeline.train(recipes, data, out)
    except ModuleNotFoundError as error:
        raise SettingError(
            f"training needs {error.name}: run `make setup`, or install postwarden with its train extra"
        ) from None
    log.info("Wrote %s to %s. Its README.md has the scores on dev", label, out)
