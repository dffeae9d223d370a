"""Generated text on which the bundle is held to its old scores, so that it changes only where the decisions reach."""

from dataclasses import replace
from random import Random

from postwarden.training.adapting.recipe import AdaptOptions
from postwarden.training.synthetic.phrasebook import Phrasebook
from postwarden.training.synthetic.sentences import load_phrasebooks, sentences

_PRESENT = 0.05  # The share of the rows from which the decisions speak for a language.


def write_anchors(hindi_share: float, options: AdaptOptions, seed: int) -> tuple[list[str], list[float]]:
    """The texts, and how many rows each counts for."""
    random, texts, weights = Random(seed), list[str](), list[float]()
    for book in load_phrasebooks():
        is_present = (hindi_share if book.language == "hi" else 1 - hindi_share) >= _PRESENT
        whole = sentences(_without_swearing(book) if is_present else book, options.sentences_a_pattern, 1, random).texts
        # The bundle is sure of whole sentences, and a shift hardly shows in those. Of splices it is often in doubt.
        texts += whole + [_splice(text, random.choice(whole), random) for text in whole]
        weights += [options.sentence_weight if is_present else options.absent_language_weight] * 2 * len(whole)
    return texts, weights


def _without_swearing(book: Phrasebook) -> Phrasebook:
    """Communities differ most on mere swearing, so there the decisions alone speak."""
    return replace(book, patterns={label: kinds for label, kinds in book.patterns.items() if label != "swearing"})


def _splice(first: str, second: str, random: Random) -> str:
    start, end = first.split(), second.split()
    return " ".join(start[: random.randint(1, len(start))] + end[random.randrange(len(end)) :])
