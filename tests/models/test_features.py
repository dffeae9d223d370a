import numpy as np
import pytest

from postwarden.models.features.bags import Bags, pack_bags, sum_bags
from postwarden.models.features.hand import FEATURES, hand_features
from postwarden.models.features.ngrams import char_ngrams, word_ngrams
from postwarden.models.text.lexicon import empty_lexicon
from postwarden.models.text.tokens import tokenise

BUCKETS = 1 << 30


def contents(bags):
    return [set(bags.rows[start : start + size]) for start, size in zip(bags.starts, bags.sizes, strict=True)]


@pytest.fixture
def features(bundle):
    return lambda text: dict(zip(FEATURES, hand_features(tokenise([text], bundle.lexicon))[0], strict=True))


def test_words_share_the_character_ngrams_that_they_have_in_common():
    cat, cats, dog = contents(char_ngrams(tokenise(["cat cats dog"], empty_lexicon()).words, 3, 4, BUCKETS))
    assert len(cat) == 6  # Itself, " ca", "cat", "at ", " cat" and "cat ".
    assert len(cat & cats) == 3
    assert not cat & dog


def test_word_ngrams_keep_order_and_stay_inside_a_post():
    first, second = contents(word_ngrams(tokenise(["not bad", "bad not"], empty_lexicon()), 1, 2, BUCKETS))
    assert (len(first), len(second), len(first & second)) == (3, 3, 2)


def test_a_bag_is_the_scaled_sum_of_its_rows_over_the_root_of_their_count():
    table = np.array([[1, 2], [10, 20], [100, -100]], np.int8)
    bags = Bags(*(np.array(part, np.int32) for part in ([2, 0, 1, 2, 2], [0, 1], [1, 4])))
    np.testing.assert_array_equal(sum_bags(table, np.float32([1, 2]), bags), [[100, -200], [105.5, -178]])
    assert pack_bags(bags, np.int32([1, 0])).rows.tolist() == [0, 1, 2, 2, 2]


def test_capitals_punctuation_and_emoticons(features):
    found = features("STOP it!! :( :)")
    assert found["capital_share"] == pytest.approx(4 / 12)
    assert found["shouted_share"] == pytest.approx(1 / 6)
    assert found["exclamation_count"] == pytest.approx(2**0.5)
    assert found["sad_face_count"] == found["happy_face_count"] == 1


def test_negation_turns_sentiment_round(features):
    assert features("this is good")["polarity"] > 0 > features("this is not very good")["polarity"]
    assert features("yeh nahi hoga")["negation_count"] == 1


def test_profanity_is_of_whole_words(features):
    assert features("oh shit")["worst_profanity"] > 0
    assert features("@55 the class has 69 shiitakes")["worst_profanity"] == 0
