"""Add each kind of synthetic row to the rows of one language."""

from collections import defaultdict
from random import Random

import numpy as np

from postwarden.models.tasks import COLUMN
from postwarden.models.text.lexicon import Lexicon
from postwarden.training.recipe import TeacherRecipe
from postwarden.training.rows import Rows, join
from postwarden.training.synthetic.counterfactuals import with_groups_added, with_groups_swapped, without_hostile_words
from postwarden.training.synthetic.noise import fragment, misspelt, padded, patchwork, with_stray_word
from postwarden.training.synthetic.phrasebook import Phrasebook
from postwarden.training.synthetic.scripts import Transliterator
from postwarden.training.synthetic.sentences import sentences

_HARMLESS_WORD, _FEWEST_USES = 0.15, 3  # The mean toxicity of the rows that have it.


class Grower:
    def __init__(
        self, books: list[Phrasebook], real_posts: Rows, hindi: Rows, lexicon: Lexicon, recipe: TeacherRecipe, seed: int
    ) -> None:
        self._books, self._lexicon, self._recipe = books, lexicon, recipe
        self._random, self._sampler = Random(seed), np.random.default_rng([seed, 1])
        self._transliterate = Transliterator(join([hindi, *self.sentences(("hi",), share=0.2)]).texts)
        self._harmless_words = _harmless_words(join([real_posts, *self.sentences(("en", "hi"), share=1)]))

    def grow(self, language: str, real: Rows, derived: Rows, share: float) -> Rows:
        """`share` scales the number of phrasebook sentences."""
        recipe, random, sampler = self._recipe, self._random, self._sampler
        written = self.sentences((language,), share)
        parts = [real, derived, *written]
        calm = without_hostile_words(join(parts).harmless(), self._lexicon)
        if language == "hi":
            patched = [self._patched(calm, in_latin) for in_latin in (True, False)]
            calm, parts = join([calm, *patched]), parts + patched
        for book in (book for book in self._books if book.language == language):
            hosts = calm.sample(recipe.hindi_host_share if language == "hi" else recipe.english_host_share, sampler)
            parts += [with_groups_swapped(real, book, random), with_groups_added(hosts, book, random)]
        if language == "hi":
            chosen = join([real, join([derived, *written]).sample(recipe.transliterated_share, sampler)])
            parts.append(chosen.rewritten(lambda text: self._transliterate(text, random)))
        rows = join(parts)
        slips = rows.sample(recipe.misspelt_share, sampler).rewritten(lambda text: misspelt(text, random))
        long = padded(rows.sample(recipe.padded_share, sampler), rows.harmless().texts, random)
        short = calm.sample(recipe.fragment_share, sampler).rewritten(lambda text: fragment(text, random))
        return self.with_stray_words(join([rows, slips, long, short]))

    def _patched(self, calm: Rows, in_latin: bool) -> Rows:
        rows = calm.take(np.flatnonzero([text.isascii() == in_latin for text in calm.texts]))
        words = [word for word in self._harmless_words if word.isascii() == in_latin] or rows.texts
        return rows.rewritten(lambda text: patchwork(text, rows.texts, words, self._random))

    def sentences(self, languages: tuple[str, ...], share: float) -> list[Rows]:
        count, weight = round(self._recipe.sentences_a_pattern * share), self._recipe.harmless_sentence_weight
        return [sentences(book, count, weight, self._random) for book in self._books if book.language in languages]

    def with_stray_words(self, rows: Rows) -> Rows:
        share, words, random = self._recipe.stray_word_share, self._harmless_words, self._random
        return rows.rewritten(lambda text: with_stray_word(text, words, random) if random.random() < share else text)


def _harmless_words(rows: Rows) -> list[str]:
    """Each once, so that a rare one such as "chutney" is drawn as often as a common one."""
    toxicities = defaultdict(list)
    for text, toxicity in zip(rows.texts, rows.targets[:, COLUMN["toxicity"]].tolist(), strict=True):
        for word in text.lower().split():
            toxicities[word].append(toxicity)
    return [
        word
        for word, seen in toxicities.items()
        if len(seen) >= _FEWEST_USES and sum(seen) < _HARMLESS_WORD * len(seen) and word[0].isalpha()
    ]
