"""The batch function. Every command that labels a post comes through here."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

from postwarden.models import bundle as bundles
from postwarden.models import policy as policies
from postwarden.models.device import usable_device
from postwarden.models.ensemble import Ensemble
from postwarden.models.errors import SettingError
from postwarden.models.hashtags.member import FreshVectors
from postwarden.models.language.foreign import LanguageScreen
from postwarden.models.parts import Parts
from postwarden.models.questions import QUESTIONS
from postwarden.models.sheet import shown
from postwarden.models.spans import Explainer, Span, merged
from postwarden.models.terms import Screened, Terms
from postwarden.models.verdicts import Forms, Verdicts


class Classifier:
    def __init__(
        self, model: Path | None = None, device: str = "auto", policy: Path | None = None, explain: bool = False
    ) -> None:
        self.device = usable_device(device)
        bundle, self.model = bundles.load_bundle(model or bundles.PACKAGED)
        if explain and not bundle.spans:
            raise SettingError(f"bundle {self.model} can't explain: train one whose recipe has [spans]")
        self.tasks = tuple(bundle.stacker.forests)  # That it was trained on.
        self.forms = Forms(self.model, self.tasks)
        self.policy = policies.policy_in_force(policy, bundle.policy, self.tasks)
        self._answer_weights = bundle.answer_weights
        self._ensemble = Ensemble(bundle, self.device)
        allowed, denied = self.policy.allowed_terms, self.policy.denied_terms
        self._terms = Terms(allowed, denied, bundle.lexicon) if allowed or denied else None
        self._explainer = Explainer(bundle.spans, self._ensemble) if explain and bundle.spans else None
        self.hashtags = self._ensemble.members.hashtags
        self.fresh_vectors: FreshVectors | None = None  # Set it to use newer hashtag vectors than the bundle's.

    def without_spans(self) -> Classifier:
        """Return a classifier that marks no words. It shares the weights and caches, so use both from one thread."""
        plain = copy(self)
        plain._explainer = None
        return plain

    def classify(self, texts: Sequence[str]) -> Verdicts:
        parts = Parts(texts)
        screened = self._terms.screen(parts.texts) if self._terms else Screened(parts.texts, {}, {})
        screen = LanguageScreen(self._ensemble, screened.originals)
        scored = self._ensemble.score(screened.texts, self.fresh_vectors, screen)
        screen.settle(scored)
        rulings = self.policy.rule_on(shown(scored.scores), shown(scored.text_scores), scored.hindi)
        for row in (scored.empty | scored.foreign).nonzero()[0].tolist():
            rulings[row] = (None if row in screen.languages else policies.ALLOW, ())
        for row in screened.denied:
            rulings[row] = policies.strongest([policies.DENIED, rulings[row]]) or policies.DENIED
        scored, rulings, foreign, spans = parts.merge(scored, rulings, screen.languages, self._spans(screened, rulings))
        answers = {
            question.name: question.decide(scored.scores, self._answer_weights[question.name]) for question in QUESTIONS
        }
        return Verdicts(self.forms, scored, answers, rulings, foreign, spans)

    def _spans(self, screened: Screened, rulings: list[policies.Ruling]) -> dict[int, list[Span]]:
        if not self._explainer:
            return {}
        flagged = [post for post, (_, reasons) in enumerate(rulings) if set(reasons) - {policies.DENIED_TERM}]
        spans = dict(zip(flagged, self._explainer.spans([screened.texts[post] for post in flagged]), strict=True))
        for post, extents in screened.denied.items():
            terms = [{"start": start, "end": end, "score": 1.0} for start, end in extents]
            spans[post] = merged(screened.texts[post], spans.get(post, []) + terms)
        return spans
