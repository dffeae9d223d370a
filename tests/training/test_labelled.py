import numpy as np
import pytest

from models.errors import PostwardenError
from models.tasks import OFFENSE
from training.labelled import UNLABELLED, read_labelled


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(tmp_path / name)

    return read


def test_trac_has_no_header(read):
    rows = read("trac.csv", 'a,"two\nlines",CAG\nb,fine,NAG\n')
    assert (rows.ids, rows.texts, rows.labels["aggression"].tolist()) == (["a", "b"], ["two\nlines", "fine"], [1, 0])


def test_olid_has_no_quoting_and_its_three_levels_make_five_classes(read):
    lines = [
        "id\ttweet\tsubtask_a\tsubtask_b\tsubtask_c",
        '1\t"a\tNOT\tNULL\tNULL',
        "2\tb\tOFF\tUNT\tNULL",
        "3\tc\tOFF\tTIN\tGRP",
    ]
    rows = read("olid.tsv", "\n".join(lines))
    assert rows.texts == ['"a', "b", "c"]
    assert rows.labels["target"].tolist() == [UNLABELLED, UNLABELLED, 1]
    np.testing.assert_array_equal(rows.targets()[:, OFFENSE.columns], np.eye(5)[[0, 1, 3]])
    assert np.isnan(np.delete(rows.targets(), OFFENSE.columns, axis=1)).all()


def test_an_olid_test_set_finds_its_labels_beside_it(read, tmp_path):
    (tmp_path / "labels-levelb.csv").write_text("2,UNT\n1,TIN\n")
    assert read("testset-levelb.tsv", "id\ttweet\n1\ta\n2\tb\n").labels["type"].tolist() == [0, 1]


def test_a_table_as_a_spreadsheet_saves_it(read):
    rows = read("saved.csv", "\ufeffComment_Text, Toxic ,Offense\r\na,1.0,off\r\n,,\r\nb,0,\r\n")
    assert rows.texts == ["a", "b"]
    assert (rows.labels["toxicity"].tolist(), rows.labels["offense"].tolist()) == ([1, 0], [1, UNLABELLED])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no rows"),
        ("body,offense\na,OFF", "no text column"),
        ("text,verdict\na,OFF", "has no labels"),
        ("text,offense\na,OFF\nb,rude", "row 2: offense must be one of NOT, OFF"),
        ("text,offense\na, b,OFF", "row 1: line 2 has more cells than columns"),
        ('text,offense\n"a,OFF\nb,NOT', "row 1: a quote on line 2 is not closed"),
        (b"text,offense\ncaf\xe9,NOT", "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(PostwardenError, match=cause):
        read("posts.csv", content)
