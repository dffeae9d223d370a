"""Run the members on the rows that the stacker learns from."""

import re
from dataclasses import replace
from random import Random

import numpy as np

from models.members import Members, StoredMember
from models.text.lexicon import Lexicon
from models.text.tokens import tokenise
from training.descent import Examples
from training.fit_stacker import Stack
from training.recipe import Recipe
from training.rows import Rows, human_rows, join
from training.synthetic.noise import invented_name
from training.validation import Dev

_TAG = re.compile(r"(?<=(?<!&)#)[\w\u0900-\u0963]+")


def build_stack(stored: list[StoredMember], lexicon: Lexicon, dev: Dev, withheld: Rows, recipe: Recipe) -> Stack:
    """The dev rows come first. The members run as they will be served, rounding and all."""
    weighted = replace(withheld, weights=withheld.weights * recipe.stacker.teacher_weight)
    rows = as_written = known = join([human_rows(dev.labelled), weighted])
    if recipe.hashtags:
        # The text members have learnt the training tags by name, which leaves a vector nothing to add. Its worth
        # shows on a tag that they can't read, so tagged rows come again with new names and the same vectors.
        tagged = withheld.take(np.unique(tokenise(withheld.texts, lexicon).tags.posts))
        tagged = replace(tagged, weights=tagged.weights * recipe.hashtags.renamed_weight)
        random = Random(recipe.seed)
        renamed = [_TAG.sub(lambda _: invented_name(random), text) for text in tagged.texts]
        rows, as_written = join([known, replace(tagged, texts=renamed)]), join([known, tagged])
    members, examples = Members(stored), Examples.of(rows, lexicon)
    reading = members.read(examples.tokens._replace(tags=tokenise(as_written.texts, lexicon).tags))
    return Stack(members.logits(reading), reading.features, examples.targets, examples.weights)
