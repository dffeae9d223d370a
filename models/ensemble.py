"""From texts to scores: every member reads each passage, and a post is as bad as its worst passage."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Hashes
from postwarden.models.bundle import Bundle
from postwarden.models.device import CPU
from postwarden.models.excerpts import with_excerpts
from postwarden.models.features.hand import HINDI_EVIDENCE
from postwarden.models.hashtags.member import FreshVectors
from postwarden.models.hashtags.space import ABSENT, is_vector, rows_of
from postwarden.models.members import Members, Reading
from postwarden.models.passages import post_scores
from postwarden.models.tasks import OUTPUTS
from postwarden.models.text.tokens import CHARACTERS_A_PASS, Tokens, passes, tokenise

# Sees each pass of a batch in turn, and gives the tokens to score. A text that is left with none counts as empty.
type Screen = Callable[[Sequence[str], Tokens], Tokens]

HINDI_MARGIN = 1.2  # English is the likelier beforehand, which settles words of both languages, such as "hi".


class Scored(NamedTuple):
    """A row for each text."""

    scores: Floats  # Meaningless where the text is empty or foreign.
    text_scores: Floats  # As they would be if no hashtag had a vector.
    hindi: NDArray[np.bool_]
    empty: NDArray[np.bool_]
    foreign: NDArray[np.bool_]  # For the caller to settle.


class Ensemble:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self.lexicon, self._stacker = bundle.lexicon, bundle.stacker
        self.members = Members(bundle.members, device)
        # The fastest on a CPU. A GPU wants more at once.
        self._characters_a_pass = CHARACTERS_A_PASS * (2 if device == CPU else 4)

    def score(self, texts: Sequence[str], fresh: FreshVectors | None = None, screen: Screen | None = None) -> Scored:
        if not self.members.give_features:
            return self._score(texts, fresh, screen)
        # Thousands of features a passage would fill memory if they were kept for a whole batch.
        parts = [self._score(texts[part], fresh, screen) for part in passes(texts)]
        return Scored(*map(np.concatenate, zip(*parts, strict=True)))

    def _score(self, texts: Sequence[str], fresh: FreshVectors | None, screen: Screen | None) -> Scored:
        reading = self._read(texts, screen)
        if not (fresh and self.members.hashtags and len(tags := np.unique(reading.tag_hashes))):
            return self._stack(reading, len(texts))
        vectors = fresh(tags)

        def fetched(hashes: Hashes) -> Floats:
            return vectors[np.searchsorted(tags, hashes)]

        scored = self._stack(reading, len(texts), fetched)
        # The text members read a meaning into any letters, and as strongly as a vector speaks. So where the stream has
        # taught a tag whose name spells nothing, the post is scored again without the name. `text_scores` keep it.
        learnt = tags[is_vector(vectors) & (rows_of(self.members.hashtags.space.tag_hashes, tags) == ABSENT)]
        if len(posts := np.unique(reading.tag_posts[reading.tag_is_opaque & np.isin(reading.tag_hashes, learnt)])):
            again = self._stack(self._read([texts[post] for post in posts], hidden_tags=learnt), len(posts), fetched)
            scored.scores[posts[~again.empty]] = again.scores[~again.empty]
        return scored

    def passage_scores(self, tokens: Tokens) -> Floats:
        """From the text alone."""
        reading = self.members.read(tokens._replace(posts=np.zeros_like(tokens.starts)))
        without_tags = reading._replace(tag_posts=reading.tag_posts[:0], tag_hashes=reading.tag_hashes[:0])
        return self._stacker.scores(*self.members.with_tags(without_tags)[:2])

    def _read(self, texts: Sequence[str], screen: Screen | None = None, hidden_tags: Hashes | None = None) -> Reading:
        parts = []
        for part in passes(texts, self._characters_a_pass):
            tokens = tokenise(texts[part], self.lexicon, hidden_tags)
            tokens, is_excerpt = with_excerpts(screen(texts[part], tokens) if screen else tokens, self.members.scout)
            parts.append(self.members.read(tokens, part.start)._replace(is_excerpt=is_excerpt))
        return parts[0] if len(parts) == 1 else Reading(*map(np.concatenate, zip(*parts, strict=True)))

    def _stack(self, reading: Reading, count: int, fresh: FreshVectors | None = None) -> Scored:
        logits, features, from_tags = self.members.with_tags(reading, fresh)
        scores = text_scores = self._stacker.scores(logits, features)
        if (tagged := from_tags.any(axis=1)).any():
            from_tags[:], text_scores = 0, scores.copy()
            text_scores[tagged] = self._stacker.scores(logits[tagged], features[tagged])

        blank, no = np.ones((count, OUTPUTS), np.float32), np.zeros(count, bool)
        scored = Scored(blank, blank.copy(), no, ~no, no.copy())
        posts, firsts = np.unique(reading.posts, return_index=True)
        scored.scores[posts] = scored.text_scores[posts] = post_scores(scores, reading.is_excerpt, firsts)
        if text_scores is not scores:
            scored.text_scores[posts] = post_scores(text_scores, reading.is_excerpt, firsts)
        evidence = np.add.reduceat(reading.features[:, HINDI_EVIDENCE] * reading.lengths, firsts)
        scored.hindi[posts] = evidence > HINDI_MARGIN
        scored.empty[posts] = False
        return scored
