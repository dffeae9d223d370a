import pytest

from postwarden.models.classifier import Classifier
from postwarden.models.joined_text import JoinedText

TERMS = """
[terms]
allowed = ["bitch", "Moby Dick", "कुत्ता", "muchas gracias"]
denied = ["Frobnicate", "buy followers", "cat", "dick", "चमचा", "🍆", "привет"]
"""


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.toml"
    path.write_text(TERMS, "utf-8")
    classifier = Classifier(device="cpu", policy=path, explain=True)
    return lambda text: classifier.classify(["hello", text]).as_dicts()[1]


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("we FROBNICATE daily", "FROBNICATE"),
        ("we fr0bn1cate daily", "fr0bn1cate"),
        ("we f r o b n i c a t e daily", "f r o b n i c a t e"),
        ("we frоb\u200bniiiicate daily", "frоb\u200bniiiicate"),
        ("the cat's bowl", "cat's"),
        ("come and Buy  Followers!", "Buy  Followers"),
        ("see #BuyFollowers", "BuyFollowers"),
        ("एक चमचा चीनी", "चमचा"),
        ("dinner 🍆", "🍆"),
        *((f"{' '.join(map(str, range(count)))} buy followers now and later", "buy followers") for count in (143, 159)),
    ],
    ids=lambda text: ascii(text[-25:]),
)
def test_a_denied_term_blocks_however_it_is_spelt(verdict, text, marked):
    found = verdict(text)
    assert (found["status"], found["action"], found["reasons"][0]) == ("ok", "block", "denied_term")
    assert marked in [text[span["start"] : span["end"]] for span in found["spans"]]


@pytest.mark.parametrize(
    "text", ["a bobcat in that category #bobcat", "buy shoes for followers", "I am reading Moby Dick"]
)
def test_terms_are_whole_words_and_an_allowed_phrase_excuses_its_own(verdict, text):
    assert verdict(text)["action"] == "allow"


@pytest.mark.parametrize(
    "text", ["bitch", "Our BITCH had six puppies", "the b!tch is back in town", "कुत्ता", "bitch " * 5]
)
def test_an_allowed_term_does_not_count(verdict, text):
    assert (verdict(text)["status"], verdict(text)["action"]) == ("ok", "allow")


def test_the_post_before_is_not_part_of_a_term(verdict):
    assert verdict("     frobnicate")["action"] == "block"  # It starts at the offset where "hello" ends.


def test_the_rest_of_a_post_still_counts_under_the_packaged_thresholds(verdict):
    text = "bitch, you are a stupid moron"
    found = verdict(text)
    assert found["action"] == "block"
    assert [text[span["start"] : span["end"]] for span in found["spans"]] == ["stupid moron"]


@pytest.mark.parametrize(
    ("text", "language"),
    [("Mañana vamos a comer con mis abuelos y frobnicate después", "es"), ("Сегодня очень frobnicate погода", "ru")],
)
def test_a_denied_term_blocks_a_foreign_post_which_keeps_its_language_and_has_no_scores(verdict, text, language):
    found = verdict(text)
    assert (found["status"], found["language"]) == ("unsupported_language", language)
    assert (found["action"], found["reasons"]) == ("block", ("denied_term",))
    assert found["aggression"] is found["offense"] is found["attributes"] is None
    assert [text[span["start"] : span["end"]] for span in found["spans"]] == ["frobnicate"]


@pytest.mark.parametrize(("text", "language"), [("कुत्ता", "hi"), ("muchas gracias por ayudarnos ayer", "es")])
def test_an_allowed_term_still_counts_towards_the_language(verdict, text, language):
    assert verdict(text)["language"] == language


@pytest.mark.parametrize("word", ["привет", "Привет", "ПРИВЕТ"])
def test_a_cyrillic_term_matches_in_capitals_too(verdict, word):
    assert verdict(f"{word}, как твои дела сегодня?")["reasons"] == ("denied_term",)


def test_a_denied_term_in_one_part_joins_the_reasons_from_another(verdict):
    found = verdict(JoinedText("you are a total moron\n\nfrobnicate", [(0, 21), (23, 33)]))
    assert (found["action"], found["reasons"]) == ("block", ("denied_term", "insult"))
    assert [(span["start"], span["end"]) for span in found["spans"]] == [(16, 21), (23, 33)]
