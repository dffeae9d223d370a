"""Write a result file whole or not at all, and never over an input."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from postwarden.models.errors import SettingError


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Call it before the work, so that none is lost to a wrong path."""
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise SettingError(f"{path} is an input, and would be written over: choose another output")
    if path.exists() and not path.is_file():
        raise SettingError(f"{path} is not a regular file: choose another output")
    folder = path.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise SettingError(f"can't write {path}: choose a folder that exists and is writable")


def write_whole(path: Path, content: bytes) -> None:
    target = path.resolve()  # Through a link, not over it.
    with TemporaryDirectory(dir=target.parent, prefix=".postwarden-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(content)
        draft.replace(target)
