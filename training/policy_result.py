"""Compare a policy's actions with a label that says whether each post is abusive."""

from dataclasses import dataclass

import numpy as np

from postwarden.training.metrics import confusion, share
from postwarden.training.outcome import Outcome, YesOrNo

_ACTIONS = ["allow", "review", "block"]


@dataclass(frozen=True)
class PolicyResult:
    blocked: int
    block_precision: float | None
    flagged: int  # Reviewed or blocked.
    flag_recall: float | None
    false_alarm_rate: float | None
    actions: list[str]
    confusion: list[list[int]]  # The harmless rows, then the abusive ones.


def judge_policy(outcome: Outcome, abuse: YesOrNo) -> PolicyResult:
    taken = np.array([action for action, _ in outcome.rulings])[abuse.known, None] == np.array(_ACTIONS)
    allowed, _, blocked = taken.T
    return PolicyResult(
        blocked=int(blocked.sum()),
        block_precision=share(abuse.positive, among=blocked),
        flagged=int((~allowed).sum()),
        flag_recall=share(~allowed, among=abuse.positive),
        false_alarm_rate=share(~allowed, among=~abuse.positive),
        actions=_ACTIONS,
        confusion=confusion(abuse.positive.astype(int), taken)[:2].astype(int).tolist(),
    )
