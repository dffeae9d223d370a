"""Settle which posts are in another language, before any time is spent on scoring them."""

from collections.abc import Mapping, Sequence

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.ensemble import HINDI_MARGIN, Ensemble, Scored
from postwarden.models.features.hand import HINDI_EVIDENCE, hand_features
from postwarden.models.language.detector import DOUBTFUL, foreign_languages, is_certainly
from postwarden.models.language.familiarity import Stretch, familiar_stretches, strangeness
from postwarden.models.passages import OUT_OF_CONTEXT, with_odds_divided, worst_of
from postwarden.models.tasks import COLUMN
from postwarden.models.text.subset import of_posts
from postwarden.models.text.tokens import Tokens, tokenise

_ABUSIVE, _BLATANT = 0.8, 0.9  # Of toxicity.
_LONG = 200  # Characters.


class LanguageScreen:
    """A `Screen` for one batch.

    A post with a clause of English or Hindi in it, or an abusive word of them, is not foreign. Its scores become the
    worst of its own and those stretches'.
    """

    def __init__(self, ensemble: Ensemble, originals: Mapping[int, str]) -> None:
        """A post that has had words blanked gets the language of its text in `originals`, which still has them."""
        self._ensemble, self._originals = ensemble, originals
        self._hindi: dict[int, bool] = {}  # Whether each of those is Hindi.
        self._first_post = 0  # Of the next pass.
        self._ours: dict[int, tuple[Floats, bool]] = {}  # A post's stretches' scores, and whether most are Hindi.
        self.languages: dict[int, str] = {}  # Of each foreign post.

    def __call__(self, texts: Sequence[str], tokens: Tokens) -> Tokens:
        first, self._first_post = self._first_post, self._first_post + len(texts)
        strange, typed = strangeness(tokens, len(texts)), texts
        if blanked := [post - first for post in self._originals if first <= post < self._first_post]:
            typed = [self._originals.get(post, text) for post, text in enumerate(texts, first)]
            strange[blanked] = self._read_originals([first + post for post in blanked])
        if not (doubtful := (strange > DOUBTFUL).nonzero()[0].tolist()):
            return tokens
        codes = foreign_languages([typed[post] for post in doubtful], strange[doubtful])
        found = {post: code for post, code in zip(doubtful, codes, strict=True) if code}
        # Long padding drowns an insult even where the detector can't name its language.
        if padded := [post for post in doubtful if post in found or len(texts[post]) > _LONG]:
            ours = self._score_ours(familiar_stretches(texts, tokens, padded), found)
            self._ours |= {first + post: scores for post, scores in ours.items()}
        foreign = [post for post in found if first + post not in self._ours]
        if not foreign:
            return tokens
        self.languages |= {first + post: found[post] for post in foreign}
        is_kept = np.ones(len(texts), bool)
        is_kept[foreign] = False
        return of_posts(tokens, is_kept)

    def settle(self, scored: Scored) -> None:
        if foreign := list(self.languages):
            scored.foreign[foreign], scored.empty[foreign] = True, False
        for post, is_hindi in self._hindi.items():
            scored.hindi[post] = is_hindi
        for post, (of_stretches, is_hindi) in self._ours.items():
            for scores in (scored.scores, scored.text_scores):
                scores[post] = worst_of(np.vstack([scores[post], of_stretches]))
            scored.hindi[post] = is_hindi

    def _read_originals(self, posts: list[int]) -> Floats:
        """Note which of these posts are Hindi, and return their strangeness."""
        tokens = tokenise([self._originals[post] for post in posts], self._ensemble.lexicon)
        evidence = np.bincount(tokens.posts, hand_features(tokens)[:, HINDI_EVIDENCE] * tokens.lengths, len(posts))
        self._hindi.update(zip(posts, (evidence > HINDI_MARGIN).tolist(), strict=True))
        return strangeness(tokens, len(posts))

    def _score_ours(self, stretches: list[Stretch], found: dict[int, str]) -> dict[int, tuple[Floats, bool]]:
        if not stretches:
            return {}
        texts = list(dict.fromkeys(stretch.text for stretch in stretches))
        alone, row_of = self._ensemble.score(texts), {text: row for row, text in enumerate(texts)}
        toxicities = alone.scores[:, COLUMN["toxicity"]].tolist()
        ours: dict[int, list[int]] = {}
        for post, text, is_sure in stretches:
            toxicity = toxicities[row_of[text]]
            is_blatant = toxicity > _BLATANT and " " in text and text.isascii()
            # Swedish "är slut" and German "in die" are not ours.
            if is_sure or is_blatant or (toxicity > _ABUSIVE and not is_certainly(found.get(post), text)):
                ours.setdefault(post, []).append(row_of[text])
        # A lone word may be that language's own, as French "retard" is.
        divisors = np.array([1 if " " in text else OUT_OF_CONTEXT for text in texts], np.float32)
        scores = with_odds_divided(alone.scores, divisors)
        return {post: (scores[rows], bool(alone.hindi[rows].mean() > 0.5)) for post, rows in ours.items()}
