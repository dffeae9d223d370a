"""Send each batch to whichever of two devices has proved the quicker for batches of its size."""

import time
from collections import defaultdict
from collections.abc import Callable

from postwarden.models.arrays import Floats, Later, awaited
from postwarden.models.text.tokens import Tokens

_TRIALS = 3  # The best counts, as a first call sets things up.
_TOKENS_WORTH_A_GPU = 1_000_000  # Starting one takes seconds.

type Runner = Callable[[Tokens, Floats], Floats | Later]


class Quicker:
    """A GPU wins on large batches and loses on small ones, and where that turns depends on the host."""

    def __init__(
        self, cpu: Runner, start_gpu: Callable[[], Runner], clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._runners, self._start_gpu, self._clock, self._tokens_seen = [cpu], start_gpu, clock, 0
        # For each power of two in tokens, and each runner: its trials' seconds a token.
        self._costs: defaultdict[int, list[list[float]]] = defaultdict(lambda: [[], []])

    def logits(self, tokens: Tokens, features: Floats) -> Floats | Later:
        size, before = max(int(tokens.lengths.sum()), 1), self._tokens_seen
        self._tokens_seen += size
        if before < _TOKENS_WORTH_A_GPU <= self._tokens_seen:
            self._runners.append(self._start_gpu())
        if len(self._runners) == 1:
            return self._runners[0](tokens, features)
        costs = self._costs[size.bit_length()]
        if len(costs[-1]) == _TRIALS:
            return self._runners[costs.index(min(costs, key=min))](tokens, features)
        turn, start = sum(map(len, costs)) % len(costs), self._clock()
        logits = awaited(self._runners[turn](tokens, features))
        costs[turn].append((self._clock() - start) / size)
        return logits
