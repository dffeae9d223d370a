"""Turn scores into an action, and name the rules that fired."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Flags, Ints
from postwarden.models.errors import SettingError
from postwarden.models.jit import kernel
from postwarden.models.rules import TASK_OF_RULE, Rules, packaged_rules, read_rules
from postwarden.models.tasks import COLUMN, TASKS, Task
from postwarden.models.terms import fault_of

log = logging.getLogger(__name__)

ALLOW, DENIED_TERM = "allow", "denied_term"
_ACTIONS = ("block", "review")  # The stronger first.
_LANGUAGES = ("en", "hi")
# The gravest first, as `reasons` lists them.
_ATTRIBUTES = ("threat", "identity_attack", "severe_toxicity", "insult", "toxicity", "profanity")
SIGNALS = (*_ATTRIBUTES, "offense", "overt_aggression")
_SIGNAL_COLUMNS = np.array([COLUMN[name] for name in (*_ATTRIBUTES, "NOT", "OAG")])
_OFFENSE = SIGNALS.index("offense")

type Ruling = tuple[str | None, tuple[str, ...]]  # An action and its reasons.
DENIED: Ruling = (_ACTIONS[0], (DENIED_TERM,))


class Policy:
    def __init__(self, rules: Rules, name: str, tasks: Sequence[Task] = TASKS) -> None:
        """`name` says where the rules came from, and `tasks` are those that the bundle scores."""
        self.name, self._thresholds = name, np.full((len(_LANGUAGES), len(_ACTIONS), len(SIGNALS)), np.inf)
        for section, content in rules.items():
            if section not in (*_ACTIONS, "terms") or not isinstance(content, dict):
                raise SettingError(f"policy {name}: {section} is not a section; use [block], [review] and [terms]")
        self._take_terms(rules.get("terms", {}))
        for action in _ACTIONS:
            self._take_rules(action, dict(rules.get(action, {})))
        for column, signal in enumerate(SIGNALS):
            if TASK_OF_RULE[signal] not in tasks and np.isfinite(self._thresholds[..., column]).any():
                raise SettingError(f"policy {name}: the bundle has no score for {signal}; take that rule out")
        if np.isinf(self._thresholds).all() and not self.denied_terms:
            raise SettingError(
                f"policy {name} has no rules, and would allow everything: add a [block] or [review] rule"
            )

    def rule_on(
        self,
        scores: NDArray[np.float64],
        text_scores: NDArray[np.float64],
        hindi: Flags,
    ) -> list[Ruling]:
        """Anyone can move a hashtag's vector, so it may send a post to review but never block or excuse one."""
        return list(map(_ruling, _fired(signals(scores), signals(text_scores), hindi, self._thresholds).tolist()))

    def _take_rules(self, action: str, rules: dict[str, Any]) -> None:
        """One language's own section, such as [review.hi], changes only the rules that it names."""
        own = {language: rules.pop(language) for language in _LANGUAGES if isinstance(rules.get(language), dict)}
        for row, language in enumerate(_LANGUAGES):
            for signal, threshold in (rules | own.get(language, {})).items():
                name = f"{action}.{language}.{signal}" if signal in own.get(language, ()) else f"{action}.{signal}"
                if signal not in SIGNALS:
                    raise SettingError(f"policy {self.name}: unknown rule {name}; use {', '.join(SIGNALS)}")
                if type(threshold) not in (int, float) or not 0 <= threshold <= 1:
                    raise SettingError(f"policy {self.name}: {name} must be a number from 0 to 1")
                self._thresholds[row, _ACTIONS.index(action), SIGNALS.index(signal)] = threshold

    def _take_terms(self, lists: dict[str, Any]) -> None:
        for name, terms in lists.items():
            if name not in ("allowed", "denied"):
                raise SettingError(f"policy {self.name}: unknown list terms.{name}; use allowed and denied")
            if type(terms) is not list or not all(type(term) is str for term in terms):
                raise SettingError(f'policy {self.name}: terms.{name} must be a list, such as ["one", "two words"]')
            for number, term in enumerate(terms, start=1):
                if fault := fault_of(term):
                    raise SettingError(f"policy {self.name}: term {number} of terms.{name} {fault}; take it out")
        self.allowed_terms: list[str] = lists.get("allowed", [])
        self.denied_terms: list[str] = lists.get("denied", [])


def policy_in_force(path: Path | None, bundles_own: Rules | None = None, tasks: Sequence[Task] = TASKS) -> Policy:
    """Return the user's policy as it is written, else the bundle's own, else the packaged one."""
    default = bundles_own or packaged_rules(tasks)
    if path is None:
        return Policy(default, "of the bundle" if bundles_own else "of the package", tasks)
    rules = read_rules(path)
    if rules.keys() == {"terms"} and isinstance(rules["terms"], dict) and any(rules["terms"].values()):
        rules = default | rules  # A file of terms alone must not switch the model off.
    elif bundles_own and any(rules.get(action) != bundles_own.get(action) for action in _ACTIONS):
        _warn_once(path)
    return Policy(rules, str(path), tasks)


@cache
def _warn_once(path: Path) -> None:
    log.warning("Policy %s replaces the one that was fitted with the bundle, whose thresholds may differ", path)


def strongest(rulings: Sequence[Ruling]) -> Ruling | None:
    """Return the strongest action with all the reasons given for it, or None if no ruling flags the post."""
    for action in _ACTIONS:
        if found := {reason for taken, reasons in rulings if taken == action for reason in reasons}:
            return action, tuple(reason for reason in (DENIED_TERM, *SIGNALS) if reason in found)
    return None


def signals(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column for each of SIGNALS."""
    found = scores.take(_SIGNAL_COLUMNS, axis=1)
    found[:, _OFFENSE] = (1 - found[:, _OFFENSE]).round(12)  # So that 1 - 0.9 is 0.1.
    return found


@kernel
def _fired(
    signals: NDArray[np.float64], from_text: NDArray[np.float64], hindi: Flags, thresholds: NDArray[np.float64]
) -> Ints:
    """For each post: a bit for each action and signal."""
    fired, count = np.zeros(len(signals), np.int32), signals.shape[1]
    for post in range(len(signals)):
        to_block, to_review = thresholds[int(hindi[post]), 0], thresholds[int(hindi[post]), 1]
        for signal in range(count):
            fired[post] |= (from_text[post, signal] >= to_block[signal]) << signal
            fired[post] |= (max(from_text[post, signal], signals[post, signal]) >= to_review[signal]) << count + signal
    return fired


@cache
def _ruling(fired: int) -> Ruling:
    for action in _ACTIONS:
        if reasons := tuple(signal for bit, signal in enumerate(SIGNALS) if fired >> bit & 1):
            return action, reasons
        fired >>= len(SIGNALS)
    return ALLOW, ()
