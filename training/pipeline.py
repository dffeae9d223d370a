"""Train a recipe, step by step, into a bundle."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from models.bundle import CARD, MANIFEST, Bundle, save_bundle
from models.errors import SettingError
from models.features.hand import hand_features
from models.members import StoredMember, all_logits
from models.text.lexicon import Lexicon
from models.text.tokens import tokenise
from training.card import model_card
from training.corpus import Rows, build_corpus, human_rows, join
from training.descent import Examples
from training.fit_lexicon import fit_lexicon
from training.fit_members import fit_char_ngrams, fit_gru, fit_hand_features, fit_word_ngrams
from training.fit_stacker import Stack, fit_stacker
from training.labelled import concatenate
from training.recipe import Recipe
from training.sources import Source, read_source, read_teacher
from training.validation import ENSEMBLE, Dev, validate

log = logging.getLogger(__name__)


def train(recipe: Recipe, data: Path, out: Path) -> str:
    """Write the bundle, and return its label."""
    _claim(out)
    log.info("Reading the data")
    sources = {name: read_source(name, data) for name in recipe.data.sources}
    teacher = read_teacher([data / file for file in recipe.data.teacher])
    lexicon = fit_lexicon(teacher, data, recipe.data)
    rows, withheld = build_corpus(teacher, list(sources.values()), recipe.data, recipe.seed)

    by_people = join([human_rows(source.train) for source in sources.values()])
    log.info(
        "Training the members on %d model-labelled rows and %d human-labelled", len(rows.texts), len(by_people.texts)
    )
    examples = {"teacher": Examples.of(rows, lexicon), "people": Examples.of(by_people, lexicon)}
    members = list(_fit_members(examples, recipe))

    dev = _dev_rows(sources, lexicon)
    log.info("Fitting the stacker on %d dev rows and %d withheld ones", len(dev.sources), len(withheld.texts))
    stack = _stack(members, lexicon, dev, withheld, recipe.stacker.teacher_weight)
    validations = validate(stack, dev, [member.kind for member in members], recipe.stacker, recipe.seed)
    stacker = fit_stacker(stack, recipe.stacker, recipe.seed)

    label = save_bundle(Bundle(recipe.name, lexicon, members, stacker, validations[ENSEMBLE].answer_weights), out)
    (out / CARD).write_text(model_card(label, recipe, len(rows.texts), validations), "utf-8")
    return label


def _claim(out: Path) -> None:
    """Fail now, not after the training, and write over nobody's files."""
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        held = "a bundle" if (out / MANIFEST).exists() else "other files"
        raise SettingError(f"{out} already holds {held}: give --out a new or empty folder")


def _fit_members(examples: dict[str, Examples], recipe: Recipe) -> Iterator[StoredMember]:
    torch.manual_seed(recipe.seed)
    # The operations are small. A second thread gains little, makes the result depend on the number of cores,
    # and is twenty times slower when something else wants a core.
    torch.set_num_threads(1)
    if recipe.gru:
        yield fit_gru(examples[recipe.gru.schedule.labels], recipe.gru)
    if recipe.char_ngrams:
        yield fit_char_ngrams(examples[recipe.char_ngrams.schedule.labels], recipe.char_ngrams)
    if recipe.word_ngrams:
        yield fit_word_ngrams(examples[recipe.word_ngrams.schedule.labels], recipe.word_ngrams)
    if recipe.hand_features:
        yield fit_hand_features(examples[recipe.hand_features.labels], recipe.hand_features)


def _dev_rows(sources: dict[str, Source], lexicon: Lexicon) -> Dev:
    """Those of one passage: the stacker judges passages, and a long post's label doesn't say which earned it."""
    parts = {
        name: source.dev.where(
            np.bincount(tokenise(source.dev.texts, lexicon).posts, minlength=len(source.dev.texts)) == 1
        )
        for name, source in sources.items()
    }
    return Dev(concatenate(list(parts.values())), [name for name, part in parts.items() for _ in part.texts])


def _stack(members: list[StoredMember], lexicon: Lexicon, dev: Dev, withheld: Rows, teacher_weight: float) -> Stack:
    """The members run as they will be served, rounding and all."""
    human = human_rows(dev.labelled)
    examples = Examples.of(
        join([human, Rows(withheld.texts, withheld.targets, withheld.weights * teacher_weight)]), lexicon
    )
    features = hand_features(examples.tokens)
    logits = all_logits([member.load() for member in members], examples.tokens, features)
    return Stack(logits, features, examples.targets, examples.weights)
