"""The model behind a process of the server: two copies, each on its own thread, and which requests each takes."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NoReturn

from postwarden.models.classifier import Classifier
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.forms import Verdict
from postwarden.models.sheet import Sheet
from postwarden.worker import isolation
from postwarden.worker.collector import collect_rarely
from postwarden.worker.http import limits
from postwarden.worker.http.batcher import Batcher, Posts, Submit, by_size
from postwarden.worker.http.replies import LargeRequest
from postwarden.worker.labelling import load_classifier
from postwarden.worker.settings import Settings

log = logging.getLogger(__name__)

type Count = Callable[[Sheet], None]  # It adds a batch's verdicts to the metrics.


@dataclass(frozen=True)
class _Lane:
    """A thread and its own copy of the classifier, whose caches are not safe to share."""

    classifier: Classifier
    scoring: Batcher
    explaining: Batcher | None


class Model:
    def __init__(self, settings: Settings, lanes: list[_Lane], scoring: Submit, explaining: Submit | None) -> None:
        collect_rarely()
        classifier = lanes[0].classifier
        self.name, self.device, self.tasks = classifier.model, classifier.device, classifier.tasks
        self.policy = classifier.policy.name
        self.scoring, self.explaining, self.explains_by_default = scoring, explaining, settings.explain
        self.batchers = [batcher for lane in lanes for batcher in (lane.scoring, lane.explaining) if batcher]

    @classmethod
    def for_small_requests(cls, settings: Settings, count: Count) -> Model:
        """Marking words is many times the work of scoring, so requests that don't ask for it never queue behind it."""

        def if_small(batcher: Batcher) -> Submit:
            return by_size(limits.SMALL_TEXT_BYTES, batcher.submit, _pass_on)

        first, second = _lane(settings, count), _lane(settings, count)
        explaining = if_small(second.explaining) if second.explaining else None
        return cls(settings, [first, second], if_small(first.scoring), explaining)

    @classmethod
    def for_large_requests(cls, settings: Settings, count: Count) -> Model:
        """The longest post can take a second, so a few paragraphs or a short list never queue behind it."""

        def either(shorter: Batcher, longer: Batcher) -> Submit:
            return by_size(limits.MEDIUM_TEXT_BYTES, shorter.submit, longer.submit)

        first, second = _lane(settings, count), _lane(settings, count)
        explaining = either(first.explaining, second.explaining) if first.explaining and second.explaining else None
        return cls(settings, [first, second], either(first.scoring, second.scoring), explaining)

    @property
    def seconds_on_a_batch(self) -> float:
        """0 when idle."""
        return max(batcher.seconds_on_this_batch for batcher in self.batchers)


def is_model_error(verdict: Verdict) -> bool:
    return "error" in verdict and bool(verdict["error"].startswith(isolation.MODEL_ERROR))


def _lane(settings: Settings, count: Count) -> _Lane:
    isolation.log.setLevel(logging.ERROR)  # Its warning speaks of dead letters.
    thread = ThreadPoolExecutor(1, "classify")  # Off the event loop, so that probes are answered meanwhile.

    def batcher(classifier: Classifier) -> Batcher:
        return Batcher(_labeller(classifier, count if settings.metrics_port else None), thread)

    try:
        classifier = load_classifier(replace(settings, explain=True))
    except SettingError:
        if settings.explain:
            raise
        classifier = load_classifier(settings)
        return _Lane(classifier, batcher(classifier), None)
    return _Lane(classifier, batcher(classifier.without_spans()), batcher(classifier))


def _labeller(classifier: Classifier, count: Count | None) -> Callable[[Posts], list[Verdict]]:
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
        if count:
            count(sheet)
        return verdicts

    return label


def _pass_on(_: Posts) -> NoReturn:
    raise LargeRequest


def _broken() -> PostwardenError:
    return PostwardenError("the model raises even on known-good text: check the device and the bundle, then restart")
