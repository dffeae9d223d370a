"""The data sets that sets.toml lists, and what a user is told of each."""

import shlex
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from textwrap import indent

from postwarden.models.errors import SettingError

MANIFEST = Path(__file__).with_name("sets.toml")


@dataclass(frozen=True)
class PublicFile:
    path: str  # In a data folder.
    source: str
    size: int
    sha256: str

    def address(self, mirror: str | None) -> str:
        return f"{mirror.rstrip('/')}/{self.path}" if mirror else f"https://raw.githubusercontent.com/{self.source}"


@dataclass(frozen=True)
class DataSet:
    name: str
    content: str
    credit: str
    licence: str
    non_commercial: bool = False
    files: Sequence[PublicFile] = ()
    makes: Sequence[str] = ()  # With `steps`, in place of `files`.
    steps: str = ""

    def notice(self) -> str:
        size = f"{sum(file.size for file in self.files) / 1e6:.1f} MB" if self.files else "not downloadable"
        lines = [f"{self.name} ({size}): {self.content}", f"  Credit:  {self.credit}", f"  Licence: {self.licence}"]
        if self.non_commercial:
            lines.append("  NON-COMMERCIAL: CC BY-NC-SA 4.0 allows no commercial use. Check that it allows yours.")
        return "\n".join(lines)

    def is_left_to_make(self, folder: Path) -> bool:
        return not all((folder / path).is_file() for path in self.makes)

    def instructions(self, folder: Path) -> str:
        steps = Template(self.steps.strip()).substitute(data=shlex.quote(str(folder)))
        return f"{self.name} has no public copy to fetch.\n{indent(steps, '  ')}"


def choose_sets(names: Sequence[str]) -> list[DataSet]:
    """All of them, if none is named."""
    tables = tomllib.loads(MANIFEST.read_text("utf-8"))
    if unknown := set(names) - tables.keys():
        raise SettingError(f"unknown set {min(unknown)}: choose from {', '.join(tables)}")
    return [
        DataSet(name, **table | {"files": [PublicFile(**file) for file in table.get("files", ())]})
        for name, table in tables.items()
        if name in (names or tables)
    ]
