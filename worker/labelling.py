"""Give posts their verdicts, wherever they came from."""

from collections.abc import Iterator, Sequence

from models.classifier import Classifier
from models.verdicts import Verdict, unscored
from worker.collector import collect_rarely
from worker.posts import Deleted, InvalidPost, Post
from worker.settings import Settings


def load_classifier(settings: Settings) -> Classifier:
    """Ready to go: the first batch won't wait for kernels to compile."""
    classifier = Classifier(settings.model, settings.device, settings.policy, settings.explain)
    classifier.classify(["#warm up"])
    if settings.redis_url:
        from worker.hashtags.bundled import space_of
        from worker.hashtags.cache import VectorCache

        classifier.fresh_vectors = VectorCache(settings.redis_url, space_of(classifier.hashtags, classifier.model))
        classifier.classify(["#warm up"])  # Connects, and says at once if Redis can't be reached.
    collect_rarely()
    return classifier


def label(classifier: Classifier, posts: Sequence[Post | InvalidPost | Deleted | None]) -> list[Verdict]:
    return list(each_verdict(classifier, posts))


def each_verdict(classifier: Classifier, posts: Sequence[Post | InvalidPost | Deleted | None]) -> Iterator[Verdict]:
    """One for each, in order, with the post's own id or None. None is a tombstone."""
    scored = iter(classifier.classify([post.text for post in posts if type(post) is Post]))
    for post in posts:
        if type(post) is Post:
            verdict = next(scored)
            verdict["id"] = post.id
            if post.meta is not None:
                verdict["meta"] = post.meta
        elif post is None:
            verdict = unscored("deleted", classifier.model)
        elif isinstance(post, Deleted):
            verdict = unscored("deleted", classifier.model) | {"id": post.id}
        else:
            verdict = unscored("invalid", classifier.model) | {"id": post.id, "error": str(post)}
        yield verdict
