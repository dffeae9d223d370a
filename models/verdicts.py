"""What the classifier makes of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from postwarden.models.arrays import Ints
from postwarden.models.ensemble import Scored
from postwarden.models.forms import Form, Verdict
from postwarden.models.policy import ALLOW, Ruling
from postwarden.models.questions import QUESTIONS
from postwarden.models.sheet import Sheet, shown
from postwarden.models.spans import Span
from postwarden.models.tasks import Task

_CHOICES = (("en", "hi"), *(tuple(question.answers) for question in QUESTIONS))
_COMBINATIONS, _SHAPE = list(product(*_CHOICES)), tuple(map(len, _CHOICES))
_MOST_FORMS = 4096


class Forms:
    """One model's, each made once."""

    def __init__(self, model: str, tasks: tuple[Task, ...]) -> None:
        @lru_cache(_MOST_FORMS)
        def scored(ruling: Ruling, combination: int) -> Form:
            language, *answers = _COMBINATIONS[combination]
            return Form(model, tasks, "ok", language, *ruling, tuple(answers))

        @lru_cache(_MOST_FORMS)
        def unscored(status: str, language: str | None = None, ruling: Ruling = (None, ())) -> Form:
            return Form(model, tasks, status, language, *((ALLOW, ()) if status == "empty" else ruling))

        self.tasks, self.scored, self.unscored = tasks, scored, unscored


@dataclass(frozen=True)
class Verdicts:
    forms: Forms
    scored: Scored
    answers: dict[str, Ints]  # For each question.
    rulings: list[Ruling]
    foreign_languages: dict[int, str]
    spans: dict[int, list[Span]]

    def as_dicts(self) -> list[Verdict]:
        return self.as_sheet([None] * len(self.rulings)).as_dicts()

    def as_sheet(self, ids: Sequence[str | None]) -> Sheet:
        combinations = np.ravel_multi_index((self.scored.hindi, *self.answers.values()), _SHAPE)
        forms = list(map(self.forms.scored, self.rulings, combinations.tolist(), strict=True))
        for post in self.scored.empty.nonzero()[0].tolist():
            forms[post] = self.forms.unscored("empty")
        for post, language in self.foreign_languages.items():
            forms[post] = self.forms.unscored("unsupported_language", language, self.rulings[post])
        extras = {post: {"spans": spans} for post, spans in self.spans.items()}
        return Sheet(ids, forms, shown(self.scored.scores), extras)
