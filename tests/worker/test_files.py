import tracemalloc
from io import BytesIO

import pytest

from postwarden.worker.files import read_rows
from postwarden.worker.posts import MOST_BYTES


def rows(file):
    return [row for batch in read_rows(file) for row in batch]


@pytest.mark.parametrize(
    "content",
    [
        b'{"text": "a"}\n\n{"text": "b"}\n',
        b'{"text": "a"}\n  \n{"text": "b"}',
        b'\xef\xbb\xbf{"text": "a"}\r\n\r\n{"text": "b"}\r\n',
    ],
)
def test_rows_are_numbered_by_line_however_the_file_was_saved(content):
    assert [(row.number, row.post.text) for row in rows(BytesIO(content))] == [(1, "a"), (3, "b")]


def test_rows_that_straddle_reads_are_whole():
    texts = [f"{number} " + "क" * (number % 500) for number in range(3000)]
    content = "".join(f'{{"text": "{text}"}}\n' for text in texts).encode()
    assert [(row.number, row.post.text) for row in rows(BytesIO(content))] == list(enumerate(texts, start=1))


@pytest.mark.parametrize("filler", [b"x", b" "])
def test_a_huge_line_is_refused_without_being_held_and_the_next_is_read(filler):
    file = BytesIO(filler * (20 * MOST_BYTES) + b'\n{"text": "a"}')
    tracemalloc.start()
    huge, after = rows(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (huge.post.code, after.number, after.post.text) == ("record_too_large", 2, "a")
    assert peak < 5 * MOST_BYTES
