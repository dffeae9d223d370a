"""Train a recipe, step by step, into a bundle."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from models.bundle import CARD, MANIFEST, Bundle, save_bundle
from models.errors import SettingError
from models.members import StoredMember
from models.text.lexicon import Lexicon
from models.text.tokens import tokenise
from training.card import model_card
from training.corpus import Corpus, build_corpus
from training.descent import Examples
from training.fit_hashtags import fit_hashtags
from training.fit_lexicon import fit_lexicon
from training.fit_members import fit_char_ngrams, fit_gru, fit_hand_features, fit_word_ngrams
from training.fit_spans import with_spans
from training.fit_stacker import fit_stacker
from training.labelled import concatenate
from training.recipe import Recipe
from training.sources import Source, read_source, read_teacher
from training.stack_rows import build_stack
from training.synthetic.sentences import load_phrasebooks
from training.validation import ENSEMBLE, Dev, validate

log = logging.getLogger(__name__)


def train(recipe: Recipe, data: Path, out: Path) -> str:
    """Write the bundle, and return its label."""
    _claim(out)
    log.info("Reading the data")
    sources = {name: read_source(name, data) for name in recipe.data.sources}
    teacher = read_teacher([data / file for file in recipe.data.teacher])
    books = load_phrasebooks()
    lexicon = fit_lexicon(teacher, books, data, recipe.data)
    corpus = build_corpus(teacher, list(sources.values()), books, lexicon, recipe.data, recipe.seed)

    log.info("Training the members")
    members = list(_fit_members(corpus, lexicon, recipe))

    dev = _dev_rows(sources, lexicon)
    log.info("Fitting the stacker on %d dev rows and %d withheld ones", len(dev.sources), len(corpus.withheld.texts))
    stack = build_stack(members, lexicon, dev, corpus.withheld, recipe)
    validations = validate(stack, dev, [member.kind for member in members], recipe.stacker, recipe.seed)
    stacker = replace(fit_stacker(stack, recipe.stacker, recipe.seed), calibration=validations[ENSEMBLE].calibration)
    bundle = Bundle(recipe.name, lexicon, members, stacker, validations[ENSEMBLE].answer_weights)
    if recipe.spans:
        log.info("Fitting the spans")
        bundle = with_spans(bundle, data, recipe.spans, recipe.seed)

    label = save_bundle(bundle, out)
    (out / CARD).write_text(model_card(label, recipe, len(corpus.by_teacher.texts), validations), "utf-8")
    return label


def _claim(out: Path) -> None:
    """Fail now, not after the training, and write over nobody's files."""
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        held = "a bundle" if (out / MANIFEST).exists() else "other files"
        raise SettingError(f"{out} already holds {held}: give --out a new or empty folder")


def _fit_members(corpus: Corpus, lexicon: Lexicon, recipe: Recipe) -> Iterator[StoredMember]:
    examples = {"teacher": Examples.of(corpus.by_teacher, lexicon), "people": Examples.of(corpus.by_people, lexicon)}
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
    if hashtags := recipe.hashtags:
        yield fit_hashtags(corpus.real_posts, lexicon, examples[hashtags.schedule.labels], hashtags, recipe.seed)


def _dev_rows(sources: dict[str, Source], lexicon: Lexicon) -> Dev:
    """Those of one passage: the stacker judges passages, and a long post's label doesn't say which earned it."""
    parts = {
        name: source.dev.where(
            np.bincount(tokenise(source.dev.texts, lexicon).posts, minlength=len(source.dev.texts)) == 1
        )
        for name, source in sources.items()
    }
    return Dev(concatenate(list(parts.values())), [name for name, part in parts.items() for _ in part.texts])
