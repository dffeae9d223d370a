"""The batch function. Every command that labels a post comes through here."""

from collections.abc import Sequence
from pathlib import Path

from models import bundle as bundles
from models import policy as policies
from models.device import choose_device
from models.ensemble import Ensemble
from models.hashtags.member import FreshVectors
from models.questions import QUESTIONS
from models.verdicts import Verdicts, shown


class Classifier:
    def __init__(self, model: Path | None = None, device: str = "auto", policy: Path | None = None) -> None:
        self._policy = policies.Policy(policy or policies.PACKAGED)
        self.device = choose_device(device)
        bundle, self.model = bundles.load_bundle(model or bundles.PACKAGED)
        self._answer_weights = bundle.answer_weights
        self._ensemble = Ensemble(bundle, self.device)
        self.hashtags = self._ensemble.members.hashtags
        self.fresh_vectors: FreshVectors | None = None  # Set it to use newer hashtag vectors than the bundle's.

    def classify(self, texts: Sequence[str]) -> Verdicts:
        scored = self._ensemble.score(texts, self.fresh_vectors)
        answers = {
            question.name: question.decide(scored.scores, self._answer_weights[question.name]) for question in QUESTIONS
        }
        return Verdicts(
            self.model, scored, answers, self._policy.rule_on(shown(scored.scores), shown(scored.text_scores))
        )
