"""Keep each finished step of a training, so that a later run, or a variant with the same step, need not repeat it."""

import hashlib
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from postwarden.models.arrays import Tensors
from postwarden.models.bundle import MANIFEST
from postwarden.models.errors import SettingError
from postwarden.training.output import check_output, write_whole

FOLDER = ".progress"


class Progress:
    def __init__(self, out: Path) -> None:
        """Fails now, not after the training, and writes over nobody's files."""
        self._folder = out / FOLDER
        out.mkdir(parents=True, exist_ok=True)
        self.is_resumed = self._folder.is_dir()
        if any(path != self._folder for path in out.iterdir()):
            held = "a bundle" if (out / MANIFEST).exists() else "other files"
            raise SettingError(f"{out} already holds {held}: give --out a new or empty folder")
        check_output(out / MANIFEST, [])

    def step(self, work: Callable[[], Tensors], *inputs: object) -> Tensors:
        """`inputs` must be all that the work depends on, so that a changed recipe or data set finds no stale step."""
        path = self._folder / f"{fingerprint(version('postwarden'), *inputs)}.safetensors"
        try:
            return safetensors.load(path.read_bytes())
        except FileNotFoundError, SafetensorError:  # A power cut can leave a file empty.
            content = safetensors.save({name: np.ascontiguousarray(values) for name, values in work().items()})
        self._folder.mkdir(exist_ok=True)
        write_whole(path, content)
        return safetensors.load(content)

    @property
    def draft(self) -> Path:
        """Where to write the bundle, so that an interruption leaves none by halves."""
        return self._folder / "bundle"

    def finish(self) -> None:
        for path in self.draft.iterdir():
            path.replace(self._folder.with_name(path.name))
        shutil.rmtree(self._folder)


def fingerprint(*inputs: object) -> str:
    digest = hashlib.sha256()
    for each in inputs:
        if isinstance(each, np.ndarray):
            digest.update(repr(each.shape).encode())
            digest.update(np.ascontiguousarray(each).data)
        else:
            digest.update((fingerprint(*each) if isinstance(each, tuple) else ascii(each)).encode())
    return digest.hexdigest()
