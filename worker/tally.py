"""What a batch adds to the metrics. It is counted and binned whole, as a call for each post would be slow."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from models.tasks import AGGRESSION, ATTRIBUTES, OFFENSE
from models.verdicts import Verdict
from worker.isolation import MODEL_ERROR
from worker.metrics import BATCH_RECORDS, DEAD_LETTERS, LATENCY_SECONDS, RECORDS, SCORES, SKIPPED_EVENTS, VERDICTS

_LANGUAGES = ("en", "hi", None)  # Any other is `other`, so that posters can't add series.
_VERDICTS_A_SAMPLE = 250  # Reading every score back from a full batch would cost 2% of the rate.
_KIND, _ATTRIBUTES = itemgetter("status", "action", "language"), itemgetter(*ATTRIBUTES.classes)

DEAD_LETTERS.labels(MODEL_ERROR)  # Shown as 0, so that an alert on its increase sees the first.


class Tally:
    def __init__(
        self, verdicts: list[Verdict], dead_letter_codes: list[str], timestamps: list[int], skipped: int = 0
    ) -> None:
        self._skipped = skipped
        self._kinds, self._codes = Counter(map(_KIND, verdicts)), Counter(dead_letter_codes)
        self._one_in = max(len(verdicts) // _VERDICTS_A_SAMPLE, 1)
        self._scores = dict(_scores(verdicts[random.randrange(self._one_in) :: self._one_in]))
        self._milliseconds = np.array(timestamps, np.float64)

    def count(self, stored_at: float) -> None:
        """Call once the batch is committed, so that one which is tried again counts once."""
        SKIPPED_EVENTS.inc(self._skipped)
        RECORDS.inc(len(self._milliseconds) + self._skipped)
        BATCH_RECORDS.observe(len(self._milliseconds) + self._skipped)
        # A record may have no timestamp, or one from a clock that is ahead of ours.
        LATENCY_SECONDS.observe_all(np.maximum(stored_at - self._milliseconds[self._milliseconds > 0] / 1000, 0))
        for (status, action, language), count in self._kinds.items():
            shown = language if language in _LANGUAGES else "other"
            VERDICTS.labels(status, action or "none", shown or "none").inc(count)
        for code, count in self._codes.items():
            DEAD_LETTERS.labels(code).inc(count)
        for name, scores in self._scores.items():
            SCORES.labels(name).observe_all(scores, self._one_in)


def _scores(verdicts: list[Verdict]) -> Iterator[tuple[str, NDArray[np.float64]]]:
    for task in (AGGRESSION, OFFENSE):
        name, harmless = task.name, task.classes[0]
        scores = [answer["scores"][harmless] for verdict in verdicts if (answer := verdict[name])]
        yield name, (1 - np.array(scores, np.float64)).round(4)
    attributes = map(_ATTRIBUTES, filter(None, map(itemgetter(ATTRIBUTES.name), verdicts)))
    columns = np.fromiter(chain.from_iterable(attributes), np.float64).reshape(-1, len(ATTRIBUTES.classes)).T
    yield from zip(ATTRIBUTES.classes, columns, strict=True)
