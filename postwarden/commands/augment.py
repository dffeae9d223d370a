"""The command that back-translates a file."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import Columns
from postwarden.options import Command, with_columns, with_settings
from postwarden.worker.refusals import Refusals
from postwarden.worker.settings import Settings, flag

log = logging.getLogger(__name__)


def _setting(name: str, **details: Any) -> Callable[[Command], Command]:
    return click.option(flag(name), envvar=f"POSTWARDEN_{name.upper()}", show_envvar=True, show_default=True, **details)


@click.command(epilog="\b\nExample:\n  postwarden augment labelled.csv --out translated.csv --via de,fr")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .csv file to write.")
@_setting("language", default="en", help="The posts' language.")
@_setting("via", default="de,fr,es", help="The languages to go through, comma-separated.")
@_setting(
    "translator",
    default="Helsinki-NLP/opus-mt-{source}-{target}",
    help="A name on the Hugging Face Hub, or a folder. {source} and {target} stand for the languages' codes.",
)
@_setting(
    "prompt",
    help="What the model is given: {text}, with {source}, {target}, {source_name} or {target_name}."
    "  [default: for T5, its request to translate; else the text alone]",
)
@_setting("beams", default=4, type=click.IntRange(1, 64), help="The search's width. 1 is quickest.")
@_setting("batch_size", default=16, type=click.IntRange(min=1), help="Sentences a step.")
@with_settings("device")
@with_columns()
def augment(
    settings: Settings, columns: Columns, file: Path, out: Path, language: str, via: str, **method: Any
) -> None:
    """Translate FILE's posts into other languages and back, for more wordings to train on.

    Each translation is written with its original's id and labels.
    """
    if out.suffix.lower() != ".csv":
        raise click.UsageError("--out must end in .csv.")
    refusals = Refusals()
    try:
        from postwarden.models.device import choose_device
        from postwarden.training.augmenting.files import read_originals, write_translations
        from postwarden.training.augmenting.pipeline import back_translate, load_trips
        from postwarden.training.augmenting.routes import round_trips
        from postwarden.training.output import check_output

        check_output(out, [file])
        routes = round_trips(language, via.replace(",", " ").split())
        originals = read_originals(file, columns, refusals.add)
        trips = load_trips(routes, **method, device=choose_device(settings.device))
    except ModuleNotFoundError as error:
        raise SettingError(
            f"augmenting needs {error.name}: run `make setup`, or install postwarden with its augment extra"
        ) from None

    if not (translations := back_translate(originals.texts, trips)):
        raise PostwardenError("no post came back in new words, so nothing was written: check --language and --prompt")
    write_translations(out, originals, translations)
    log.info("Wrote %d translations of %d posts to %s", len(translations), len(originals.texts), out)
    refusals.fail_if_any("translated")
