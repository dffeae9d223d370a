"""The command that makes a teacher's files."""

from pathlib import Path
from typing import Any

import click

from postwarden.models.errors import SettingError
from postwarden.options import with_settings
from postwarden.worker.settings import Settings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT, _AMOUNT = click.IntRange(min=1), click.FloatRange(0, 1000, min_open=True)


@click.command(
    context_settings={"show_default": True},
    epilog="\b\nExample:\n  postwarden teach posts.txt --data data --out data/mine",
)
@click.argument("texts", nargs=-1, required=True, type=_FILE)
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder for the .csv.gz files."
)
@click.option(
    "--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Learn from this folder of data sets."
)
@click.option("--source", "sources", multiple=True, help="Only this set of --data. Repeat it for more.")
@click.option("--labelled", multiple=True, type=_FILE, help="Learn from this labelled file. Repeat it for more.")
@click.option("--encoder", default="FacebookAI/xlm-roberta-large", help="A name on the Hugging Face Hub, or a folder.")
@click.option("--epochs", default=2.5, type=_AMOUNT, help="Passes over the labelled rows, in each run.")
@click.option("--batch-size", default=128, type=_COUNT, help="Rows a step.")
@click.option("--learning-rate", default=2e-5, type=_AMOUNT, help="AdamW's, at its peak.")
@click.option("--length", default=160, type=click.IntRange(min=8), help="The most tokens read of a text.")
@click.option("--runs", default=2, type=_COUNT, help="Fine-tunings to take the mean of.")
@click.option("--seed", default=1, type=click.IntRange(0, 2**32), help="The first run's; each later run adds one.")
@with_settings("device")
def teach(
    settings: Settings,
    texts: tuple[Path, ...],
    out: Path,
    data: Path | None,
    sources: tuple[str, ...],
    labelled: tuple[Path, ...],
    **method: Any,
) -> None:
    """Fine-tune an encoder on people's labels, and write its soft labels for TEXTS.

    Each of TEXTS is a teacher's .csv.gz file, a .csv or .tsv table with a text column, or a .txt file with a post on
    each line.
    """
    if not (data or labelled):
        raise click.UsageError("There is nothing to learn from: give --data, --labelled or both.")
    if sources and not data:
        raise click.UsageError("--source chooses among the sets in --data: give that too.")
    from postwarden.models.device import choose_device
    from postwarden.training.teaching.files import output_paths, read_texts
    from postwarden.training.teaching.lessons import read_lessons

    outputs = output_paths(texts, out, also_read=labelled)
    files = dict(zip(outputs, map(read_texts, texts), strict=True))
    lessons = read_lessons(data, sources, labelled, method["seed"])
    try:
        from postwarden.training.teaching import pipeline  # After the quick checks, as torch takes seconds to import.
        from postwarden.training.teaching.teacher import Method
    except ModuleNotFoundError as error:
        raise SettingError(
            f"teaching needs {error.name}: run `make setup`, or install postwarden with its teach extra"
        ) from None

    pipeline.teach(lessons, files, Method(**method, device=choose_device(settings.device)))
