"""Send each batch to whichever of two devices has proved the quicker for batches of its size."""

import time
from collections import defaultdict
from collections.abc import Callable

from models.arrays import Floats, Later, awaited
from models.text.tokens import Tokens

_TRIALS = 3  # The best counts, as a first call sets things up.

Runner = Callable[[Tokens, Floats], Floats | Later]


class Quicker:
    """A GPU wins on large batches and loses on small ones, and where that turns depends on the host."""

    def __init__(self, *runners: Runner, clock: Callable[[], float] = time.perf_counter) -> None:
        self._runners, self._clock = runners, clock
        # For each power of two in tokens, and each runner: its trials' seconds a token.
        self._costs: defaultdict[int, list[list[float]]] = defaultdict(lambda: [[] for _ in runners])

    def logits(self, tokens: Tokens, features: Floats) -> Floats | Later:
        size = max(int(tokens.lengths.sum()), 1)
        costs = self._costs[size.bit_length()]
        if len(costs[-1]) == _TRIALS:
            return self._runners[costs.index(min(costs, key=min))](tokens, features)
        turn, start = sum(map(len, costs)) % len(costs), self._clock()
        logits = awaited(self._runners[turn](tokens, features))
        costs[turn].append((self._clock() - start) / size)
        return logits
