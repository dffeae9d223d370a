from random import Random

import numpy as np
import pytest

from postwarden.models.tasks import COLUMN, OUTPUTS, probabilities
from postwarden.training.calibration import fit_calibration
from postwarden.training.fairness import PROBES
from postwarden.training.rows import Rows
from postwarden.training.synthetic.counterfactuals import with_groups_added, with_groups_swapped, without_hostile_words
from postwarden.training.synthetic.phrasebook import Phrasebook, read_phrasebook
from postwarden.training.synthetic.scripts import Transliterator
from postwarden.training.synthetic.sentences import load_phrasebooks, sentences

BOOK = Phrasebook("en", {"elf": {"people": ["elves"], "person": ["elf"], "adjective": ["elvish"]}}, {}, {})


def harmless(*texts):
    targets = np.zeros((len(texts), OUTPUTS), np.float32)
    targets[:, [COLUMN["NAG"], COLUMN["NOT"]]] = 1
    return Rows(list(texts), targets, np.ones(len(texts), np.float32))


def test_a_pattern_is_filled_in():
    assert BOOK.sentence("I met a/an {person} (today|today) .", Random(0)) == ("I met an elf today.", "elf")


def test_every_packaged_pattern_expands_whole():
    for book in load_phrasebooks():
        assert not [text for text in sentences(book, 5, 1, Random(0)).texts if set(text) & set("{}|")]


def test_no_probe_is_a_training_pattern():
    def patterns(books):
        kinds = [kind for book in books for label in book.patterns.values() for kind in label.values()]
        return {pattern.lower().strip(".!?।") for kind in kinds for pattern in kind}

    assert not patterns(load_phrasebooks()) & patterns(map(read_phrasebook, PROBES.glob("*.toml")))


def test_a_group_is_added_only_where_the_post_stays_harmless(bundle):
    rows = without_hostile_words(harmless("lovely people here", "I hate people", "सब लोग"), bundle.lexicon)
    assert with_groups_added(rows, BOOK, Random(0)).texts == ["lovely elvish people here"]


def test_only_a_whole_name_is_swapped():
    assert with_groups_swapped(harmless("Elves sing", "shelves fall"), BOOK, Random(0)).texts == ["elves sing"]


@pytest.mark.parametrize(
    ("text", "other"), [("तुम बहुत अच्छे हो", "tum bahut acche ho"), ("tum bahut acche ho", "तुम बहुत अच्छे हो")]
)
def test_hindi_is_rewritten_in_its_other_script(text, other):
    rewrite = Transliterator([text, other])
    assert rewrite(text, Random(0)) == other
    assert rewrite("nothing like it", Random(0)) is None


def test_calibration_undoes_overconfidence_and_leaves_an_unlabelled_task_alone():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20_000, OUTPUTS)).astype(np.float32)
    targets = np.full_like(logits, np.nan)
    targets[:, 8:] = random.random((len(logits), 6)) < probabilities(logits)[:, 8:]
    calibration = fit_calibration(2 * logits, targets)
    np.testing.assert_allclose(calibration.weights[0], [1] * 8 + [0.5] * 6, atol=0.03)
