import json

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postwarden.worker.posts import MOST_BYTES, MOST_CHARACTERS, InvalidPost, Post, decode_post

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
)


@pytest.mark.parametrize(
    ("raw", "post_id", "text"),
    [
        (b'{"id": "a", "text": "hi", "other": 1}', "a", "hi"),
        (b'{"id": 42, "text": ""}', "42", ""),
        (b'{"id": 123456789012345678901234567890, "text": "hi"}', "123456789012345678901234567890", "hi"),
        (b'{"id": null, "text": "hi"}', None, "hi"),
        (b'\xef\xbb\xbf{"text": "hi"}\r', None, "hi"),
        (b'{"text": "\\ud83d \\u0000"}', None, "\ud83d \x00"),
    ],
)
def test_valid_posts(raw, post_id, text):
    assert decode_post(raw) == Post(post_id, text, None)


def test_the_limit_counts_characters_not_bytes():
    assert decode_post(json.dumps({"text": "😀" * MOST_CHARACTERS}).encode()).text == "😀" * MOST_CHARACTERS


@pytest.mark.parametrize(
    ("raw", "code"),
    [
        (b"", "invalid_json"),
        (b"secret", "invalid_json"),
        (b'{"text": "secret"} x', "invalid_json"),
        (b'{"text": "secret", "meta": NaN}', "invalid_json"),
        (b'{"text": "secret", "id": ' + b"9" * 5000 + b"}", "invalid_json"),
        (b'{"text": "secret \xe9"}', "invalid_utf8"),
        (b'["secret"]', "not_an_object"),
        (b'{"body": "secret"}', "missing_text"),
        (b'{"text": ["secret"]}', "invalid_text"),
        (b'{"text": "secret", "id": 1.5}', "invalid_id"),
        (b'{"text": "secret", "id": true}', "invalid_id"),
        (b'{"text": "secret", "id": "\\ud83d"}', "invalid_id"),
        (b'{"text": "secret' + b"x" * MOST_CHARACTERS + b'"}', "text_too_long"),
        (b'{"text": "secret", "meta": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "too_deep"),
        (b"secret" + b" " * MOST_BYTES, "record_too_large"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_each_fault_has_a_code_and_quotes_nothing(raw, code):
    invalid = decode_post(raw)
    assert invalid.code == code
    assert "secret" not in str(invalid)


@pytest.mark.parametrize(
    "meta",
    ["null", "18446744073709551616", "0.12345678901234567890123", "1e400", '"\\ud83d"', "[" * 300 + "]" * 300],
    ids=lambda meta: meta[:20],
)
def test_meta_that_orjson_would_change_or_refuse_comes_back_to_the_letter(meta):
    post = decode_post(f' {{ "a" : {{"meta": 1}} , "meta" :\n{meta} , "text": "}}" }} '.encode())
    assert orjson.dumps(post.meta) == meta.encode()


@given(JSON, st.sampled_from([None, 2]))
def test_any_meta_comes_back_unchanged_on_one_line(meta, indent):
    written = orjson.dumps(decode_post(json.dumps({"text": "hi", "meta": meta}, indent=indent).encode()).meta)
    assert json.loads(written) == json.loads(json.dumps(meta))
    assert b"\n" not in written


@given(st.binary() | st.fixed_dictionaries({"id": JSON, "text": JSON}).map(lambda post: json.dumps(post).encode()))
def test_the_decoder_never_raises(raw):
    assert isinstance(decode_post(raw), Post | InvalidPost)


@pytest.mark.parametrize(("depth", "is_refused"), [(1024, False), (1025, True), (20_000, True)])
def test_nesting_has_an_exact_limit_that_brackets_in_text_do_not_count_towards(depth, is_refused):
    meta = b"[" * (depth - 1) + b"]" * (depth - 1)
    post = decode_post(b'{"text": "\\"%b", "meta": %b}' % (b"[" * 2000, meta))
    assert getattr(post, "code", None) == ("too_deep" if is_refused else None)
