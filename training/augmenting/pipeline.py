"""Take each post through each pivot language and back, and keep the new wordings."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from postwarden.models.errors import SettingError
from postwarden.training.augmenting.routes import Leg
from postwarden.training.augmenting.sentences import peel, split_sentences

log = logging.getLogger(__name__)
type Translate = Callable[[Sequence[str]], list[str]]


class Translation(NamedTuple):
    row: int
    text: str
    via: str


def load_trips(
    trips: dict[str, tuple[Leg, Leg]], translator: str, prompt: str | None, device: str, batch_size: int, beams: int
) -> dict[str, list[Translate]]:
    """Load every model now, so that no work is lost to one that is missing."""
    names = {leg: leg.fill(translator, "--translator") for legs in trips.values() for leg in legs}
    for leg in names:
        leg.prompt(prompt or "{text}")
    from postwarden.training.augmenting.translator import (
        Translator,  # After those checks, as torch takes seconds to import.
    )

    load = cache(lambda name: Translator(name, prompt, device, batch_size, beams))
    if len({(name, leg.prompt(load(name).prompt)) for leg, name in names.items()}) < len(names):
        raise SettingError(
            "the model would not be told which way to translate: put {source} and {target} in --translator or --prompt"
        )
    return {via: [partial(load(names[leg]).translate, leg=leg) for leg in legs] for via, legs in trips.items()}


def back_translate(texts: Sequence[str], trips: dict[str, list[Translate]]) -> list[Translation]:
    """In the order of the posts."""
    posts = [list(map(peel, split_sentences(text))) for text in texts]
    sentences = list(dict.fromkeys(words for post in posts for _, words, _ in post if words))
    wordings = [[_plain(text)] for text in texts]
    kept = []
    for via, (there, back) in trips.items():
        returned = dict(zip(sentences, back(there(sentences)), strict=True))
        counts: Counter[str] = Counter()
        for row, post in enumerate(posts):
            text = _put_together(post, returned)
            counts[outcome := _outcome(_plain(text), wordings[row])] += 1
            if outcome == "kept":
                wordings[row].append(_plain(text))
                kept.append(Translation(row, text, via))
        log.info(
            "Through %s: kept %d; dropped %d empty, %d unchanged and %d repeated",
            via,
            *(counts[outcome] for outcome in ("kept", "empty", "unchanged", "repeated")),
        )
    return sorted(kept, key=lambda translation: translation.row)


def _put_together(post: list[tuple[str, str, str]], returned: dict[str, str]) -> str:
    """Nothing, if a sentence was lost: it may be the one that earned the label."""
    if any(words and not returned[words] for _, words, _ in post):
        return ""
    return " ".join(part for before, words, after in post for part in (before, returned.get(words), after) if part)


def _outcome(wording: str, earlier: list[str]) -> str:
    if not wording:
        return "empty"
    if wording == earlier[0]:
        return "unchanged"
    return "repeated" if wording in earlier else "kept"


def _plain(text: str) -> str:
    return "".join(text.casefold().split())
