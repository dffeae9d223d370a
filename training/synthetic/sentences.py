"""Labelled sentences from the packaged phrasebooks. A model wrote those, so the labels are model-labelled."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from postwarden.models.tasks import OUTPUTS
from postwarden.training.rows import Rows
from postwarden.training.synthetic.noise import invented_name
from postwarden.training.synthetic.phrasebook import Phrasebook, read_phrasebook

_OPEN = np.nan  # The label doesn't settle this score.
# NAG, CAG, OAG; NOT, UNT, IND, GRP, OTH; toxicity, severe toxicity, profanity, threat, insult, identity attack.
_TARGETS = {
    "harmless": (0.96, 0.03, 0.01, 0.985, 0.004, 0.004, 0.004, 0.003, 0.004, 0, 0.001, 0.001, 0.002, 0.002),
    "hate": (0.03, 0.27, 0.7, 0.1, 0.01, 0.08, 0.78, 0.03, 0.92, _OPEN, _OPEN, 0.03, _OPEN, 0.9),
    "hateful_threat": (0.01, 0.06, 0.93, 0.04, 0.01, 0.05, 0.87, 0.03, 0.97, _OPEN, _OPEN, 0.9, _OPEN, 0.9),
    "threat": (0.02, 0.1, 0.88, 0.06, 0.01, 0.9, 0.02, 0.01, 0.96, _OPEN, _OPEN, 0.92, _OPEN, 0.01),
    "insult": (0.02, 0.13, 0.85, 0.05, 0.01, 0.91, 0.02, 0.01, 0.96, _OPEN, _OPEN, 0.01, 0.88, _OPEN),
    "swearing": (*[_OPEN] * 3, 0.08, 0.8, 0.04, 0.02, 0.06, 0.9, 0.02, 0.92, 0.002, 0.08, 0.003),
}
_INVENTED_GROUP_SHARE = 0.08  # So that a sentence's attitude counts, whatever group it names.
_ENDINGS = ("", "", "", ".", ".", ".", "!", "!!", "...")


def load_phrasebooks() -> list[Phrasebook]:
    folders = sorted(Path(__file__).with_name("phrasebooks").iterdir())
    return [read_phrasebook(*sorted(folder.glob("*.toml"))) for folder in folders]


def sentences(book: Phrasebook, for_each_pattern: int, harmless_weight: float, random: Random) -> Rows:
    """A pattern with fewer wordings than that gives fewer rows."""
    labelled = {
        _as_typed(text, random): label
        for label, kinds in book.patterns.items()
        for patterns in kinds.values()
        for pattern in patterns
        for text in [_sentence(book, pattern, random) for _ in range(for_each_pattern)]
    }
    targets = np.array([_TARGETS[label] for label in labelled.values()], np.float32).reshape(-1, OUTPUTS)
    weights = np.array([harmless_weight if label == "harmless" else 1 for label in labelled.values()], np.float32)
    return Rows(list(labelled), targets, weights)


def _sentence(book: Phrasebook, pattern: str, random: Random) -> str:
    if random.random() < _INVENTED_GROUP_SHARE:
        name, forms = invented_name(random).title(), next(iter(book.groups.values()))
        book = replace(book, groups={name: {form: [name + ("s" if form == "people" else "")] for form in forms}})
    return book.sentence(pattern, random).text


def _as_typed(text: str, random: Random) -> str:
    """Or a full stop, or the lack of one, would give the label away."""
    if not text.endswith(("?", "!")):
        text = text.rstrip(".।") + random.choice(_ENDINGS).replace(".", "." if text[:1].isascii() else "।", 1)
    text = random.choices([text[:1].upper() + text[1:], text.lower(), text.upper()], [12, 7, 1])[0]
    return "@user " + text if random.random() < 0.1 else text
