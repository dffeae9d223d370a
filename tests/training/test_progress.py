import numpy as np
import pytest

from postwarden.models.errors import SettingError
from postwarden.training.progress import Progress


def test_a_step_is_repeated_only_if_its_inputs_changed_or_its_file_is_damaged(tmp_path):
    runs = []

    def step(*inputs):
        return Progress(tmp_path).step(lambda: runs.append(1) or {"run": np.array([len(runs)])}, *inputs)["run"][0]

    long = np.zeros(5000)
    assert [step("a", (long,)), step("a", (long,)), step("b", (long,))] == [1, 1, 2]
    long[2500] = 1
    assert step("a", (long,)) == 3
    for file in (tmp_path / ".progress").iterdir():
        file.write_bytes(b"")
    assert step("a", (long,)) == 4


def test_a_folder_of_other_files_is_refused_even_on_resuming(tmp_path):
    (tmp_path / ".progress").mkdir()
    (tmp_path / "README.md").touch()
    with pytest.raises(SettingError, match="already holds other files"):
        Progress(tmp_path)
