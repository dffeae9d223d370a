"""Turn scores into an action, and name the rules that fired."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.errors import SettingError
from models.tasks import ATTRIBUTES, COLUMN

PACKAGED = Path(__file__).with_name("policy.toml")
ALLOW = "allow"
_ACTIONS = ("block", "review")  # The stronger first.
_SIGNALS = (*ATTRIBUTES.classes, "offense", "overt_aggression")

Ruling = tuple[str, tuple[str, ...]]  # An action and its reasons.


class Policy:
    def __init__(self, path: Path) -> None:
        self._thresholds = np.full((len(_ACTIONS), len(_SIGNALS)), np.inf)
        for action, rules in _read(path).items():
            if action not in _ACTIONS or not isinstance(rules, dict):
                raise SettingError(f"policy {path}: {action} is not a section; use [block] and [review]")
            for signal, threshold in rules.items():
                if signal not in _SIGNALS:
                    raise SettingError(f"policy {path}: unknown rule {action}.{signal}; use {', '.join(_SIGNALS)}")
                if type(threshold) not in (int, float) or not 0 <= threshold <= 1:
                    raise SettingError(f"policy {path}: {action}.{signal} must be a number from 0 to 1")
                self._thresholds[_ACTIONS.index(action), _SIGNALS.index(signal)] = threshold
        if np.isinf(self._thresholds).all():
            raise SettingError(
                f"policy {path} has no rules, and would allow everything: add a [block] or [review] rule"
            )

    def rule_on(self, scores: NDArray[np.float64], text_scores: NDArray[np.float64]) -> list[Ruling]:
        """Anyone can move a hashtag's vector, so it may send a post to review but never block or excuse one."""
        from_text = _signals(text_scores)
        block_then_review = np.hstack([from_text, np.maximum(from_text, _signals(scores))])
        fired = block_then_review >= self._thresholds.ravel()
        return list(map(_ruling, (fired @ (1 << np.arange(self._thresholds.size))).tolist()))


def _signals(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    offense = np.round(1 - scores[:, COLUMN["NOT"]], 12)  # So that 1 - 0.9 is 0.1.
    return np.column_stack([scores[:, ATTRIBUTES.columns], offense, scores[:, COLUMN["OAG"]]])


@cache
def _ruling(fired: int) -> Ruling:
    """`fired` has a bit for each action and signal."""
    for action in _ACTIONS:
        if reasons := tuple(signal for bit, signal in enumerate(_SIGNALS) if fired >> bit & 1):
            return action, reasons
        fired >>= len(_SIGNALS)
    return ALLOW, ()


def _read(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingError(f"can't read policy {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingError(f"policy {path} is not TOML in UTF-8: {error}") from None
