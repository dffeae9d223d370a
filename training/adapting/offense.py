"""Relax the packaged policy's rule on offence, where the community keeps posts that are offensive.

Whether a post is offensive stays true whatever a community does with it, so the threshold moves and not the score.
"""

import numpy as np

from postwarden.models.ensemble import Scored
from postwarden.models.policy import ALLOW, Policy
from postwarden.models.rules import packaged_rules, relax_offense
from postwarden.models.sheet import shown
from postwarden.training.metrics import Flags

_LENIENCIES = [round(2 ** (step / 2), 2) for step in range(19)]
_AS_GOOD = 0.005  # Of F1. The rule catches abuse that the rows don't show, so it is relaxed no more than need be.


def best_leniency(scored: Scored, removed: Flags) -> float:
    """For the F1 of the actions."""

    def f1(leniency: float) -> float:
        policy = Policy(relax_offense(packaged_rules(), leniency), "on trial")
        rulings = policy.rule_on(shown(scored.scores), shown(scored.text_scores), scored.hindi)
        flagged = np.array([action != ALLOW for action, _ in rulings])
        return float(2 * (flagged & removed).sum() / max(flagged.sum() + removed.sum(), 1))

    f1s = list(map(f1, _LENIENCIES))
    return next(leniency for leniency, each in zip(_LENIENCIES, f1s, strict=True) if each >= max(f1s) - _AS_GOOD)
