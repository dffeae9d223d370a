"""Families of processors that can share machine code, so that kernels can be compiled on one and run on another."""

import platform
import sys
from pathlib import Path
from typing import NamedTuple

from llvmlite import binding

PRECOMPILED = Path(sys.prefix, "share/postwarden/kernels")


class CpuLevel(NamedTuple):
    name: str
    llvm_cpu: str
    required: tuple[str, ...] = ()
    tuning: tuple[str, ...] = ()

    @property
    def llvm_features(self) -> str:
        return ",".join([*(f"+{feature}" for feature in self.required), *self.tuning])

    @property
    def folder(self) -> Path:
        return PRECOMPILED / self.name

    def runs_here(self) -> bool:
        features = binding.get_host_cpu_features() if self.required else {}
        return all(features.get(feature) for feature in self.required)


_V2 = ("cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3")
_V3 = (*_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")
_V4 = (*_V3, "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl")
_FULL_WIDTH = ("-prefer-256-bit",)  # Otherwise LLVM vectorises loops with half of each register.
_X86 = (
    CpuLevel("x86-64-v4-vnni", "x86-64-v4", (*_V4, "avx512vnni"), _FULL_WIDTH),
    CpuLevel("x86-64-v4", "x86-64-v4", _V4),
    CpuLevel("x86-64-v3", "x86-64-v3", _V3),
    CpuLevel("x86-64-v2", "x86-64-v2", _V2),  # numpy's wheels need as much.
)
LEVELS = _X86 if platform.machine() == "x86_64" else (CpuLevel("generic", "generic"),)  # The fastest first.
