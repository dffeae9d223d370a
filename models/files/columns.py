"""How a file divides into columns, and which of them hold the text, the id and the label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

FILE_FORMATS = ("auto", "jsonl", "json", "csv", "tsv", "lines")
PUBLIC_NAMES = {
    "tweet": "text",
    "comment_text": "text",
    "subtask_a": "offense",
    "subtask_b": "type",
    "subtask_c": "target",
    "toxic": "toxicity",
    "severe_toxic": "severe_toxicity",
    "obscene": "profanity",
    "identity_hate": "identity_attack",
}


def plain_name(name: str) -> str:
    return "_".join(name.replace("\ufeff", "").lower().split())


@dataclass(frozen=True)
class Columns:
    """The user's choices. None leaves a column to be found by its usual name."""

    text: str | None = None
    id: str | None = None
    label: str | None = None
    file_format: str = "auto"

    @property
    def chosen(self) -> dict[str, str]:
        """Our name for each column that the user named, and the file's."""
        given = {"text": self.text, "id": self.id, "label": self.label}
        return {ours: plain_name(theirs) for ours, theirs in given.items() if theirs is not None}

    def our_names(self, header: Iterable[str]) -> list[str]:
        """A column whose name the user gave to another is left with none."""
        plain = list(map(plain_name, header))
        free = {theirs: ours for theirs, ours in PUBLIC_NAMES.items() if ours not in plain}
        names = [free.get(name, name) for name in plain]
        for ours, theirs in self.chosen.items():
            pairs = zip(plain, names, strict=True)
            names = [ours if given == theirs else "" if name == ours else name for given, name in pairs]
        return names


class Renamer:
    """Gives JSON objects' fields our names. A file's objects are mostly alike, so it remembers the last one's."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._theirs: list[str] = []
        self._ours: list[str] = []

    def __call__[Value](self, fields: Mapping[str, Value]) -> dict[str, Value]:
        if (theirs := list(fields)) != self._theirs:
            self._theirs, self._ours = theirs, self._columns.our_names(theirs)
        return dict(zip(self._ours, fields.values(), strict=True))


USUAL_COLUMNS = Columns()
