"""The shape that users see a verdict in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import orjson

from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import OUTPUTS, TASKS, Task

type Verdict = dict[str, Any]
_GAP = orjson.Fragment(b"\0")  # JSON has no NUL of its own.


@dataclass(frozen=True, eq=False)
class Form:
    """A verdict up to `model`, less its id and its scores. Few are in use, and many posts share each."""

    model: str
    tasks: tuple[Task, ...]  # That the model was trained on.
    status: str
    language: str | None = None
    action: str | None = None
    reasons: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # To each of QUESTIONS, if it has scores.

    def filled(self, post_id: Any, scores: Sequence[Any]) -> Verdict:
        verdict: Verdict = {
            "id": post_id,
            "status": self.status,
            "language": self.language,
            "action": self.action,
            "reasons": self.reasons,
            "aggression": None,
            "offense": None,
            "attributes": None,
            "model": self.model,
        }
        if self.answers:  # Spelt out, as literals build much faster than loops over the tasks.
            s, (aggression, offense, kind, target) = scores, self.answers
            verdict["aggression"] = {"label": aggression, "scores": {"NAG": s[0], "CAG": s[1], "OAG": s[2]}}
            verdict["offense"] = {
                "label": offense,
                "type": kind,
                "target": target,
                "scores": {"NOT": s[3], "UNT": s[4], "IND": s[5], "GRP": s[6], "OTH": s[7]},
            }
            verdict["attributes"] = {
                "toxicity": s[8],
                "severe_toxicity": s[9],
                "insult": s[12],
                "profanity": s[10],
                "threat": s[11],
                "identity_attack": s[13],
            }
            if len(self.tasks) < len(TASKS):
                verdict |= {task.name: None for task in TASKS if task not in self.tasks}
        return verdict

    @cached_property
    def template(self) -> bytes:
        """Its JSON, for `%` to fill with the id, the scores of `columns_shown`, and what comes after `model`."""
        with_gaps = orjson.dumps(self.filled(_GAP, [_GAP] * OUTPUTS)).replace(b"%", b"%%").replace(b"\0", b"%b")
        unused_scores = b"" if self.answers else b"%.0b" * len(columns_shown(self.tasks))  # Cut to nothing.
        return with_gaps.removesuffix(b"}") + unused_scores + b"%b"


@cache
def columns_shown(tasks: tuple[Task, ...]) -> list[int]:
    """In the order that a verdict has them, read from one whose scores are their own columns' numbers."""
    numbered = Form("", tasks, "", answers=("",) * len(QUESTIONS)).filled(None, range(OUTPUTS))
    return list(map(int, re.findall(rb"\d+", orjson.dumps(numbered))))
