"""Seeded properties of the whole way from a record's bytes to its verdict."""

import json
import tracemalloc

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.models.text.tokens import tokenise
from postwarden.worker.labelling import label
from postwarden.worker.posts import MOST_BYTES, InvalidPost, decode_post

TEXT = st.text(st.characters() | st.sampled_from('\x00\ud83d\ude00#@&;"\\ \u0301\ufdfaकि'), max_size=80)
WORDS = st.lists(st.text("abcdefghijklmnopqrstuv", min_size=1, max_size=8), min_size=1, max_size=8)


@given(st.lists(TEXT, max_size=4))
def test_any_text_is_a_post_and_gets_a_verdict_with_real_scores(classifier, texts):
    for verdict in label(classifier, [decode_post(json.dumps({"text": text}).encode()) for text in texts]).as_dicts():
        assert verdict["status"] not in ("invalid", "deleted")
        assert all(0 <= score <= 1 for score in (verdict["attributes"] or {}).values())
        assert orjson.loads(orjson.dumps(verdict))["action"] == verdict["action"]


@given(TEXT, st.integers(0), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_record_is_what_the_standard_parser_says_or_is_refused(text, place, inserted, removed):
    raw = bytearray(json.dumps({"id": 7, "text": text, "meta": [1.5, {"a": None}]}).encode())
    raw[place % len(raw) : place % len(raw) + removed] = inserted
    post = decode_post(bytes(raw))
    assert type(post) is InvalidPost or post.text == json.loads(raw)["text"]


@given(WORDS, st.sampled_from([" ", "\t\n", "\x00", "\u00a0"]), st.sampled_from(["", "\u200b", "\u00ad", "\u0301"]))
def test_the_normaliser_sees_through_case_width_spacing_and_invisible_marks(bundle, words, space, mark):
    wide = space.join(mark.join(chr(ord(letter) + 0xFEE0) for letter in word.upper()) for word in words)
    plain, disguised = (tokenise([text], bundle.lexicon) for text in (" ".join(words), wide))
    assert (disguised.words.spellings(), disguised.ids.tolist()) == (plain.words.spellings(), plain.ids.tolist())


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_the_deepest_nesting_is_refused_in_bounded_memory(opening):
    raw = opening * (MOST_BYTES // len(opening))
    tracemalloc.start()
    try:
        assert decode_post(raw).code == "too_deep"
        assert tracemalloc.get_traced_memory()[1] < 16 * MOST_BYTES
    finally:
        tracemalloc.stop()
