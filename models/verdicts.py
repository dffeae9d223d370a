"""A batch's verdicts, and the shape that users see them in."""

from collections.abc import Iterator
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.ensemble import Scored
from models.policy import ALLOW, Ruling
from models.questions import QUESTIONS
from models.spans import Span
from models.tasks import OUTPUTS, TASKS, Task

Verdict = dict[str, Any]
_SCORES = Struct(f"{OUTPUTS}d")


@dataclass(frozen=True)
class Verdicts:
    model: str
    tasks: tuple[Task, ...]  # The scores and answers of the others mean nothing.
    scored: Scored
    answers: dict[str, Ints]  # For each question.
    rulings: list[Ruling]
    foreign_languages: dict[int, str]
    spans: dict[int, list[Span]]

    def as_dicts(self) -> list[Verdict]:
        return list(self)

    def __iter__(self) -> Iterator[Verdict]:
        """The caller fills in each `id`. One that is written and dropped before the next is made stays in cache."""
        scores, _, hindi_rows, empty_rows, _, foreign_rows = self.scored
        names = [
            map(list(question.answers).__getitem__, self.answers[question.name].tolist()) for question in QUESTIONS
        ]
        columns = zip(
            _SCORES.iter_unpack(shown(scores).tobytes()),
            hindi_rows.tolist(),
            (empty_rows | foreign_rows).tolist(),
            self.rulings,
            *names,
            strict=True,
        )
        untrained, spans = {task.name: None for task in TASKS if task not in self.tasks}, self.spans
        for post, (s, hindi, is_unscored, (action, reasons), aggression, offense, kind, target) in enumerate(columns):
            if is_unscored:
                language = self.foreign_languages.get(post)
                verdict = unscored("unsupported_language" if language else "empty", self.model) | {"language": language}
            else:  # Spelt out, as literals build much faster than loops over the tasks.
                verdict = {
                    "id": None,
                    "status": "ok",
                    "language": "hi" if hindi else "en",
                    "action": action,
                    "reasons": reasons,
                    "aggression": {"label": aggression, "scores": {"NAG": s[0], "CAG": s[1], "OAG": s[2]}},
                    "offense": {
                        "label": offense,
                        "type": kind,
                        "target": target,
                        "scores": {"NOT": s[3], "UNT": s[4], "IND": s[5], "GRP": s[6], "OTH": s[7]},
                    },
                    "attributes": {
                        "toxicity": s[8],
                        "severe_toxicity": s[9],
                        "insult": s[12],
                        "profanity": s[10],
                        "threat": s[11],
                        "identity_attack": s[13],
                    },
                    "model": self.model,
                }
            if untrained:
                verdict |= untrained
            if spans and post in spans:
                verdict["spans"] = spans[post]
            yield verdict


def shown(scores: Floats) -> NDArray[np.float64]:
    """Scores as a verdict has them. The policy reads these too, so that rounding never belies a threshold."""
    return scores.astype(np.float64).round(4)


def unscored(status: str, model: str) -> Verdict:
    return {
        "id": None,
        "status": status,
        "language": None,
        "action": ALLOW if status == "empty" else None,
        "reasons": (),
        "aggression": None,
        "offense": None,
        "attributes": None,
        "model": model,
    }
