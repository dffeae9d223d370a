"""What a batch adds to the metrics. It is counted and binned whole, as a call for each post would be slow."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray
from prometheus_client import Counter as Series

from postwarden.models.sheet import Sheet
from postwarden.worker.isolation import MODEL_ERROR
from postwarden.worker.metrics import (
    BATCH_RECORDS,
    DEAD_LETTERS,
    LATENCY_SECONDS,
    RECORDS,
    SCORES,
    SKIPPED_EVENTS,
    VERDICTS,
)

_LANGUAGES = ("en", "hi", None)  # Any other is `other`, so that posters can't add series.

DEAD_LETTERS.labels(MODEL_ERROR)  # Shown as 0, so that an alert on its increase sees the first.


class Tally:
    def __init__(self, sheet: Sheet, dead_letter_codes: list[str], timestamps: list[int], skipped: int = 0) -> None:
        self._skipped = skipped
        self._forms, self._codes = Counter(sheet.forms), Counter(dead_letter_codes)
        self._scores = dict(_scores(sheet))
        self._milliseconds = np.array(timestamps, np.float64)

    def count(self, stored_at: float) -> None:
        """Call once the batch is committed, so that one which is tried again counts once."""
        SKIPPED_EVENTS.inc(self._skipped)
        RECORDS.inc(len(self._milliseconds) + self._skipped)
        BATCH_RECORDS.observe(len(self._milliseconds) + self._skipped)
        # A record may have no timestamp, or one from a clock that is ahead of ours.
        LATENCY_SECONDS.observe_all(np.maximum(stored_at - self._milliseconds[self._milliseconds > 0] / 1000, 0))
        for form, count in self._forms.items():
            _series_of(form.status, form.action, form.language).inc(count)
        for code, count in self._codes.items():
            DEAD_LETTERS.labels(code).inc(count)
        for name, scores in self._scores.items():
            SCORES.labels(name).observe_all(scores)


@cache
def _series_of(status: str, action: str | None, language: str | None) -> Series:
    return VERDICTS.labels(status, action or "none", (language or "none") if language in _LANGUAGES else "other")


def _scores(sheet: Sheet) -> Iterator[tuple[str, NDArray[np.float64]]]:
    scores = sheet.scores[sheet.is_scored()]
    for task in sheet.tasks if len(scores) else ():
        if task.exclusive:
            yield task.name, (1 - scores[:, task.first_column]).round(4)
        else:
            yield from zip(task.classes, scores[:, task.columns].T, strict=True)
