"""The model behind the server: one copy that only scores, and one that also marks words, each on its own thread."""

import logging
import time
from dataclasses import replace

from models.classifier import Classifier
from models.errors import PostwardenError, SettingError
from models.forms import Verdict
from worker import isolation
from worker.http.batcher import Batcher, Posts
from worker.labelling import load_classifier
from worker.metrics import MODEL
from worker.settings import Settings
from worker.tally import Tally

log = logging.getLogger(__name__)


class Model:
    """Marking words is many times the work of scoring, so requests that don't ask for it never queue behind it."""

    def __init__(self, settings: Settings) -> None:
        isolation.log.setLevel(logging.ERROR)  # Its warning speaks of dead letters.
        self._is_watched = settings.metrics_port is not None
        self.explains_by_default = settings.explain
        classifier = load_classifier(replace(settings, explain=False))
        self.name, self.device = classifier.model, classifier.device
        self.scoring = self._batcher(classifier)
        self.explaining: Batcher | None = None
        try:
            self.explaining = self._batcher(load_classifier(replace(settings, explain=True)))
        except SettingError:
            if settings.explain:
                raise
        self.batchers = [batcher for batcher in (self.scoring, self.explaining) if batcher]
        MODEL.labels(self.name, self.device).set(1)

    @property
    def seconds_on_a_batch(self) -> float:
        """0 when idle."""
        return max(batcher.seconds_on_this_batch for batcher in self.batchers)

    def _batcher(self, classifier: Classifier) -> Batcher:
        try:
            # No number of failing posts stops a server, or any client could.
            guarded = isolation.GuardedModel(classifier, most_failures=0)
        except isolation.BrokenModelError:
            raise _broken() from None

        def label(posts: Posts) -> list[Verdict]:
            try:
                _, sheet = guarded.label(posts)
            except isolation.BrokenModelError:
                raise _broken() from None
            verdicts = sheet.as_dicts()
            if failures := sum(map(is_model_error, verdicts)):
                log.warning("The model failed on %d posts, whose clients are told so", failures)
            if self._is_watched:
                Tally(sheet, [], [0] * len(verdicts)).count(time.time())  # 0: a post here has no timestamp.
            return verdicts

        return Batcher(label)


def is_model_error(verdict: Verdict) -> bool:
    return "error" in verdict and bool(verdict["error"].startswith(isolation.MODEL_ERROR))


def _broken() -> PostwardenError:
    return PostwardenError("the model raises even on known-good text: check the device and the bundle, then restart")
