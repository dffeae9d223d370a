"""When the model raises, find the post that made it, or find that the model itself is broken."""

import logging
from collections.abc import Sequence

from postwarden.models.classifier import Classifier
from postwarden.models.errors import PostwardenError
from postwarden.models.sheet import Sheet
from postwarden.worker.labelling import Decoded, label
from postwarden.worker.posts import InvalidPost, Post

log = logging.getLogger(__name__)

MODEL_ERROR = "model_error"
_KNOWN_GOOD = (
    "Have a nice day! #monday",
    "you are a total moron",
    "आप कैसे हैं?",
    "Gracias por la ayuda, my friend",
    "so it goes. " * 20,
)
_CANARIES = [Post(None, text, None) for text in _KNOWN_GOOD]


class BrokenModelError(PostwardenError):
    def __init__(self, symptom: str, remedy: str = "check the device and the bundle, then start again") -> None:
        super().__init__(f"the model {symptom}, so this batch was not committed: {remedy}")


class GuardedModel:
    """An exception's message is never shown, as it could quote a post."""

    def __init__(self, classifier: Classifier, most_failures: int) -> None:
        self._classifier, self._most_failures = classifier, most_failures
        self._failures: dict[int, InvalidPost] = {}  # By the text's hash, so that a repeated post counts once.
        self._streak: set[int] = set()  # The failures since labelled posts last outnumbered them.
        self._labelled = 0
        self._label_or_stop(_CANARIES)  # Also loads whatever the model leaves until it is needed.

    def label(self, posts: Sequence[Decoded]) -> tuple[Sequence[Decoded], Sheet]:
        """The posts, with an InvalidPost for each that the model fails on, and a verdict for each."""
        self._failures.clear()
        posts, verdicts = self._halving(posts)
        if self._most_failures and (self._failures or self._streak):
            self._stop_if_most_fail(verdicts)
        if self._failures:
            log.warning("The model failed on %d different posts, which become dead letters", len(self._failures))
        return posts, verdicts

    def _stop_if_most_fail(self, verdicts: Sheet) -> None:
        self._streak |= self._failures.keys()
        self._labelled += int(verdicts.is_scored().sum())
        if self._labelled >= len(self._streak):
            self._streak, self._labelled = set(), 0
        elif len(self._streak) >= self._most_failures:
            raise BrokenModelError(
                f"failed on {len(self._streak)} different posts and labelled {self._labelled}",
                "check the device and the bundle, or make them dead letters with --most-model-failures 0",
            )

    def _halving(self, posts: Sequence[Decoded]) -> tuple[Sequence[Decoded], Sheet]:
        if self._failures:
            posts = [self._failures.get(hash(post.text), post) if type(post) is Post else post for post in posts]
        try:
            return posts, label(self._classifier, posts)
        except Exception:
            pass  # Left here, so that the failed call's arrays are freed before the next one.
        if len(posts) <= 1:
            return self._alone(posts)
        middle = len(posts) // 2
        (first, their_verdicts), (second, others) = self._halving(posts[:middle]), self._halving(posts[middle:])
        return [*first, *second], their_verdicts.followed_by(others)

    def _alone(self, posts: Sequence[Decoded]) -> tuple[Sequence[Decoded], Sheet]:
        """A post is to blame only if it fails again just after known-good ones have passed."""
        self._label_or_stop(_CANARIES)
        if type(post := posts[0]) is Post:
            try:
                return posts, label(self._classifier, posts)
            except Exception as error:
                detail = f"the model raised {type(error).__name__} on this post"
                posts = [self._failures.setdefault(hash(post.text), InvalidPost(MODEL_ERROR, detail))]
        return posts, self._label_or_stop(posts)

    def _label_or_stop(self, harmless: Sequence[Decoded]) -> Sheet:
        try:
            return label(self._classifier, harmless)
        except Exception as error:
            raise BrokenModelError(f"raises {type(error).__name__} even on known-good text") from None
