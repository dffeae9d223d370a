"""Settle which posts are in another language."""

from collections.abc import Sequence

import numpy as np

from models.ensemble import Ensemble, Scored
from models.language.detector import DOUBTFUL, foreign_language, is_certainly
from models.language.familiarity import familiar_stretches
from models.passages import OUT_OF_CONTEXT, with_odds_divided, worst_of
from models.tasks import COLUMN

_ABUSIVE, _BLATANT = 0.8, 0.9  # Of toxicity.
_LONG = 200  # Characters.


def set_aside_foreign(texts: Sequence[str], scored: Scored, ensemble: Ensemble) -> dict[int, str]:
    """Return the language of each such post.

    One with a clause of English or Hindi in it, or an abusive word of them, is not among them. Its scores become the
    worst of its own and those stretches'.
    """
    doubtful = np.flatnonzero(scored.strangeness > DOUBTFUL).tolist()
    found = {post: code for post in doubtful if (code := foreign_language(texts[post], scored.strangeness[post]))}
    # Long padding drowns an insult even where the detector can't name its language.
    padded = [post for post in doubtful if post in found or len(texts[post]) > _LONG]
    by_post = familiar_stretches([texts[post] for post in padded], ensemble.lexicon) if padded else []
    if not (stretches := [(post, stretch) for post, each in zip(padded, by_post, strict=True) for stretch in each]):
        return found
    alone = ensemble.score([stretch.text for _, stretch in stretches])
    toxicities = alone.scores[:, COLUMN["toxicity"]].tolist()
    # A lone word may be that language's own, as French "retard" is.
    divisors = np.array([1 if " " in stretch.text else OUT_OF_CONTEXT for _, stretch in stretches], np.float32)
    alone = alone._replace(scores=with_odds_divided(alone.scores, divisors))
    ours: dict[int, list[int]] = {}
    for row, ((post, stretch), toxicity) in enumerate(zip(stretches, toxicities, strict=True)):
        is_blatant = toxicity > _BLATANT and " " in stretch.text and stretch.text.isascii()
        # Swedish "är slut" and German "in die" are not ours.
        if stretch.is_sure or is_blatant or (toxicity > _ABUSIVE and not is_certainly(found.get(post), stretch.text)):
            ours.setdefault(post, []).append(row)
    for post, rows in ours.items():
        for scores in (scored.scores, scored.text_scores):
            scores[post] = worst_of(np.vstack([scores[post], alone.scores[rows]]))
        scored.hindi[post] = alone.hindi[rows].mean() > 0.5
    return {post: code for post, code in found.items() if post not in ours}
