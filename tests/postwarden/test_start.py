import json
import os
import shutil
import subprocess
import sys

import pytest

from postwarden.models.jit import _CACHE
from tests.helpers import postwarden

SCRIPT = """
import sys
from postwarden.models.classifier import Classifier
Classifier(device="cpu").classify(["#warm up", "Gracias por la ayuda, mis queridos amigos", "so it goes. " * 60])
print(sorted({"scipy.linalg", "torch", "requests", "numba.np.arraymath"} & sys.modules.keys()))
"""


def test_a_start_after_the_first_loads_no_heavy_module():
    """A kernel that calls an array's `sum`, say, makes numba import its array library, and that imports scipy."""
    runs = [subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True) for _ in range(2)]
    assert runs[1].stdout == b"[]\n", runs[1].stderr.decode()


def test_compiling_is_announced_once_and_a_warm_start_is_silent(tmp_path):
    shutil.copytree(
        _CACHE,
        tmp_path / _CACHE.name,
        ignore=shutil.ignore_patterns("postwarden.models.questions", "postwarden.models.stacker"),
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (postwarden("classify", "--text", "hello", env=environment) for _ in range(2))
    assert json.loads(cold.stderr)["message"].startswith("Compiling kernels")
    assert (warm.stderr, warm.stdout) == (b"", cold.stdout)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_kernel_cache_is_made_again(tmp_path, suffix):
    script = "from postwarden.models.text.lexicon import empty_lexicon; print(empty_lexicon().slots)"

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment).stdout

    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(b"")
    assert run() == b"[0 0 0 0]\n"
    assert file.stat().st_size
