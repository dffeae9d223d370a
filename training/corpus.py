"""Join the teacher's labels and people's into the rows that the members learn from."""

from dataclasses import dataclass
from itertools import compress, cycle, islice
from string import ascii_lowercase

import numpy as np

from models.arrays import Floats
from models.tasks import COLUMN
from training.labelled import Labelled
from training.recipe import DataRecipe
from training.sources import Source, TeacherRows, squeeze

_HARMLESS = 0.9  # A filler's least score for each of NAG and NOT.
_PADDED_WORDS = (30, 120)


@dataclass(frozen=True)
class Rows:
    texts: list[str]
    targets: Floats  # NaN where a row has no label.
    weights: Floats


@dataclass(frozen=True)
class Corpus:
    by_teacher: Rows  # With people's labels mixed in.
    by_people: Rows
    real_posts: list[str]  # For the hashtag graph.
    withheld: Rows  # From all of the above, for the stacker.


def build_corpus(teacher: TeacherRows, sources: list[Source], recipe: DataRecipe, seed: int) -> Corpus:
    random = np.random.default_rng(seed)
    rows, by_people = _mix_in_human_labels(teacher, sources, recipe)
    withheld = (random.random(len(rows.texts)) < recipe.withheld_share) & ~by_people
    hindi = np.array(teacher.hindi)
    parts = []
    for chosen in (~withheld, withheld):
        languages = [take(rows, np.flatnonzero(chosen & (hindi == is_hindi))) for is_hindi in (False, True)]
        parts.append(join(languages + [_padded(part, recipe.padded_share, random) for part in languages]))
    human = join([human_rows(source.train) for source in sources])
    return Corpus(
        by_teacher=_with_invented_tags(parts[0], recipe.invented_tag_share, random),
        by_people=_with_invented_tags(human, recipe.invented_tag_share, random),
        real_posts=list(compress(teacher.texts, ~withheld & teacher.real)),
        withheld=parts[1],
    )


def invented_name(random: np.random.Generator) -> str:
    """Half the time something that could be said aloud, else any letters; now and then with a number."""
    alphabets = ("bcdfghjklmnprstvwxyz", "aeiouy", "bfglmnprstxz") if random.random() < 0.5 else (ascii_lowercase,) * 3
    name = "".join(
        letters[random.integers(len(letters))] for letters in islice(cycle(alphabets), int(random.integers(4, 12)))
    )
    return f"{name}{random.integers(3000)}" if random.random() < 0.15 else name


def human_rows(labelled: Labelled) -> Rows:
    return Rows(labelled.texts, labelled.targets(), np.ones(len(labelled.texts), np.float32))


def join(parts: list[Rows]) -> Rows:
    return Rows(
        [text for part in parts for text in part.texts],
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def take(rows: Rows, chosen: np.ndarray) -> Rows:
    return Rows([rows.texts[row] for row in chosen], rows.targets[chosen], rows.weights[chosen])


def _mix_in_human_labels(teacher: TeacherRows, sources: list[Source], recipe: DataRecipe) -> tuple[Rows, np.ndarray]:
    row_of = {text: row for row, text in enumerate(teacher.texts)}
    human = np.full_like(teacher.scores, np.nan)
    for source in sources:
        for text, targets in zip(source.train.texts, source.train.targets(), strict=True):
            if (row := row_of.get(squeeze(text))) is not None:
                human[row] = np.where(np.isnan(targets), human[row], targets)
    mixed = teacher.scores + recipe.human_share * np.nan_to_num(human - teacher.scores)
    by_people = np.isfinite(human).sum(axis=1) > 0
    weights = np.select([by_people, np.array(teacher.real)], [recipe.human_weight, 1.0], recipe.derived_weight)
    return Rows(teacher.texts, mixed, weights.astype(np.float32)), by_people


def _with_invented_tags(rows: Rows, share: float, random: np.random.Generator) -> Rows:
    """Rows keep their labels, so the members learn to lean less on a tag's letters."""
    texts = list(rows.texts)
    for row in np.flatnonzero(random.random(len(texts)) < share):
        words = texts[row].split(" ")
        words.insert(
            random.choice([len(words), int(random.integers(len(words)))], p=[0.7, 0.3]), f"#{invented_name(random)}"
        )
        texts[row] = " ".join(words)
    return Rows(texts, rows.targets, rows.weights)


def _padded(rows: Rows, share: float, random: np.random.Generator) -> Rows:
    """Rows set among harmless ones, with their own labels: neither abuse nor its absence depends on length."""
    fillers = np.flatnonzero(rows.targets[:, [COLUMN["NAG"], COLUMN["NOT"]]].min(axis=1) > _HARMLESS)
    short = np.array([text.count(" ") < _PADDED_WORDS[0] for text in rows.texts], bool)
    fillers = fillers[short[fillers]]
    cores = take(rows, np.flatnonzero(short & (random.random(len(short)) < share) & (len(fillers) > 0)))
    texts = []
    for core in cores.texts:
        pieces, room = [core], random.integers(*_PADDED_WORDS) - core.count(" ")
        while (room := room - (filler := rows.texts[fillers[random.integers(len(fillers))]]).count(" ") - 1) > 0:
            pieces.insert(random.integers(len(pieces) + 1), filler)
        texts.append(" ".join(pieces))
    return Rows(texts, cores.targets, cores.weights)
