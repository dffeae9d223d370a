"""Gather the rows that a recipe's members and stacker learn from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from postwarden.models.bundle import PACKAGED, load_bundle
from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import USUAL_COLUMNS
from postwarden.models.text.lexicon import Lexicon
from postwarden.models.text.tokens import tokenise
from postwarden.training.distillation import distil
from postwarden.training.fit_lexicon import fit_lexicon
from postwarden.training.labelled import Labelled, concatenate
from postwarden.training.recipe import Recipe, TeacherRecipe
from postwarden.training.rows import Rows, human_rows, join, taught_tasks
from postwarden.training.sources import Source, is_public, read_source, read_teacher
from postwarden.training.synthetic.sentences import load_phrasebooks
from postwarden.training.translations import read_translations


@dataclass(frozen=True)
class Dev:
    """The rows that scores are reported on."""

    labelled: Labelled
    sources: list[str]  # For each row.


@dataclass(frozen=True)
class Corpus:
    lexicon: Lexicon
    by_labels: dict[str, Rows]  # For the members: `people`, and `teacher` if there is one.
    originals: list[str]  # For each of the people's rows: its text, or that of which it is a translation.
    real_posts: list[str]  # For the hashtag graph and the word vectors.
    dev: Dev
    for_stacker: Rows  # Beside the dev rows.


def gather(recipe: Recipe, data: Path) -> Corpus:
    if recipe.data.columns != USUAL_COLUMNS and all(map(is_public, recipe.data.sources)):
        raise SettingError(
            f"recipe {recipe.name} would ignore the column flags, as no source is a file of yours: leave them out"
        )
    sources = {name: read_source(name, data, recipe.data.columns) for name in recipe.data.sources}
    corpus = _distilled(recipe, recipe.teacher, sources, data) if recipe.teacher else _by_people(recipe, sources, data)
    if not taught_tasks(np.concatenate([corpus.dev.labelled.targets(), corpus.for_stacker.targets])):
        raise PostwardenError(
            "no task can be learnt: one needs rows of two classes or more, dev rows among them, and the attributes "
            "need all six labels; give more data, or use --recipe adapt"
        )
    return corpus


def _distilled(recipe: Recipe, options: TeacherRecipe, sources: dict[str, Source], data: Path) -> Corpus:
    teacher, books = read_teacher([data / file for file in options.files]), load_phrasebooks()
    lexicon = fit_lexicon(teacher, books, data, options)._replace(splits_mentions=recipe.data.split_mentions)
    rows = distil(teacher, list(sources.values()), books, lexicon, options, recipe.seed)
    by_labels, dev = {"teacher": rows.by_teacher, "people": rows.by_people}, _dev(sources, lexicon)
    return Corpus(lexicon, by_labels, rows.by_people.texts, rows.real_posts, dev, rows.withheld)


def _by_people(recipe: Recipe, sources: dict[str, Source], data: Path) -> Corpus:
    # One data set is too small to tell languages apart by, or to split hashtags.
    lexicon = load_bundle(PACKAGED)[0].lexicon._replace(splits_mentions=recipe.data.split_mentions)
    if recipe.stacker.rows == "out_of_fold":  # Every row is then both.
        sources = {name: Source(every := concatenate([each.train, each.dev]), every) for name, each in sources.items()}
    posts = join([human_rows(source.train) for source in sources.values()])
    parts, originals = [posts], list(posts.texts)
    for name, files in recipe.data.translations.items():
        for file in files:
            rows, texts = read_translations(file, name, sources[name].train, data)
            translated = human_rows(sources[name].train).take(rows)
            parts.append(Rows(texts, translated.targets, translated.weights))
            originals += translated.texts
    for_stacker = posts if recipe.stacker.rows == "training" else posts.take(np.arange(0))
    return Corpus(lexicon, {"people": join(parts)}, originals, posts.texts, _dev(sources, lexicon), for_stacker)


def _dev(sources: dict[str, Source], lexicon: Lexicon) -> Dev:
    """Those of one passage: the stacker judges passages, and a long post's label doesn't say which earned it."""
    parts = {
        name: source.dev.where(
            np.bincount(tokenise(source.dev.texts, lexicon).posts, minlength=len(source.dev.texts)) == 1
        )
        for name, source in sources.items()
    }
    dev = Dev(concatenate(list(parts.values())), [name for name, part in parts.items() for _ in part.texts])
    if not np.isfinite(dev.labelled.targets()).any():
        raise PostwardenError("the sources have no labelled dev rows to check the training on: give more data")
    return dev
