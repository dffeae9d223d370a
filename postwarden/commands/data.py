"""The commands that fill a data folder."""

from functools import partial
from pathlib import Path

import click

from postwarden.models.errors import PostwardenError, SettingError

_say = partial(click.echo, err=True)


def _complete_name(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from postwarden.training.fetching.sets import choose_sets

    return [each.name for each in choose_sets(()) if each.name.startswith(typed)]


_with_set_names = click.argument("names", nargs=-1, metavar="[SET]...", shell_complete=_complete_name)


@click.group(epilog="\b\nExample:\n  postwarden data fetch --out data")
def data() -> None:
    """Get the public data sets that `train` reads."""


@data.command("list", epilog="\b\nExample:\n  postwarden data list trac1 olid")
@_with_set_names
def list_sets(names: tuple[str, ...]) -> None:
    """Show each set's credit, licence and addresses. Downloads nothing."""
    from postwarden.training.fetching.sets import choose_sets

    for each in choose_sets(names):
        click.echo("\n".join([each.notice(), *(f"  {file.address(None)}" for file in each.files), ""]))


@data.command(epilog="\b\nExample:\n  postwarden data fetch --out data trac1 olid")
@_with_set_names
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The data folder.")
@click.option(
    "--mirror",
    metavar="URL",
    envvar="POSTWARDEN_MIRROR",
    show_envvar=True,
    help="A web server with a copy of a data folder, in place of GitHub.",
)
def fetch(names: tuple[str, ...], out: Path, mirror: str | None) -> None:
    """Download the named sets, or all, and verify their checksums.

    The licences are shown first. Some allow no commercial use: `postwarden data list` shows them without downloading.
    """
    from postwarden.training.fetching import download
    from postwarden.training.fetching.sets import choose_sets

    sets = choose_sets(names)
    if mirror:
        download.check_mirror(mirror)
    out.mkdir(parents=True, exist_ok=True)
    _say("\n".join(each.notice() for each in sets) + "\n")
    files, failures = [file for each in sets for file in each.files], 0
    for file in files:
        try:
            _say(f"{'fetched' if download.fetch(file, out, mirror) else 'in place':9}{file.path}")
        except download.FileError as error:
            _say(f"{'FAILED':9}{error}")
            failures += 1
    left = [each for each in sets if each.is_left_to_make(out)]
    for each in left:
        _say(f"\n{each.instructions(out)}")
    if failures:
        raise PostwardenError(f"{failures} of {len(files)} files failed: see each one's line above, and run this again")
    if names and left:
        raise PostwardenError(f"{', '.join(each.name for each in left)} can't be fetched: follow the steps above")


@data.command(epilog="\b\nExample:\n  postwarden data texts --data data --out data/texts")
@click.option(
    "--data",
    "folder",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The data folder.",
)
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder for the .csv files."
)
def texts(folder: Path, out: Path) -> None:
    """Gather the sets' texts, less dev and test, for `postwarden teach` to label."""
    from postwarden.training.augmenting.table import write_table
    from postwarden.training.fetching.texts import NAMES, gather_texts
    from postwarden.training.teaching.files import Text

    paths = [out / name for name in NAMES]
    if taken := [path for path in paths if path.exists()]:
        raise SettingError(f"{taken[0]} exists: move it away, or choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    for path, rows in zip(paths, gather_texts(folder), strict=True):
        write_table(path, Text._fields, rows)
        _say(f"Wrote {len(rows):,} texts to {path}")
