"""Gather the texts of a data folder for a teacher to label. None is in a dev or test split."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from postwarden.models.errors import SettingError
from postwarden.training.augmenting.sentences import split_sentences
from postwarden.training.labelled import read_table
from postwarden.training.sources import read_source, squeeze
from postwarden.training.teaching.files import Text, read_texts
from postwarden.training.teaching.lessons import read_lessons

_SOURCES = {"en": ("trac1-en", "olid", "jigsaw", "hatemoji", "davidson", "edos"), "hi": ("trac1-hi", "uli-hi")}
_UNLABELLED = {"en": "unlabelled/tweets_en.txt", "hi": "unlabelled/tweets_hinglish.txt"}
_WITH_DEV_ROWS = ("trac1-en", "trac1-hi", "olid", "jigsaw", "uli-hi")
_TESTS = ("trac1/*_gold.csv", "olid/testset-*.tsv", "jigsaw/test.csv")
_FEWEST_WORDS, _MOST_WORDS, _SPLICED_SHARE, _SEED = 3, 40, 0.5, 1
NAMES = ("en_posts.csv", "en_derived.csv", "hi.csv")  # `teach` makes the default recipe's files of these.


def gather_texts(data: Path) -> list[list[Text]]:
    """The rows of each of NAMES."""
    try:
        seen = _held_out(data)
        english, hindi = (list(_unseen(_posts(data, language), seen)) for language in ("en", "hi"))
    except FileNotFoundError as error:
        raise SettingError(f"{error.filename} is missing: `postwarden data fetch` gets it, or says how to") from None
    return [english, list(_unseen(_derived(english), seen)), [*hindi, *_unseen(_derived(hindi), seen)]]


def _held_out(data: Path) -> set[str]:
    dev = [text for name in _WITH_DEV_ROWS for text in read_source(name, data).dev.texts]
    test = [row["text"] for pattern in _TESTS for path in data.glob(pattern) for row in read_table(path)]
    return set(map(squeeze, dev + test))


def _posts(data: Path, language: str) -> Iterator[Text]:
    # With no origin, which `teach` takes for a post, and cuts to length.
    yield from (Text(text, language, "") for text in read_lessons(data, _SOURCES[language], (), _SEED).texts)
    if (unlabelled := data / _UNLABELLED[language]).is_file():
        yield from (Text(entry.text, language, "") for entry in read_texts(unlabelled))


def _derived(posts: Sequence[Text]) -> Iterator[Text]:
    """Single sentences, crops and splices, which show the student what in a post earned its label."""
    random = Random(_SEED)

    def crop(post: Text) -> list[str]:
        words = post.text.split()
        length = random.randint(min(_FEWEST_WORDS, len(words)), min(_MOST_WORDS, len(words)))
        start = random.randint(0, len(words) - length)
        return words[start : start + length]

    for post in posts:
        for sentence in split_sentences(post.text):
            if _FEWEST_WORDS <= len(sentence.split()) <= _MOST_WORDS:
                yield Text(sentence, post.language, "sentence")
        words = crop(post) + (crop(random.choice(posts)) if random.random() < _SPLICED_SHARE else [])
        yield Text(" ".join(words), post.language, "altered")


def _unseen(texts: Iterator[Text], seen: set[str]) -> Iterator[Text]:
    for entry in texts:
        if entry.text not in seen:
            seen.add(entry.text)
            yield entry
