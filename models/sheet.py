"""Verdicts in columns, from which they are written without a dictionary for each."""

from collections.abc import Iterable, Sequence
from functools import cache
from operator import mod
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from postwarden.models.arrays import Flags, Floats
from postwarden.models.forms import Form, Verdict, columns_shown
from postwarden.models.tasks import Task

_STEPS = 10_000  # Of a score, from 0 to 1.


class Sheet(NamedTuple):
    ids: Sequence[str | None]
    forms: list[Form]  # All of one model.
    scores: NDArray[np.float64]  # As `shown`.
    extras: dict[int, dict[str, Any]]  # By row: the fields that follow `model`.

    @property
    def tasks(self) -> tuple[Task, ...]:
        return self.forms[0].tasks if self.forms else ()

    def is_scored(self) -> Flags:
        return np.array([form.status == "ok" for form in self.forms], bool)

    def numerals(self, kind: type[str | bytes]) -> NDArray[np.object_]:
        """The scores as text, with a row for each class."""
        return _numerals(kind).take((self.scores.T * _STEPS + 0.5).astype(np.intp))

    def as_dicts(self) -> list[Verdict]:
        verdicts = list(map(Form.filled, self.forms, self.ids, self.scores.tolist(), strict=True))
        for row, fields in self.extras.items():
            verdicts[row] |= fields
        return verdicts

    def as_json(self, endings: Iterable[bytes]) -> list[bytes]:
        """Each of `endings` closes a verdict, and may add last fields to it."""
        if self.extras:
            endings = [ending for _, ending in zip(self.forms, endings, strict=False)]
            for row, fields in self.extras.items():
                endings[row] = b",%b%b" % (orjson.dumps(fields)[1:-1], endings[row])
        scores = map(self.numerals(bytes).tolist().__getitem__, columns_shown(self.tasks))
        values = zip(map(orjson.dumps, self.ids), *scores, endings, strict=False)
        return list(map(mod, [form.template for form in self.forms], values, strict=True))

    def followed_by(self, *others: Sheet) -> Sheet:
        ids, forms, extras = list(self.ids), list(self.forms), dict(self.extras)
        for other in others:
            extras |= {len(ids) + row: fields for row, fields in other.extras.items()}
            ids += other.ids
            forms += other.forms
        return Sheet(ids, forms, np.vstack([sheet.scores for sheet in (self, *others)]), extras)

    def only(self, rows: list[int]) -> Sheet:
        extras = {new: self.extras[old] for new, old in enumerate(rows) if old in self.extras}
        return Sheet([self.ids[row] for row in rows], [self.forms[row] for row in rows], self.scores[rows], extras)


def shown(scores: Floats) -> NDArray[np.float64]:
    """Scores as a verdict has them. The policy reads these too, so that rounding never belies a threshold."""
    return np.rint(scores.astype(np.float64) * _STEPS) / _STEPS


@cache
def _numerals(kind: type[str | bytes]) -> NDArray[np.object_]:
    numerals = orjson.dumps((np.arange(_STEPS + 1) / _STEPS).tolist())[1:-1]
    return np.array(numerals.split(b",") if kind is bytes else numerals.decode().split(","), object)
