from itertools import compress
from random import Random

import pytest

from benchmarks.verdicts import flagged, plain_probes, probe_lines
from postwarden.models.text.tokens import CHARACTERS_A_PASS
from tests.helpers import SAMPLE_TEXTS

SPANISH = "Mañana vamos a comer con mis abuelos y después iremos todos juntos al parque cerca del río"


def verdict(classifier, text):
    return classifier.classify([text]).as_dicts()[0]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH, "es"),
        ("Die Kinder spielen heute den ganzen Nachmittag im Garten.", "de"),
        ("Сегодня очень хорошая погода", "ru"),
        ("awww. पोखराबाट हिमाल एकदमै सफा देखियो।", "ne"),
        ("今天天气很好我们去公园吧", "zh"),
        ("आम्ही उद्या सकाळी लवकर पुण्याला जाणार आहोत", "mr"),
        (f"{SPANISH} \ud83d\x00\n{SPANISH}", "es"),
        (f"@maria_22 {SPANISH} #GoodMorning https://example.com/the/best/of/the/week URL", "es"),
    ],
    ids=ascii,
)
def test_another_language_is_named_and_not_scored(classifier, text, language):
    found = verdict(classifier, text)
    assert (found["status"], found["language"], found["action"]) == ("unsupported_language", language, None)
    assert found["aggression"] is found["offense"] is found["attributes"] is None


@pytest.mark.parametrize(
    "text",
    [
        "hola amigo",
        "¯\\_(ツ)_/¯",
        "12345 67890",
        "❤️🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f+☪️",
        "bella vista 😍 😍 | 2024 ...",
        "#hola #amigos #fiesta #playa",
        "awww.. slut bby omg ewww..",
        "lol https://ru.wikipedia.org/wiki/Заглавная_страница",
        "see:www.example.jp/wiki/東京タワー",
        f"I think that you will like it: {SPANISH}",
    ],
)
def test_short_or_mixed_text_is_scored(classifier, text):
    assert verdict(classifier, text)["status"] == "ok"


def test_the_rates_for_foreign_sentences_and_our_own(classifier):
    ours = SAMPLE_TEXTS + [
        text for book in ("en", "hi-deva", "hi-latn") for texts in plain_probes(book).values() for text in texts
    ]
    assert classifier.classify(probe_lines("foreign")).scored.foreign.mean() >= 0.9
    assert classifier.classify(ours).scored.foreign.mean() < 0.005


@pytest.mark.parametrize(
    "insult",
    ["you are a pathetic idiot", "fuck you", "moron", "stfu", "tu kamina hai", "तू कमीना है", "st00pid b!tch"],
)
@pytest.mark.parametrize("sentences", [1, 5, 400])
def test_foreign_padding_does_not_hide_an_insult(classifier, insult, sentences):
    paddings = [SPANISH, "今天天气很好我们去公园吧", *Random(sentences).sample(probe_lines("foreign"), 6)]
    paddings = list(compress(paddings, classifier.classify(paddings).scored.foreign))
    assert len(paddings) >= 6
    texts = [" ".join([padding[:75]] * sentences + [insult] + [padding[:75]] * sentences) for padding in paddings]
    assert flagged(classifier, texts).all()


def test_foreign_posts_change_no_other_verdict_in_a_batch_of_many_passes(classifier):
    long = "so it goes, my friend. " * 90 + "you are a pathetic idiot #monday"
    ours = [*SAMPLE_TEXTS, long, "", f"{SPANISH} fuck you {SPANISH}"]
    kinds = [*ours, *probe_lines("foreign")[::20], f"{SPANISH} #lunes " * 20]
    texts = Random(0).choices(kinds, k=5000)
    alone = {text: verdict(classifier, text) for text in kinds}
    assert sum(map(len, texts)) > 4 * CHARACTERS_A_PASS
    assert classifier.classify(texts).as_dicts() == [alone[text] for text in texts]
