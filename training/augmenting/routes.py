"""Which model translates from one language to another, and what it is told."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from babel import Locale

from postwarden.models.errors import SettingError

_FIELD = re.compile(r"\{([^{}]*)\}")
_TEXT = "{text}"
T5_PROMPT = "translate {source_name} to {target_name}: {text}"


@dataclass(frozen=True)
class Leg:
    source: str
    target: str

    def fill(self, template: str, flag: str) -> str:
        """All but {text}."""

        def value(field: re.Match[str]) -> str:
            side, _, form = field[1].partition("_")
            if side not in ("source", "target") or form not in ("", "name"):
                raise SettingError(
                    f"{flag} can't have {field[0]}: use {{source}}, {{target}}, {{source_name}} or {{target_name}}"
                )
            code = self.source if side == "source" else self.target
            if form and code not in Locale("en").languages:
                raise SettingError(f"no name is known for the language {code}: give an ISO 639 code, such as de")
            return str(Locale("en").languages[code]) if form else code

        return _FIELD.sub(value, template)

    def prompt(self, template: str) -> tuple[str, str]:
        """What goes before the text, and after it."""
        if template.count(_TEXT) != 1:
            raise SettingError(f"--prompt must have {_TEXT} once, where the sentence goes")
        before, after = (self.fill(part, "--prompt") for part in template.split(_TEXT))
        return before, after


def round_trips(language: str, pivots: Sequence[str]) -> dict[str, tuple[Leg, Leg]]:
    if not pivots or not all(re.fullmatch(r"[A-Za-z][A-Za-z_-]*", code) for code in (language, *pivots)):
        raise SettingError("--language takes a code such as en, and --via codes with commas between, such as de,fr")
    if language in pivots:
        raise SettingError(f"the posts are in {language} already: take it out of --via, or correct --language")
    return {pivot: (Leg(language, pivot), Leg(pivot, language)) for pivot in pivots}
