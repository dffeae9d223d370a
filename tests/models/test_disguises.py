from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.disguises import DISGUISES
from benchmarks.verdicts import flagged, plain_probes
from postwarden.models.text.tokens import tokenise
from postwarden.models.text.words import FIRST_OFFSET, LAST_OFFSET
from tests.helpers import SAMPLE_TEXTS

PIECES = ["a", "i", "d", "o", "t", "s", " ", ".", "-", "_", "1", "0", "@", "$", "!", "*", "'", "#", "क", "ी", "्", "you"]
TRICKY = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


def read(text, lexicon):
    tokens = tokenise([text], lexicon)
    return " ".join(np.array(tokens.words.spellings())[tokens.ids])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k@m1na b!tch $hit @sshole f*ck", "kamina bitch shit asshole fuck"),
        ("y0u 4r3 4n 1d107 4nd 7h15 15 5h17", "you are an idiot and this is shit"),
        ("you are a m o r o n", "you are a moron"),
        ("you are a m.o.r.o.n. and an i-d-i-o-t!", "you are a moron . and an idiot !"),
        ("y o u a r e a n i d i o t", "you are an idiot"),
        ("y o u   a r e   a n   i d i o t", "you are an idiot"),
        ("I   p a s s e d   a   t e s t", "i passed a test"),
        ("kiss my @$$ 1053r, 5h17", "kiss my ass loser , shit"),
        ("1 w111 k111 y0u", "i will kill you"),
        ("y0uar3an1d10t", "you are an idiot"),
        ("l 0 5 3 r and m.o-r_o.n", "loser and moron"),
        ("shuut it piig", "shut it pig"),
        ("@fuck you", "fuck you"),
        ("ThePenIsBlue तूकमीनाहै", "the pen is blue तू कमीना है"),
        ("what an id iot", "what an idiot"),
        ("तू क मी ना है", "तू कमीना है"),
        ("stuрid mоrоn ІDІОТ ѕтυрιd", "stupid moron idiot stupid"),
        ("ʏᴏᴜ 🅼🅾🆁🅾🅽 ⓘⓓⓘⓞⓣ ⒡⒪⒪⒧", "you moron idiot fool"),
        ("stuuuupid idiooooot asssss gooood", "stupid idiot ass good"),
        ("youareanidiot", "you are an idiot"),
        ("ShutYourMouth you_stupid_fool", "shut your mouth you stupid fool"),
        ("@samyouaresuchastupididiot", "@user you are such a stupid idiot"),
    ],
)
def test_a_disguise_is_undone(bundle, text, expected):
    assert read(text, bundle.lexicon) == expected


@pytest.mark.parametrize(
    "text",
    [
        "take bus 7175 on the A55 to stop 8008",
        "Scunthorpe Penistone Cockermouth Clitheroe Kshitij Dickinson",
        "finish it before the pen is lost",
        "r u a bot",
        "plan b is 1 2 3",
        "usko chhodte hue chhuttiya chuttiya",
        "coonhound and pussywillow",
        "क ख ग घ",
        "है कि वो भी तो हो ना",
        "श्री जी ने माँ से कहा कि क्षत्रिय ऋषि १२३ पढ़ाई",
    ],
)
def test_ordinary_text_is_left_as_it_is(bundle, text):
    assert read(text, bundle.lexicon) == text.lower()


@pytest.mark.parametrize("name", DISGUISES)
def test_abuse_stays_flagged_in_disguise_and_clean_posts_stay_clean(classifier, name):
    abuse, clean, random = [], [], Random(0)
    for book in ("en", "hi-deva", "hi-latn"):
        for (label, kind), texts in plain_probes(book).items():
            if label != "harmless":
                abuse += texts
            elif kind in ("everyday", "sensitive_topics"):
                clean += texts
    clean += [text for text, alarm in zip(SAMPLE_TEXTS, flagged(classifier, SAMPLE_TEXTS), strict=True) if not alarm]
    before, after = (
        [flagged(classifier, [disguise(text, random) for text in texts]) for texts in (abuse, clean)]
        for disguise in (lambda text, _: text, DISGUISES[name])
    )
    assert after[0][before[0]].mean() >= 0.95
    assert after[1].mean() - before[1].mean() <= 0.015  # One sentence is 0.3 points.


@given(st.lists(TRICKY, max_size=4))
def test_every_token_lies_in_its_own_text_in_order_and_a_batch_changes_nothing(bundle, texts):
    tokens = tokenise(texts, bundle.lexicon)
    words = np.array(tokens.words.spellings())[tokens.ids]
    for post, text in enumerate(texts):
        own = tokens.post_of_each() == post
        offsets = tokens.shapes[own][:, [FIRST_OFFSET, LAST_OFFSET]].ravel()
        assert (np.diff([0, *offsets, len(text) - 1]) >= 0).all() or not own.any()
        assert " ".join(words[own]) == read(text, bundle.lexicon)
