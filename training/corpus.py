"""Join the teacher's labels, people's and the synthetic rows into what the members learn from."""

from dataclasses import dataclass
from random import Random

import numpy as np

from models.tasks import ATTRIBUTES, COLUMN
from models.text.lexicon import Lexicon
from training.recipe import DataRecipe
from training.rows import Rows, human_rows, join
from training.sources import Source, TeacherRows, squeeze
from training.synthetic.counterfactuals import with_groups_added, with_groups_swapped, without_hostile_words
from training.synthetic.noise import fragment, misspelt, padded, with_invented_word
from training.synthetic.phrasebook import Phrasebook
from training.synthetic.scripts import Transliterator
from training.synthetic.sentences import sentences

# Where a group's name was put into a post and the teacher is this unsure, its doubt is mostly the name's doing.
_UNSURE = (0.08, 0.8)


@dataclass(frozen=True)
class Corpus:
    by_teacher: Rows  # With people's labels mixed in.
    by_people: Rows
    real_posts: list[str]  # For the hashtag graph.
    withheld: Rows  # From all of the above, for the stacker.


def build_corpus(
    teacher: TeacherRows,
    sources: list[Source],
    books: list[Phrasebook],
    lexicon: Lexicon,
    recipe: DataRecipe,
    seed: int,
) -> Corpus:
    rows, by_people = _mix_in_human_labels(teacher, sources, recipe)
    toxicity = rows.targets[:, COLUMN["toxicity"]]
    trusted = ~(teacher.names_group & (toxicity > _UNSURE[0]) & (toxicity < _UNSURE[1]))
    withheld = (np.random.default_rng(seed).random(len(rows.texts)) < recipe.withheld_share) & ~by_people
    grower = _Grower(books, lexicon, recipe, seed, Transliterator(rows.take(np.flatnonzero(teacher.hindi)).texts))

    def grown(chosen: np.ndarray, share: float) -> Rows:
        parts = []
        for language, rows_in_it in (("en", chosen & ~teacher.hindi), ("hi", chosen & teacher.hindi)):
            real, derived = (rows.take(np.flatnonzero(rows_in_it & kind)) for kind in (teacher.real, ~teacher.real))
            parts.append(grower.grow(language, real, derived, share))
        return join(parts)

    human = join([human_rows(source.train) for source in sources])
    return Corpus(
        by_teacher=grown(trusted & ~withheld, 1.0),
        by_people=grower.with_invented_words(join([human, *grower.sentences(("en", "hi"), share=0.1)])),
        real_posts=rows.take(np.flatnonzero(~withheld & teacher.real)).texts,
        withheld=grown(trusted & withheld, recipe.withheld_share),
    )


class _Grower:
    """Adds the synthetic rows to one language's."""

    def __init__(
        self, books: list[Phrasebook], lexicon: Lexicon, recipe: DataRecipe, seed: int, transliterate: Transliterator
    ) -> None:
        self._books, self._lexicon, self._recipe, self._transliterate = books, lexicon, recipe, transliterate
        self._random, self._sampler = Random(seed), np.random.default_rng([seed, 1])

    def grow(self, language: str, real: Rows, derived: Rows, share: float) -> Rows:
        recipe, random, sampler = self._recipe, self._random, self._sampler
        parts = [real, derived, *self.sentences((language,), share)]
        for book in (book for book in self._books if book.language == language):
            parts += [with_groups_swapped(real, book, random), with_groups_added(real, book, self._lexicon, random)]
        if language == "hi":
            chosen = join([real, derived.sample(recipe.transliterated_share, sampler)])
            parts.append(chosen.rewritten(lambda text: self._transliterate(text, random)))
        rows = join(parts)
        slips = rows.sample(recipe.misspelt_share, sampler).rewritten(lambda text: misspelt(text, random))
        long = padded(rows.sample(recipe.padded_share, sampler), rows.harmless().texts, random)
        short = real.harmless().sample(recipe.fragment_share, sampler).rewritten(lambda text: fragment(text, random))
        return self.with_invented_words(join([rows, slips, long, without_hostile_words(short, self._lexicon)]))

    def sentences(self, languages: tuple[str, ...], share: float) -> list[Rows]:
        count = round(self._recipe.sentences_a_pattern * share)
        return [sentences(book, count, self._random) for book in self._books if book.language in languages]

    def with_invented_words(self, rows: Rows) -> Rows:
        share, random = self._recipe.invented_word_share, self._random
        return rows.rewritten(lambda text: with_invented_word(text, random) if random.random() < share else text)


def _mix_in_human_labels(teacher: TeacherRows, sources: list[Source], recipe: DataRecipe) -> tuple[Rows, np.ndarray]:
    row_of = {text: row for row, text in enumerate(teacher.texts)}
    human = np.full_like(teacher.scores, np.nan)
    for source in sources:
        for text, targets in zip(source.train.texts, source.train.targets(), strict=True):
            if (row := row_of.get(squeeze(text))) is not None:
                human[row] = np.where(np.isnan(targets), human[row], targets)
    mixed = teacher.scores + recipe.human_share * np.nan_to_num(human - teacher.scores)
    # Each attribute is a way of being toxic. The teacher forgets that, and finds identity attacks in harmless posts.
    mixed[:, ATTRIBUTES.columns] = np.minimum(mixed[:, ATTRIBUTES.columns], mixed[:, [COLUMN["toxicity"]]])
    by_people = np.isfinite(human).sum(axis=1) > 0
    weights = np.select([by_people, teacher.real], [recipe.human_weight, 1.0], recipe.derived_weight)
    return Rows(teacher.texts, mixed, weights.astype(np.float32)), by_people
