from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from postwarden.models.text.memo import WordMemo
from postwarden.models.text.tokens import tokenise
from tests.helpers import SAMPLE_TEXTS


def hashes_and_lengths(words):
    return np.column_stack([words.hashes, np.diff(words.bounds).astype(np.uint64)])


def assert_right(memo, words):
    table, rows = memo.look_up(words)
    np.testing.assert_array_equal(table[rows], hashes_and_lengths(words))
    return len(table)


@pytest.mark.parametrize("length", [6, 30])
def test_it_stays_right_and_bounded_through_a_stream_of_new_words(bundle, length):
    memos = [WordMemo(hashes_and_lengths, 2, np.uint64) for _ in range(2)]
    for batch in range(12):
        words = tokenise([f"the {batch * 9000 + word:0{length}}" for word in range(9000)], bundle.lexicon).words
        assert {assert_right(memo, words) for memo in memos[: 1 + batch % 2]} == {1 << 15}


def test_more_words_than_it_holds_are_taken_at_once(bundle):
    assert_right(
        WordMemo(hashes_and_lengths, 2, np.uint64), tokenise(list(map(str, range(40_000))), bundle.lexicon).words
    )


def test_a_word_is_worked_out_once_even_after_a_failure(bundle):
    asked = []

    def work(words):
        asked.append(words.spellings())
        return hashes_and_lengths(words) if len(asked) > 1 else 1 / 0

    def in_a_new_thread():
        memo = WordMemo(work, 2, np.uint64)
        with pytest.raises(ZeroDivisionError):
            memo.look_up(tokenise(["one two"], bundle.lexicon).words)
        for text in ("two one", "one three"):
            assert_right(memo, tokenise([text], bundle.lexicon).words)

    ThreadPoolExecutor().submit(in_a_new_thread).result()
    assert asked == [["one", "two"], ["one", "two"], ["three"]]


def test_scores_do_not_depend_on_what_came_before_or_on_other_threads(classifier):
    first = classifier.classify(SAMPLE_TEXTS).scored.scores

    def after_new_words(thread):
        classifier.classify([f"{thread}{number:06}" for number in range(40_000)])
        return classifier.classify(SAMPLE_TEXTS).scored.scores

    for scores in ThreadPoolExecutor(2).map(after_new_words, range(2)):
        np.testing.assert_array_equal(scores, first)
