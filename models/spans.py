"""Mark the words that got a post flagged.

The ensemble scores each word alone, its neighbourhood, and that neighbourhood without it. Trees fitted on spans that
people marked turn those scores into the word's own. The work is linear in the post's length.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.bundle import SpanModel
from postwarden.models.ensemble import Ensemble
from postwarden.models.tasks import COLUMN
from postwarden.models.text.lexicon import BLAME
from postwarden.models.text.scan import HASHTAG_WORD, SIGN, WORD
from postwarden.models.text.tokens import Tokens, passes, tokenise
from postwarden.models.text.words import CAPITALS, FIRST_OFFSET, LAST_OFFSET, LENGTH, SPAN_KIND
from postwarden.models.trees import parse_forest, raw_scores

type Span = dict[str, Any]
_REACH = 3  # Tokens on each side.
_SIGNALS = [COLUMN[name] for name in ("toxicity", "NOT", "insult", "profanity", "threat", "identity_attack")]
_REST_OF_LETTER = re.compile(r"(?:(?<=&)(?:amp;)*#?\w+;)?[\u0300-\u036f\ufe0f]*")  # An entity, or accents.
_RUNNER_UP = 0.6  # Where no word reaches the threshold: the share of the best one's score that is enough.


class Explainer:
    def __init__(self, model: SpanModel, ensemble: Ensemble) -> None:
        self._forest, self._threshold, self._ensemble = parse_forest(model.booster), model.threshold, ensemble

    def spans(self, texts: Sequence[str]) -> list[list[Span]]:
        found: list[list[Span]] = []
        for part in passes(texts):
            tokens = tokenise(texts[part], self._ensemble.lexicon)
            logits = raw_scores(self._forest, word_features(tokens, self._ensemble))[:, 0]
            found += mark(texts[part], tokens, 1 / (1 + np.exp(-logits)), self._threshold)
        return found


def word_features(tokens: Tokens, ensemble: Ensemble) -> Floats:
    """A row for each token."""
    places, posts = np.arange(len(tokens.ids)), tokens.post_of_each()
    around = places[:, None] + np.arange(-_REACH, _REACH + 1)
    in_post = posts.take(around, mode="clip") == posts[:, None]
    in_post &= (around >= 0) & (around < len(places))
    others = in_post & ((around != places[:, None]) | (in_post.sum(axis=1, keepdims=True) == 1))

    def logits(chosen: np.ndarray, lengths: np.ndarray) -> Floats:
        lengths, starts = lengths.astype(np.int32), (lengths.cumsum() - lengths).astype(np.int32)
        passages = tokens._replace(ids=tokens.ids[chosen], shapes=tokens.shapes[chosen], starts=starts, lengths=lengths)
        scores = ensemble.passage_scores(passages)[:, _SIGNALS].clip(1e-6, 1 - 1e-6)
        odds: Floats = np.log(scores / (1 - scores))
        return odds

    distinct, which = _typed_alike(tokens)
    alone = logits(distinct, np.ones(len(distinct)))[which]
    near, without = (logits(around[chosen], chosen.sum(axis=1)) for chosen in (in_post, others))
    own = np.column_stack([alone[:, 0], near[:, 0] - without[:, 0], tokens.traits[tokens.ids, BLAME]])
    _, firsts, post_of = np.unique(posts, return_index=True, return_inverse=True)
    ranked = np.column_stack([own, near[:, 0]])
    behind_best = ranked - np.maximum.reduceat(ranked, firsts)[post_of]
    neighbours = [own.take(around[:, side], 0, mode="clip") * in_post[:, [side]] for side in (_REACH - 1, _REACH + 1)]
    sizes = np.column_stack([tokens.shapes[:, [LENGTH, SPAN_KIND]], np.bincount(post_of)[post_of]])
    parts = [alone, near, near - without, tokens.traits[tokens.ids], behind_best, *neighbours, sizes]
    return np.hstack(parts, dtype=np.float32)


def _typed_alike(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """One token of each set that differ only in where they stand, and each token's set."""
    extents = tokens.shapes[:, LAST_OFFSET] - tokens.shapes[:, FIRST_OFFSET]
    rows = np.column_stack([tokens.ids, extents, *tokens.shapes.T[[LENGTH, CAPITALS, SPAN_KIND]]])
    as_strings = rows.view(f"S{rows.shape[1] * rows.itemsize}")[:, 0]  # They sort far faster than rows.
    return np.unique(as_strings, return_index=True, return_inverse=True)[1:]


def mark(texts: Sequence[str], tokens: Tokens, scores: Floats, threshold: float) -> list[list[Span]]:
    """Every post with a word in it gets a span. Marked words with only a space between them share one."""
    posts, kinds = tokens.post_of_each(), tokens.shapes[:, SPAN_KIND]
    scores, best = scores * np.isin(kinds, (WORD, HASHTAG_WORD, SIGN)), np.zeros(len(texts))
    np.maximum.at(best, posts, scores)
    spans: list[list[Span]] = [[] for _ in texts]
    for token in np.flatnonzero((scores > 0) & (scores >= np.minimum(threshold, _RUNNER_UP * best[posts]))):
        start, last = tokens.shapes[token, [FIRST_OFFSET, LAST_OFFSET]].tolist()
        spans[posts[token]].append({"start": start, "end": last + 1, "score": round(float(scores[token]), 4)})
    return list(map(merged, texts, spans, strict=True))


def merged(text: str, spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span["start"]):
        span["end"] = _REST_OF_LETTER.match(text, span["end"]).end()  # type: ignore[union-attr]
        if kept and text[kept[-1]["end"] : span["start"]] in ("", " "):
            kept[-1] |= {name: max(kept[-1][name], span[name]) for name in ("end", "score")}
        else:
            kept.append(span)
    return kept
