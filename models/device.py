"""Settle the `device` setting, without importing torch on a machine that has no GPU."""

import ctypes
import re
from importlib.util import find_spec

from postwarden.models.errors import SettingError

CPU, AUTO = "cpu", "auto"


def choose_device(setting: str) -> str:
    """For work that stays on one device."""
    return device if (device := usable_device(setting)) != AUTO else "cuda" if _gpu_count() else CPU


def usable_device(setting: str) -> str:
    """AUTO stays so where there may be a GPU. Making sure would take seconds, which a short job never earns back."""
    if setting == CPU:
        return CPU
    if setting == AUTO:
        return AUTO if _has_driver() and find_spec("torch") else CPU
    if not (match := re.fullmatch(r"cuda(?::(0|[1-9][0-9]?))?", setting)):
        raise SettingError(f"unknown device {setting!r}: use auto, cpu, cuda or cuda:N")
    if not find_spec("torch"):
        raise SettingError(
            f"--device {setting} needs torch: install postwarden with its gpu extra, or use --device cpu"
        )
    if int(match[1] or 0) >= (count := _gpu_count()):
        raise SettingError(
            f"--device {setting} was asked for, but torch finds {count} GPUs: check the driver, or use --device cpu"
        )
    return setting


def _has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _gpu_count() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0
