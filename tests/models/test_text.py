import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.models.text.lexicon import empty_lexicon
from postwarden.models.text.tokens import PASSAGE_OVERLAP, PASSAGE_TOKENS, tokenise

AWKWARD = st.text(st.characters() | st.sampled_from("#@&;:)'*_ aA1\u200b\u0301\ud83d\ufdfaकि"), max_size=60)


def passages(texts, lexicon):
    tokens = tokenise(texts, lexicon)
    words = tokens.words.spellings()
    return [
        (post, [words[word] for word in tokens.ids[start : start + length]])
        for post, start, length in zip(tokens.posts, tokens.starts, tokens.lengths, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, World!", "hello , world !"),
        ("don’t SHOUT", "don't shout"),
        ("'quoted' *starred*", "' quoted ' * starred *"),
        ("ｍｏｒｏｎ 𝐛𝐨𝐥𝐝 ﬁne Straße", "moron bold fine strasse"),
        ("café cafe\u0301", "cafe cafe"),
        ("id\u200bi\u00adot", "idiot"),
        ("good\x00morning\u00a0all", "good morning all"),
        ("तू बहुत अच्छा है।", "तू बहुत अच्छा है ।"),
        ("\u095bरा", "ज\u093cरा"),
        ("fish &amp; chips &amp;amp; &#128512; &#x41;", "fish & chips & 😀 a"),
        ("R&D; this&that", "r & d ; this & that"),
        ("see https://example.org/a?b=1#c and www.example.org", "see url and url"),
        ("http://example.org/aकमीना", "url कमीना"),
        ("http://example.org,you,idiot", "url , you , idiot"),
        ("¯\u3164", "¯"),
        ("@sam_rides hi @राम", "@user hi @user"),
        ("f**k", "f**k"),
        ("@samकमीना idiot你好", "@user कमीना idiot 你好"),
        ("@a @b @c @d @e hi!!!!!!", "@user @user @user hi ! ! !"),
        ("zzzorrrrrq kkk 100000", "zzzorrq kkk 100000"),
        ("nice :-) :( <3 note:do", "nice :-) :( <3 note : do"),
        ("🙏🏽❤️", "🙏 🏽 ❤"),
        ("#YouAreAnIdiot", "# you are an idiot"),
        ("#youareanidiot", "# you are an idiot"),
        ("#GOPDebate_2020", "# gop debate 2020"),
        ("#therapist #scunthorpe", "# therapist # scunthorpe"),
        ("# @ #_", "# @ #"),
    ],
)
def test_tokens(bundle, text, expected):
    assert passages([text], bundle.lexicon) == [(0, expected.split())]


def test_a_text_with_nothing_to_read_has_no_passage():
    assert passages(["", " \t\r\n\u00a0", "\u200b\u200d", "&nbsp;", "a"], empty_lexicon()) == [(4, ["a"])]


def test_an_entity_of_thousands_of_digits_is_just_text():
    assert passages(["&#" + "9" * 5000 + "; hi"], empty_lexicon())[-1][1][-1] == "hi"


@pytest.mark.parametrize("count", [PASSAGE_TOKENS, PASSAGE_TOKENS + 1, 2 * PASSAGE_TOKENS - PASSAGE_OVERLAP, 1000])
def test_passages_cover_a_long_text_and_overlap(count):
    words = [str(number) for number in range(count)]
    parts = [part for _, part in passages([" ".join(words)], empty_lexicon())]
    assert max(map(len, parts)) == PASSAGE_TOKENS
    assert parts[0] + [word for part in parts[1:] for word in part[PASSAGE_OVERLAP:]] == words
    assert len(parts[-1]) > PASSAGE_OVERLAP


@given(st.lists(AWKWARD, max_size=5))
def test_a_text_has_the_same_tokens_alone_and_in_a_batch(bundle, texts):
    alone = [(post, part) for post, text in enumerate(texts) for _, part in passages([text], bundle.lexicon)]
    assert passages(texts, bundle.lexicon) == alone


def test_hashes_are_those_that_bundles_were_made_with():
    hashes = tokenise(["a foobar"], empty_lexicon()).words.hashes
    np.testing.assert_array_equal(hashes, np.array([0xAF63DC4C8601EC8C, 0x85944171F73967E8], np.uint64))
