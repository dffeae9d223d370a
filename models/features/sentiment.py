"""VADER (Hutto and Gilbert 2014) in full, as two of the papers use it."""

from functools import cache

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

POLARITIES = ("pos", "neg", "neu", "compound")
_LONGEST_TOKEN = 32  # VADER spells each emoji out as words, and its time grows with the square of their number.
_LONGEST_TEXT = 1000


def polarities(typed: list[str]) -> list[float]:
    scores = _analyser().polarity_scores(" ".join(token[:_LONGEST_TOKEN] for token in typed)[:_LONGEST_TEXT])
    return [scores[name] for name in POLARITIES]


def valence(token: str) -> float:
    return float(_analyser().lexicon.get(token.lower(), 0))


@cache
def _analyser() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
