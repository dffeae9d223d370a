"""The Python API. It imports the model only in `load`, as every command imports this package, even for `--help`."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from postwarden.models.errors import PostwardenError
from postwarden.worker.posts import InvalidPost, Post, make_post
from postwarden.worker.settings import Settings

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from postwarden.models.sheet import Sheet

_POSTS_A_TURN = 4096  # Bounds the working memory, and how long another thread waits.


@dataclass(frozen=True)
class Verdict:
    """One post's verdict. docs/messages.md describes the fields."""

    status: str
    language: str | None
    action: str | None
    reasons: list[str]
    aggression: dict[str, Any] | None
    offense: dict[str, Any] | None
    attributes: dict[str, float] | None
    model: str
    spans: list[dict[str, Any]] | None = None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON verdict, less `id`, `meta` and `source`."""
        fields = asdict(self)
        return {name: value for name, value in fields.items() if value is not None or name not in ("spans", "error")}


class Verdicts(Sequence[Verdict]):
    """A batch's verdicts, in the order of its texts. They are kept in columns until one is asked for."""

    def __init__(self, sheet: Sheet, texts: list[str]) -> None:
        self._sheet, self._texts = sheet, texts

    def __len__(self) -> int:
        return len(self._texts)

    @overload
    def __getitem__(self, index: int) -> Verdict: ...
    @overload
    def __getitem__(self, index: slice) -> Verdicts: ...
    def __getitem__(self, index: int | slice) -> Verdict | Verdicts:
        if isinstance(index, slice):
            return Verdicts(self._sheet.only(list(range(len(self))[index])), self._texts[index])
        (fields,) = self._sheet.only([range(len(self))[index]]).as_dicts()
        del fields["id"]
        fields["reasons"] = list(fields["reasons"])
        return Verdict(**fields)

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """Return the CSV's columns, less `id`, `text` and `meta`. A missing score is NaN, and any other gap is None."""
        from postwarden.worker.output.columns import as_arrays

        return as_arrays(self._sheet, self._texts)


class Classifier:
    """Made by `load`. Threads may share one, and take turns at it."""

    def __init__(self, settings: Settings) -> None:
        from postwarden.worker.labelling import label, load_classifier

        self._label, self._lock = partial(label, load_classifier(settings)), threading.Lock()

    def classify(self, text: str) -> Verdict:
        """Raises PostwardenError if `text` is no string, or is too long."""
        verdict = self.classify_batch([text])[0]
        if verdict.error:
            raise PostwardenError(verdict.error)
        return verdict

    def classify_batch(self, texts: Iterable[str | None]) -> Verdicts:
        """An item that is missing, no string or too long gets the status `invalid`, so that the rows stay in line."""
        if isinstance(texts, str | bytes | Mapping) or getattr(texts, "columns", None) is not None:
            raise PostwardenError("classify_batch takes a list or one column of texts: for one text, call classify")
        posts = [_post_of(text) for text in texts]
        sheets = []
        for start in range(0, len(posts) or 1, _POSTS_A_TURN):
            with self._lock:
                sheets.append(self._label(posts[start : start + _POSTS_A_TURN]))
        return Verdicts(sheets[0].followed_by(*sheets[1:]), [post.text if type(post) is Post else "" for post in posts])


def load(
    *,
    model: str | PathLike[str] | None = None,
    policy: str | PathLike[str] | None = None,
    device: str = "auto",
    explain: bool = False,
    redis_url: str | None = None,
) -> Classifier:
    """Load a bundle and a policy, by default the packaged ones. The arguments are the commands' settings."""
    model, policy = (None if path is None else Path(path) for path in (model, policy))
    return Classifier(Settings(model=model, policy=policy, device=device, explain=explain, redis_url=redis_url))


def _post_of(text: object) -> Post | InvalidPost:
    try:
        return make_post(
            {"text": str(text) if isinstance(text, str) else text}, None
        )  # numpy's strings are a subclass.
    except InvalidPost as invalid:
        return invalid.with_traceback(None)
