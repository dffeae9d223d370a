"""Read files that fastText and gensim wrote, and compare with the vectors that those libraries give for them."""

import struct
from compression import bz2, gzip, lzma, zstd

import lz4.frame
import numpy as np
import pytest

from postwarden.models.errors import SettingError
from postwarden.training.vectors import files
from postwarden.training.vectors.files import read_vectors
from tests.training.made_up import FASTTEXT_FILES

COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd, "lz4": lz4.frame}
BIN, VEC = ((FASTTEXT_FILES / f"fasttext.{suffix}").read_bytes() for suffix in ("bin", "vec"))


def assert_reads_as(path, name, most_words=1000):
    lines = (FASTTEXT_FILES / f"{name}.vec").read_text("utf-8").splitlines()[1 : most_words + 1]
    expected = [line.rstrip(" ").split(" ") for line in lines]
    words, vectors = read_vectors(path, most_words)
    assert words == [row[0] for row in expected]
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, np.array([row[1:] for row in expected], float), atol=1e-5)


def assert_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(SettingError, match=f"can't read .*{path.name} as fastText"):
        read_vectors(path, 1000)


@pytest.mark.parametrize("name", ["fasttext", "no_ngrams", "gensim"])
@pytest.mark.parametrize("suffix", ["bin", "vec"])
@pytest.mark.parametrize("most_words", [3, 1000])
def test_it_gives_the_librarys_own_vectors(name, suffix, most_words):
    assert_reads_as(FASTTEXT_FILES / f"{name}.{suffix}", name, most_words)


def test_a_table_is_read_in_parts(monkeypatch):
    monkeypatch.setattr(files, "_FLOATS_A_READ", 100)
    assert_reads_as(FASTTEXT_FILES / "fasttext.bin", "fasttext")


@pytest.mark.parametrize("packing", COMPRESSORS)
@pytest.mark.parametrize("suffix", ["bin", "vec"])
def test_a_compressed_file_is_read_unless_it_is_damaged(tmp_path, suffix, packing):
    plain = (FASTTEXT_FILES / f"fasttext.{suffix}").read_bytes()
    path, packed = tmp_path / f"cc.en.12.{suffix}.{packing}", COMPRESSORS[packing].compress(plain)
    path.write_bytes(packed)
    assert_reads_as(path, "fasttext")
    assert_refused(path, packed[: len(packed) // 2])
    assert_refused(path, plain)


def test_the_format_without_a_version_is_read(tmp_path):
    table, contexts = (BIN.index(struct.pack("<?2q", False, rows, 12)) for rows in (18 + 50, 18))
    (tmp_path / "old.bin").write_bytes(BIN[8:84] + BIN[92:table] + BIN[table + 1 : contexts] + BIN[contexts + 1 :])
    assert_reads_as(tmp_path / "old.bin", "fasttext")


def test_windows_line_ends_are_read(tmp_path):
    (tmp_path / "a.txt").write_bytes(VEC.replace(b"\n", b"\r\n"))
    assert_reads_as(tmp_path / "a.txt", "fasttext")


@pytest.mark.parametrize(("name", "content"), [("a.bin", BIN), ("a.vec", VEC)], ids=["bin", "vec"])
def test_a_word_that_is_not_utf8_is_escaped(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.replace("café".encode(), b"caf\xc3"))
    assert "caf\\xc3" in read_vectors(tmp_path / name, 1000)[0]


def test_a_bin_file_that_is_cut_anywhere_is_refused(tmp_path):
    for length in (*range(0, len(BIN), 37), len(BIN) - 1):
        assert_refused(tmp_path / "a.bin", BIN[:length])


@pytest.mark.parametrize("offset", [8, 40, 64, 68, 72], ids=["width", "buckets", "entries", "words", "labels"])
@pytest.mark.parametrize("value", [-1, 2**31 - 1])
def test_a_wrong_size_in_the_header_is_refused(tmp_path, offset, value):
    assert_refused(tmp_path / "a.bin", BIN[:offset] + struct.pack("<i", value) + BIN[offset + 4 :])


def test_a_file_of_another_kind_is_refused(tmp_path):
    assert_refused(tmp_path / "a.bin", (FASTTEXT_FILES / "classifier.bin").read_bytes())
    assert_refused(tmp_path / "a.bin", VEC)
    assert_refused(tmp_path / "a.vec", BIN)


@pytest.mark.parametrize(
    "content", [b"", b"0 2\n", b"-1 2\n", b"2 2\na 1 2\nb 1\n", b"1 2\na 1 x\n", b"1 2\na 1 2 3\n"]
)
def test_a_malformed_vec_file_is_refused(tmp_path, content):
    assert_refused(tmp_path / "a.vec", content)
