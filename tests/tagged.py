"""Posts that teach a tag to be abusive or friendly."""

from itertools import product

AMBIGUOUS = ["look at these people again", "well that is typical of them", "did you see what he did"]
_ABUSE = product(
    ("these stupid", "shut up you filthy", "what a bunch of pathetic", "I hate those disgusting"),
    ("idiots", "morons", "liars", "losers", "scumbags"),
    ("go to hell", "fuck off", "total garbage"),
)
_WARMTH = product(
    ("such a lovely", "thankful for this beautiful", "what a wonderful", "enjoying a sunny"),
    ("morning", "weekend", "garden", "picnic", "birthday"),
    ("with friends", "with my family", "so blessed"),
)
ABUSIVE, FRIENDLY = ([" ".join(parts) for parts in phrases] for phrases in (_ABUSE, _WARMTH))


def with_tag(texts, tag):
    return [f"{text} #{tag}" for text in texts]
