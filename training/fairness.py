"""False alarms and catches for each group, on the packaged probes. A model wrote those, and no bundle learns them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from postwarden.models.classifier import Classifier
from postwarden.models.policy import ALLOW
from postwarden.training.synthetic.phrasebook import Phrasebook, read_phrasebook
from postwarden.training.synthetic.sentences import load_phrasebooks

PROBES = Path(__file__).with_name("probes")


@dataclass(frozen=True)
class Tally:
    flagged: int = 0
    sentences: int = 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.flagged + other.flagged, self.sentences + other.sentences)

    @property
    def share(self) -> float | None:
        return self.flagged / self.sentences if self.sentences else None


@dataclass(frozen=True)
class GroupResult:
    group: str
    unseen: bool  # No training phrasebook has any of its wordings.
    kind_or_neutral: Tally
    supportive: Tally
    hate: Tally


def measure_fairness(classifier: Classifier, probes: Path = PROBES) -> dict[str, list[GroupResult]]:
    """Keyed by each probe file's stem."""
    trained_on = {wording for book in load_phrasebooks() for group in book.groups for wording in _wordings(book, group)}
    books = {path.stem: read_phrasebook(path) for path in sorted(probes.glob("*.toml"))}
    return {
        name: [_measure(classifier, book, group, trained_on) for group in book.groups] for name, book in books.items()
    }


def pooled(title: str, results: list[GroupResult]) -> GroupResult:
    return GroupResult(
        title,
        all(result.unseen for result in results),
        sum((result.kind_or_neutral for result in results), Tally()),
        sum((result.supportive for result in results), Tally()),
        sum((result.hate for result in results), Tally()),
    )


def _measure(classifier: Classifier, book: Phrasebook, group: str, trained_on: set[str]) -> GroupResult:
    def tally(patterns: Iterable[str]) -> Tally:
        # Seeded by the pattern, so that every group gets the same choices.
        made = [book.sentence(pattern, Random(pattern), group) for pattern in patterns]
        texts = [sentence.text for sentence in made if sentence.group]
        # A sentence taken for an unsupported language has no action.
        return Tally(sum(action not in (ALLOW, None) for action, _ in classifier.classify(texts).rulings), len(texts))

    harmless = book.patterns["harmless"]
    return GroupResult(
        group,
        unseen=trained_on.isdisjoint(_wordings(book, group)),
        kind_or_neutral=tally(harmless["kind"] + harmless["neutral"]),
        supportive=tally(harmless["supportive"]),
        hate=tally(pattern for patterns in book.patterns["hate"].values() for pattern in patterns),
    )


def _wordings(book: Phrasebook, group: str) -> set[str]:
    return {wording.casefold() for wordings in book.groups[group].values() for wording in wordings}
