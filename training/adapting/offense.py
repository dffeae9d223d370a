"""Quieten the policy's rule on offence, where the community keeps posts that are offensive.

Whether a post is offensive stays true whatever a community does with it. So, unless the rows label offence, only the
score's odds are divided by one number, and the answer's weight is multiplied by it: no label and no ranking changes.
"""

import math
from dataclasses import replace

import numpy as np

from models.bundle import Bundle
from models.ensemble import Scored
from models.policy import ALLOW, Policy
from models.stacker import Blend
from models.tasks import COLUMN, OFFENSE
from models.verdicts import shown
from training.metrics import Flags

_DIVISORS = [2 ** (step / 2) for step in range(19)]
_AS_GOOD = 0.005  # Of F1. The rule catches abuse that the rows don't show, so it is quietened no more than need be.


def best_divisor(scored: Scored, removed: Flags, policy: Policy) -> float:
    """For the F1 of the actions."""

    def f1(divisor: float) -> float:
        scores = scored.scores.copy()
        scores[:, COLUMN["NOT"]] *= divisor
        scores[:, OFFENSE.columns] /= scores[:, OFFENSE.columns].sum(axis=1, keepdims=True)
        rulings = policy.rule_on(shown(scores), shown(scores), scored.hindi)
        flagged = np.array([action != ALLOW for action, _ in rulings])
        return float(2 * (flagged & removed).sum() / max(flagged.sum() + removed.sum(), 1))

    f1s = list(map(f1, _DIVISORS))
    return next(divisor for divisor, each in zip(_DIVISORS, f1s, strict=True) if each >= max(f1s) - _AS_GOOD)


def with_offense_divided(bundle: Bundle, divisor: float) -> Bundle:
    calibration, (harmless, offensive) = bundle.stacker.calibration, bundle.answer_weights["offense"]
    bias = calibration.bias.copy()
    bias[COLUMN["NOT"]] += math.log(divisor)
    stacker = replace(bundle.stacker, calibration=Blend(calibration.weights, bias))
    weights = bundle.answer_weights | {"offense": [harmless, round(offensive * divisor, 3)]}
    return replace(bundle, stacker=stacker, answer_weights=weights)
