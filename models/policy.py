"""Turn scores into an action, and name the rules that fired."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Flags, Ints
from models.errors import SettingError
from models.jit import kernel
from models.tasks import AGGRESSION, ATTRIBUTES, COLUMN, OFFENSE, TASKS, Task
from models.terms import fault_of

PACKAGED, _FOR_AGGRESSION = (Path(__file__).with_name(name) for name in ("policy.toml", "policy-aggression.toml"))
ALLOW, DENIED_TERM = "allow", "denied_term"
_ACTIONS = ("block", "review")  # The stronger first.
_LANGUAGES = ("en", "hi")
# The gravest first, as `reasons` lists them.
_ATTRIBUTES = ("threat", "identity_attack", "severe_toxicity", "insult", "toxicity", "profanity")
SIGNALS = (*_ATTRIBUTES, "offense", "overt_aggression")
_SIGNAL_COLUMNS = np.array([COLUMN[name] for name in (*_ATTRIBUTES, "NOT", "OAG")])
_OFFENSE = SIGNALS.index("offense")
_TASK_OF = dict.fromkeys(_ATTRIBUTES, ATTRIBUTES) | {"offense": OFFENSE, "overt_aggression": AGGRESSION}

type Ruling = tuple[str | None, tuple[str, ...]]  # An action and its reasons.
DENIED: Ruling = (_ACTIONS[0], (DENIED_TERM,))


class Policy:
    def __init__(self, path: Path | None = None, tasks: Sequence[Task] = TASKS, offense_leniency: float = 1) -> None:
        """The last two are the bundle's, and suit the packaged rules to it. A user's own are taken as written."""
        packaged = _FOR_AGGRESSION if list(tasks) == [AGGRESSION] else PACKAGED
        path = path or packaged
        self._path, self._thresholds = path, np.full((len(_LANGUAGES), len(_ACTIONS), len(SIGNALS)), np.inf)
        self.allowed_terms: list[str] = []
        self.denied_terms: list[str] = []
        sections = _read(path)
        for name, section in sections.items():
            if name not in (*_ACTIONS, "terms") or not isinstance(section, dict):
                raise SettingError(f"policy {path}: {name} is not a section; use [block], [review] and [terms]")
        self._take_terms(sections.pop("terms", {}))
        # A file of terms alone must not switch the model off.
        for action, rules in (sections or (_read(packaged) if self.allowed_terms or self.denied_terms else {})).items():
            self._take_rules(action, rules)
        is_packaged, offense = path == packaged or not sections, self._thresholds[..., _OFFENSE]
        if is_packaged and offense_leniency != 1:
            cuts = offense[np.isfinite(offense)]
            offense[np.isfinite(offense)] = cuts * offense_leniency / (cuts * offense_leniency + 1 - cuts)
        for column, signal in enumerate(SIGNALS):
            if _TASK_OF[signal] not in tasks:
                if not is_packaged and np.isfinite(self._thresholds[..., column]).any():
                    raise SettingError(f"policy {path}: the bundle has no score for {signal}; take that rule out")
                self._thresholds[..., column] = np.inf
        if np.isinf(self._thresholds).all() and not self.denied_terms:
            raise SettingError(
                f"policy {path} has no rules, and would allow everything: add a [block] or [review] rule"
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
                    raise SettingError(f"policy {self._path}: unknown rule {name}; use {', '.join(SIGNALS)}")
                if type(threshold) not in (int, float) or not 0 <= threshold <= 1:
                    raise SettingError(f"policy {self._path}: {name} must be a number from 0 to 1")
                self._thresholds[row, _ACTIONS.index(action), SIGNALS.index(signal)] = threshold

    def _take_terms(self, lists: dict[str, Any]) -> None:
        for name, terms in lists.items():
            if name not in ("allowed", "denied"):
                raise SettingError(f"policy {self._path}: unknown list terms.{name}; use allowed and denied")
            if type(terms) is not list or not all(type(term) is str for term in terms):
                raise SettingError(f'policy {self._path}: terms.{name} must be a list, such as ["one", "two words"]')
            for number, term in enumerate(terms, start=1):
                if fault := fault_of(term):
                    raise SettingError(f"policy {self._path}: term {number} of terms.{name} {fault}; take it out")
        self.allowed_terms, self.denied_terms = lists.get("allowed", []), lists.get("denied", [])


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


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingError(f"can't read policy {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingError(f"policy {path} is not TOML in UTF-8: {error}") from None
