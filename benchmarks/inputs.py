"""Posts of each kind for the speed benchmarks. None is repeated to fill a run."""

import re
import string
from pathlib import Path
from random import Random

from postwarden.training.labelled import read_table

_LONGEST_CHAT_LINE = 40


def texts_in(data: Path, *files: str) -> list[str]:
    return list(dict.fromkeys(row["text"] for file in files for row in read_table(data / file)))


def tweets(data: Path) -> list[str]:
    return texts_in(data, "olid/olid-training-v1.0.tsv")


def many_posts(data: Path) -> list[str]:
    """Some 200,000, mostly tweets, in no order."""
    texts = texts_in(data, "unlabelled/tweets_en.txt", "davidson/labeled_data.csv", "edos/edos_labelled_aggregated.csv")
    texts += tweets(data) + texts_in(data, "trac1/agr_en_train.csv")
    Random(0).shuffle(texts)
    return texts


def new_words(posts: int, seed: int = 0) -> list[str]:
    """Sixteen random words each."""
    random = Random(seed)
    return [
        " ".join("".join(random.choices(string.ascii_lowercase, k=random.randint(5, 9))) for _ in range(16))
        for _ in range(posts)
    ]


def kinds(data: Path) -> dict[str, list[str]]:
    """Tweets come first, as the others are measured against them."""
    others, random = texts_in(data, "unlabelled/tweets_en.txt"), Random(0)
    tagged = [text for text in others if "#" in text][:15_000]
    emoji = [chr(code) for code in range(0x1F600, 0x1F650)]
    return {
        "OLID tweets": tweets(data),
        "EDOS posts": texts_in(data, "edos/edos_labelled_aggregated.csv")[:15_000],
        "chat-sized lines": [text for text in others if len(text) < _LONGEST_CHAT_LINE],
        "Wikipedia comments": texts_in(data, "jigsaw/train.csv")[:6000],
        "TRAC-1 Hindi posts": texts_in(data, "trac1/agr_hi_train.csv", "trac1/agr_hi_dev.csv"),
        "tweets with an emoji after each word": [
            " ".join(word + random.choice(emoji) for word in text.split()) for text in others[-10_000:]
        ],
        "tweets with hashtags": tagged,
        "tweets with a made-up tag each": [f"{text} #zq{number % 500}x" for number, text in enumerate(tagged)],
        "tweets whose long words are all new": [
            re.sub("[a-z]{6,}", lambda word: word[0][:3] + "".join(random.choices(string.ascii_lowercase, k=4)), text)
            for text in tweets(data)
        ],
        "posts of random words": new_words(10_000),
    }
