"""Score on a GPU until it fails, and from then on with the CPU."""

import gc
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from postwarden.models.arrays import Floats, Later, awaited
from postwarden.models.gru.race import Runner
from postwarden.models.text.tokens import Tokens

log = logging.getLogger(__name__)


class CpuFallback:
    """Any exception counts as the GPU's failure, as torch has no one type for those.

    Most are a RuntimeError, but starting CUDA can raise an AssertionError or a DeferredCudaCallError, and importing
    torch an OSError. A fault that is not the GPU's is raised again by the CPU.
    """

    def __init__(self, start_gpu: Callable[[], Runner | None], start_cpu: Callable[[], Runner]) -> None:
        """`start_gpu` returns None if there is no GPU. `start_cpu` is called only once the CPU is needed."""
        self._start_cpu = start_cpu
        self._gpu: Runner | None = None
        self._cpu: Runner | None = None
        self._launched: Floats | Later | None = None  # Kept here alone, so that giving up the GPU frees all of it.
        try:
            self._gpu, failure = start_gpu(), None
        except Exception as error:
            failure = type(error).__name__
        if not self._gpu:
            self._move_to_cpu(failure)

    def __call__(self, tokens: Tokens, features: Floats) -> Floats | Later:
        """Launch a batch. Its result must be collected before the next one is launched."""
        if self._gpu:
            try:
                self._launched = self._gpu(tokens, features)
                return lambda: self._collect(tokens, features)
            except Exception as error:
                failure = type(error).__name__
            self._move_to_cpu(failure)
        self._cpu = self._cpu or self._start_cpu()
        return self._cpu(tokens, features)

    def _collect(self, tokens: Tokens, features: Floats) -> Floats:
        assert self._launched is not None
        try:
            if np.isfinite(values := awaited(self._launched)).all():
                return values
            failure = "output that is not a number"  # Half precision can overflow where the CPU's doesn't.
        except Exception as error:
            failure = type(error).__name__
        self._move_to_cpu(failure)
        return awaited(self(tokens, features))

    def _move_to_cpu(self, failure: str | None) -> None:
        """Call this outside any `except` block, whose traceback would keep the GPU's tensors alive."""
        self._gpu = self._launched = None
        if failure and (torch := sys.modules.get("torch")):
            gc.collect()
            with suppress(Exception):  # After some faults, every CUDA call raises.
                torch.cuda.empty_cache()
        self._cpu = self._start_cpu()
        if failure:  # An error's message is left out, as it could quote a post.
            log.warning("The GPU can't be used (%s), so the CPU does all the work", failure)
