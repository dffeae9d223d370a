"""What an adaptation came to, for the terminal and for the bundle's card. Neither has any of the posts' text."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import fill, indent

import numpy as np

from postwarden.models.bundle import POLICY
from postwarden.models.rules import Rules, packaged_rules
from postwarden.training.adapting.recipe import AdaptRecipe
from postwarden.training.comparison import Comparison, change_in, side_by_side
from postwarden.training.labelled import ANSWERS, UNLABELLED, Labelled

_CARD = """\
# Model card: {label}

{origin}

| Label | Rows learnt from |
| --- | --- |
{counts}

## On the withheld rows

{findings}

## Limits

- The scores follow this community's decisions, their mistakes and biases too. They are no longer calibrated to the
  public sets, and the figures in the older card below were not measured again.
- The bundle holds no post. But it has weights for the hashed n-grams of words that occur in two or more of them, from
  which such words could be guessed.
- The licences of the older bundle's data apply to this one.
"""


@dataclass(frozen=True)
class Adaptation:
    learnt_from: Labelled
    policy: Rules | None
    on_withheld: Comparison

    def findings(self) -> Iterator[str]:
        yield f"On {self.on_withheld.rows} withheld rows, after learning from {len(self.learnt_from.texts)}:"
        yield from (f"  {line}" for line in side_by_side(self.on_withheld, ("before", "after")))
        if self.policy and self.policy != packaged_rules():
            yield (
                f"The packaged rule on offence flagged kept posts, so the bundle's own {POLICY} reviews from "
                f"{self.policy['review']['offense']:.2f}. To write a policy of your own, start from a copy of that."
            )
        yield self.conclusion()

    def conclusion(self) -> str:
        """By the first figure: the actions' F1, or a label's if none of them says what should be flagged."""
        lead = next((each for each in self.on_withheld.figures if each.interval), None)
        if not (lead and lead.interval and lead.difference is not None):
            return "The withheld rows can't show whether the adapted bundle is better: add more decisions."
        change = f"{lead.of}, {lead.name} {change_in(lead)}"
        if lead.interval[0] > 0:
            return f"The adapted bundle is better on the withheld rows ({change})."
        if lead.difference > 0:
            return f"The gain on the withheld rows may be chance ({change}): add more decisions before you rely on it."
        return f"The adapted bundle is no better on the withheld rows ({change}): keep the old one, or add decisions."


def adapted_card(adaptation: Adaptation, recipe: AdaptRecipe, older_card: str) -> str:
    base, label = adaptation.on_withheld.models
    origin = (
        f"`{base}`, adapted to one community's labels by `postwarden train`, with seed {recipe.seed}. The GRU's output "
        "layer and the character n-grams were corrected, and held to the older scores on sentences from model-written "
        "phrasebooks."
    )
    counts = (
        f"| {name} | {', '.join(f'{np.sum(given == place)} of {each}' for place, each in enumerate(ANSWERS[name]))} |"
        for name, given in adaptation.learnt_from.labels.items()
        if (given != UNLABELLED).any()
    )
    findings = indent("\n".join(adaptation.findings()), "    ")
    origin = fill(origin, 120, break_on_hyphens=False)
    card = _CARD.format(label=label, origin=origin, counts="\n".join(counts), findings=findings)
    return f"{card}\n{older_card}" if older_card else card
