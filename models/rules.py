"""A policy file's content, before it is checked: read from a file, or made from the packaged one."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from postwarden.models.errors import SettingError
from postwarden.models.tasks import AGGRESSION, ATTRIBUTES, OFFENSE, TASKS, Task

PACKAGED, _FOR_AGGRESSION = (Path(__file__).with_name(name) for name in ("policy.toml", "policy-aggression.toml"))
TASK_OF_RULE = dict.fromkeys(ATTRIBUTES.classes, ATTRIBUTES) | {"offense": OFFENSE, "overt_aggression": AGGRESSION}

type Rules = dict[str, Any]  # Thresholds by name, in nested sections such as review.hi.


def read_rules(path: Path) -> Rules:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingError(f"can't read policy {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingError(f"policy {path} is not TOML in UTF-8: {error}") from None


def packaged_rules(tasks: Sequence[Task] = TASKS) -> Rules:
    """Return the packaged rules on the scores of these tasks."""

    def scored(rules: Rules) -> Rules:
        return {
            name: scored(rule) if isinstance(rule, dict) else rule
            for name, rule in rules.items()
            if isinstance(rule, dict) or TASK_OF_RULE[name] in tasks
        }

    return scored(read_rules(_FOR_AGGRESSION if list(tasks) == [AGGRESSION] else PACKAGED))


def relax_offense(rules: Rules, leniency: float) -> Rules:
    """Return the rules with the odds of every `offense` threshold multiplied by `leniency`."""
    relaxed = {name: relax_offense(rule, leniency) if isinstance(rule, dict) else rule for name, rule in rules.items()}
    if leniency != 1 and (threshold := rules.get("offense")):
        relaxed["offense"] = threshold * leniency / (threshold * leniency + 1 - threshold)
    return relaxed
