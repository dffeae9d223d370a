"""Changes to a text that should not change its label: slips of the hand, made-up words, harmless padding."""

from itertools import cycle, islice
from random import Random
from string import ascii_lowercase

from postwarden.training.rows import Rows

_PADDED_WORDS = (20, 125)
_LONGEST_PIECE, _LONGEST_PATCHWORK = 30, 14  # In words.
_LEETSPEAK = str.maketrans("aeiost", "431057"), str.maketrans("aisAIS", "@!$@!$")


def invented_name(random: Random) -> str:
    """Half the time something that could be said aloud, else any letters; now and then with a number."""
    alphabets = ("bcdfghjklmnprstvwxyz", "aeiouy", "bfglmnprstxz") if random.random() < 0.5 else (ascii_lowercase,) * 3
    name = "".join(map(random.choice, islice(cycle(alphabets), random.randrange(4, 12))))
    return f"{name}{random.randrange(3000)}" if random.random() < 0.15 else name


def with_stray_word(text: str, harmless_words: list[str], random: Random) -> str:
    """So that the members read less into the letters of a hashtag, a name or a word that they have seldom seen."""
    words, kind = text.split(" "), random.random()
    if kind < 0.25:
        words.insert(len(words) if random.random() < 0.7 else random.randrange(len(words)), f"#{invented_name(random)}")
    else:
        stray = invented_name(random).title() if kind < 0.4 or not harmless_words else random.choice(harmless_words)
        words.insert(random.randrange(len(words) + 1), stray)
    return " ".join(words)


def fragment(text: str, random: Random) -> str:
    """A word or three, or a made-up one. Few posts are that short, so the members would be guessing at them."""
    words, size = text.split(" "), random.choice([1, 1, 2, 3])
    start = random.randrange(max(len(words) - size, 0) + 1)
    return invented_name(random) if random.random() < 0.15 else " ".join(words[start : start + size])


def patchwork(text: str, others: list[str], harmless_words: list[str], random: Random) -> str:
    """A harmless text with pieces of others, and stray words, in place of some of its own.

    Nearly all real Hindi rows are quarrels, so the members would take any sentence that is new to them for one.
    """
    words = text.split(" ")[:_LONGEST_PATCHWORK]
    for _ in range(random.randint(2, 4)):
        patch = random.choice(harmless_words) if random.random() < 0.5 else fragment(random.choice(others), random)
        words[(place := random.randrange(len(words))) : place + 2] = [patch]
    return " ".join(words)


def misspelt(text: str, random: Random) -> str | None:
    """What the lexicon can't undo, the members have to read through."""
    words = text.split(" ")
    if random.random() < 0.05:
        return random.choice("-.").join(words)
    if not (long := [place for place, word in enumerate(words) if len(word) > 3 and word[0] not in "@#"]):
        return None
    for place in random.sample(long, min(len(long), random.randint(1, 3))):
        words[place] = _slip(words[place], random)
    return " ".join(words)


def padded(rows: Rows, fillers: list[str], random: Random) -> Rows:
    """Short rows set among harmless texts: neither abuse nor its absence depends on length."""
    fillers = [filler for filler in fillers if filler.count(" ") < _LONGEST_PIECE]

    def pad(text: str) -> str | None:
        if not fillers or text.count(" ") >= _LONGEST_PIECE:
            return None
        choices = [random.choice(fillers)] if random.random() < 0.2 else fillers  # Real padding is often one line.
        pieces, room = [], random.randrange(*_PADDED_WORDS) - text.count(" ")
        while (room := room - (filler := random.choice(choices)).count(" ") - 1) > 0:
            pieces.append(filler)
        pieces.insert(random.choice([0, len(pieces), random.randrange(len(pieces) + 1)]), text)
        return " ".join(pieces)

    return rows.rewritten(pad)


def _slip(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    return random.choice(
        [
            before + after,
            before + after[0] + letter + after[1:],
            before + after[0] + letter + after[1:],
            before + letter + letter + after,
            before + random.choice(word) + after,
            before + random.choice(" .-") + letter + after,
            before + "*" * random.randint(1, 2) + after[random.randrange(2) :],
            word.translate(random.choice(_LEETSPEAK)),
        ]
    )
