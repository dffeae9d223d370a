"""The command that trains a bundle, or adapts one."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from postwarden.models.errors import SettingError
from postwarden.models.files.columns import Columns
from postwarden.options import with_columns, with_settings
from postwarden.worker.refusals import Refusals
from postwarden.worker.settings import Settings, flag

if TYPE_CHECKING:
    from postwarden.training.adapting.recipe import AdaptRecipe

log = logging.getLogger(__name__)

_FOR_TRAINING = ("variant", "vectors")
_FOR_ADAPTING = ("model", "policy")


@click.command(
    epilog="\b\nExample:\n  postwarden train --recipe adapt --data decisions.csv --out our-bundle"
    "\n  postwarden train --recipe groutar --data data --out my-bundle"
)
@click.option("--recipe", default="default", show_default=True, help="A packaged recipe's name, or a TOML file.")
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="The folder of data sets. For adapt, a file of labelled posts.",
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
@with_columns()
@with_settings("model", "policy")
def train(
    settings: Settings, columns: Columns, recipe: str, data: Path, out: Path, variant: str | None, vectors: Path | None
) -> None:
    """Train a bundle, or adapt one to your own decisions.

    The packaged recipes are adapt, default, risch-krestel-en, risch-krestel-hi, groutar and camsterdam. Only adapt
    takes --model (the bundle to start from) and --policy. The column flags are for a file of your own.
    """
    try:
        from postwarden.training.recipe_files import load_adapt_recipe

        if adapting := load_adapt_recipe(recipe):
            _refuse_flags(_FOR_TRAINING, recipe)
            _adapt(adapting, data, out, columns, settings)
        else:
            _refuse_flags(_FOR_ADAPTING, recipe)
            _train(recipe, data, out, variant, vectors, columns)
    except ModuleNotFoundError as error:
        raise SettingError(
            f"training needs {error.name}: run `make setup`, or install postwarden with its train extra"
        ) from None


def _refuse_flags(names: tuple[str, ...], recipe: str) -> None:
    """Not their variables, which may be set for the other commands."""
    for name in names:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise SettingError(f"recipe {recipe} would ignore {flag(name)}: leave it out, or choose another --recipe")


def _train(recipe: str, data: Path, out: Path, variant: str | None, vectors: Path | None, columns: Columns) -> None:
    from postwarden.training.recipe_files import load_recipe

    if not data.is_dir():
        raise SettingError(f"recipe {recipe} takes a folder as --data: for a file of decisions, give --recipe adapt")
    recipes = load_recipe(recipe, variant, vectors, columns)  # Before torch, which takes seconds to import.
    from postwarden.training import pipeline

    log.info("Wrote %s to %s. Its README.md has the scores on dev", pipeline.train(recipes, data, out), out)


def _adapt(recipe: AdaptRecipe, data: Path, out: Path, columns: Columns, settings: Settings) -> None:
    from postwarden.training.labelled import read_labelled

    if data.is_dir():
        raise SettingError(f"--data {data} is a folder: to adapt, give a file of labelled posts, such as decisions.csv")
    refusals = Refusals()
    labelled = read_labelled(data, columns, partial(refusals.add, file=click.format_filename(data)))
    from postwarden.training.adapting.pipeline import adapt

    adaptation = adapt(recipe, labelled, out, settings.model, settings.policy)
    click.echo("\n".join(adaptation.findings()))
    log.info("Wrote %s to %s. Serve it with --model", adaptation.on_withheld.models[1], out)
    refusals.fail_if_any("used")
