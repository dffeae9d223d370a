"""What a label can say, and which question a column of them answers."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from postwarden.models.errors import PostwardenError
from postwarden.models.files.columns import PUBLIC_NAMES, plain_name
from postwarden.models.questions import QUESTIONS
from postwarden.models.tasks import ATTRIBUTES

UNLABELLED = -1
ANSWERS = {question.name: tuple(question.answers) for question in QUESTIONS} | dict.fromkeys(
    ATTRIBUTES.classes, ("0", "1")
)
type Meanings = dict[str, int]  # Each way to write a label, and its place in ANSWERS.

_BLANKS = dict.fromkeys(("", "NULL", "NA", "N/A", "#N/A", "NAN"), UNLABELLED)
_YES_OR_NO = {"0": 0, "1": 1, "FALSE": 0, "TRUE": 1, "NO": 0, "YES": 1}
_KEEP = (
    *("KEEP", "KEPT", "ALLOW", "ALLOWED", "APPROVE", "APPROVED", "ACCEPT", "ACCEPTED", "PUBLISH", "PUBLISHED"),
    *("OK", "CLEAN", "SAFE", "NOT TOXIC", "NON TOXIC"),
)
_REMOVE = (
    *("REMOVE", "REMOVED", "BLOCK", "BLOCKED", "REJECT", "REJECTED", "DELETE", "DELETED", "DENY", "DENIED"),
    *("HIDE", "HIDDEN", "BAN", "BANNED", "TOXIC", "ABUSIVE"),
)
MEANINGS: dict[str, Meanings] = {
    name: _BLANKS | (_YES_OR_NO if name in ATTRIBUTES.classes else {each: place for place, each in enumerate(answers)})
    for name, answers in ANSWERS.items()
}
MEANINGS["toxicity"] |= dict.fromkeys(_KEEP, 0) | dict.fromkeys(_REMOVE, 1)
_GUESSED = ("toxicity", *(question.name for question in QUESTIONS))
_MOST_SLIPS, _MOST_SHARE_OF_SLIPS = 2, 0.1


@lru_cache(maxsize=256)
def spelling(cell: str) -> str:
    with suppress(ValueError):  # A spreadsheet may write 1 as 1.00 or 1,0.
        if (number := float(cell.replace(",", "."))) in (0, 1):
            return str(int(number))
    return cell.strip().upper().replace("_", " ").replace("-", " ")


def choices(question: str) -> str:
    decisions = ", or a decision such as keep or remove" if question == "toxicity" else ""
    return f"one of {', '.join(ANSWERS[question])}{decisions}"


def question_of(column: str, cells: Iterable[tuple[int, str]], path: Path) -> tuple[str, Meanings]:
    """From the values, which come with their rows' numbers. None is quoted, as the column might hold posts."""
    given = [(number, label) for number, cell in cells if (label := spelling(cell)) not in _BLANKS]
    counts, name = Counter(label for _, label in given), plain_name(column)
    named = [own] if (own := PUBLIC_NAMES.get(name, name)) in ANSWERS else []
    question = max([*named, *_GUESSED], key=lambda each: sum(counts[label] for label in MEANINGS[each]))
    meanings = MEANINGS[question]
    unknown = [number for number, label in given if label not in meanings]
    # A few are slips. More are a scheme of their own, such as 0, 1 and 2, in which 1 may mean anything.
    if unknown and (
        2 * len(unknown) > len(given) or len(unknown) > max(_MOST_SLIPS, _MOST_SHARE_OF_SLIPS * len(given))
    ):
        raise PostwardenError(
            f"{path}: {len(unknown)} of the {len(given)} labels in column `{column}` are not understood, first in row "
            f"{unknown[0]}: use NAG/CAG/OAG, NOT/OFF, 0/1, true/false or keep/remove, and leave undecided rows blank"
        )
    if question == "toxicity" and spelling(name.removeprefix("is_")) in _KEEP:  # Under `approved`, true is harmless.
        meanings = meanings | {label: 1 - answer for label, answer in _YES_OR_NO.items()}
    return question, meanings
