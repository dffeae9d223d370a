"""Join the teacher's labels, people's and the synthetic rows into what the members learn from."""

from dataclasses import dataclass

import numpy as np

from postwarden.models.tasks import ATTRIBUTES, COLUMN
from postwarden.models.text.lexicon import Lexicon
from postwarden.training.recipe import TeacherRecipe
from postwarden.training.rows import Rows, human_rows, join
from postwarden.training.sources import Source, TeacherRows, squeeze
from postwarden.training.synthetic.grower import Grower
from postwarden.training.synthetic.phrasebook import Phrasebook

# Where a group's name was put into a post and the teacher is this unsure, its doubt is mostly the name's doing.
_UNSURE = (0.08, 0.8)


@dataclass(frozen=True)
class Distilled:
    by_teacher: Rows  # With people's labels mixed in.
    by_people: Rows
    real_posts: list[str]
    withheld: Rows  # From all of the above, for the stacker.


def distil(
    teacher: TeacherRows,
    sources: list[Source],
    books: list[Phrasebook],
    lexicon: Lexicon,
    recipe: TeacherRecipe,
    seed: int,
) -> Distilled:
    rows, by_people = _mix_in_human_labels(teacher, sources, recipe)
    toxicity = rows.targets[:, COLUMN["toxicity"]]
    trusted = ~(teacher.names_group & (toxicity > _UNSURE[0]) & (toxicity < _UNSURE[1]))
    withheld = (np.random.default_rng(seed).random(len(rows.texts)) < recipe.withheld_share) & ~by_people
    hindi, real_posts = (rows.take(np.flatnonzero(chosen)) for chosen in (teacher.hindi, ~withheld & teacher.real))
    grower = Grower(books, real_posts, hindi, lexicon, recipe, seed)

    def grown(chosen: np.ndarray, share: float) -> Rows:
        parts = []
        for language, rows_in_it in (("en", chosen & ~teacher.hindi), ("hi", chosen & teacher.hindi)):
            real, derived = (rows.take(np.flatnonzero(rows_in_it & kind)) for kind in (teacher.real, ~teacher.real))
            parts.append(grower.grow(language, real, derived, share))
        return join(parts)

    human = join([human_rows(source.train) for source in sources])
    return Distilled(
        by_teacher=grown(trusted & ~withheld, 1.0),
        by_people=grower.with_stray_words(join([human, *grower.sentences(("en", "hi"), share=0.1)])),
        real_posts=real_posts.texts,
        withheld=grown(trusted & withheld, recipe.withheld_share),
    )


def _mix_in_human_labels(teacher: TeacherRows, sources: list[Source], recipe: TeacherRecipe) -> tuple[Rows, np.ndarray]:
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
