"""Give posts their verdicts, wherever they came from."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from postwarden.models.classifier import Classifier
from postwarden.models.sheet import Sheet
from postwarden.models.tasks import OUTPUTS
from postwarden.models.verdicts import Forms
from postwarden.worker.posts import Deleted, InvalidPost, Post
from postwarden.worker.settings import Settings

type Decoded = Post | InvalidPost | Deleted | None  # None is a tombstone.


def load_classifier(settings: Settings) -> Classifier:
    """Ready to go: the first batch won't wait for kernels to compile."""
    classifier = Classifier(settings.model, settings.device, settings.policy, settings.explain)
    classifier.classify(["#warm up"])
    if settings.redis_url:
        from postwarden.worker.hashtags.bundled import space_of
        from postwarden.worker.hashtags.cache import VectorCache

        classifier.fresh_vectors = VectorCache(settings.redis_url, space_of(classifier.hashtags, classifier.model))
        classifier.classify(["#warm up"])  # Connects, and says at once if Redis can't be reached.
    return classifier


def label(classifier: Classifier, events: Sequence[Decoded]) -> Sheet:
    """A verdict for each, in order, with the post's own id or None."""
    posts = [event for event in events if type(event) is Post]
    sheet = classifier.classify([post.text for post in posts]).as_sheet([post.id for post in posts])
    for row in [row for row, post in enumerate(posts) if post.meta is not None]:
        sheet.extras.setdefault(row, {})["meta"] = posts[row].meta
    if len(posts) == len(events):
        return sheet
    scored_rows, other_rows = count(), count(len(posts))
    rows = [next(scored_rows if type(event) is Post else other_rows) for event in events]
    others = [event for event in events if not isinstance(event, Post)]
    return sheet.followed_by(_unscored(classifier.forms, others)).only(rows)


def _unscored(forms: Forms, events: list[InvalidPost | Deleted | None]) -> Sheet:
    errors = {row: {"error": str(event)} for row, event in enumerate(events) if isinstance(event, InvalidPost)}
    statuses = [forms.unscored("invalid" if row in errors else "deleted") for row in range(len(events))]
    return Sheet([event.id if event else None for event in events], statuses, np.zeros((len(events), OUTPUTS)), errors)
