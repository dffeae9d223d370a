import gzip

import numpy as np
import pytest

from postwarden.models.errors import PostwardenError
from postwarden.models.files.columns import Columns
from postwarden.models.tasks import OFFENSE
from postwarden.training.labelled import UNLABELLED, read_labelled, read_table


@pytest.fixture
def read(tmp_path):
    def read(name, content, *options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(tmp_path / name, *options)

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
        ("text,label\na,0\nb,1\nc,2\nd,2\ne,2\nf,1\ng,0", "3 of the 7 labels in column `label`.*first in row 3"),
        ("text,label,decision\na,0,keep", "choose one with --label-column"),
        (b"text,offense\ncaf\xe9,NOT", "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(PostwardenError, match=cause):
        read("posts.csv", content)


def answered(rows):
    return {name: answers.tolist() for name, answers in rows.labels.items() if (answers != UNLABELLED).any()}


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("label", "NAG oag CAG", {"aggression": [0, 2, 1]}),
        ("Label", "NOT OFF NULL", {"offense": [0, 1, UNLABELLED]}),
        ("label", "0 1.00 1,0", {"toxicity": [0, 1, 1]}),
        ("label", "false TRUE no", {"toxicity": [0, 1, 0]}),
        ("decision", "keep Removed approved block", {"toxicity": [0, 1, 0, 1]}),
    ],
)
def test_a_plain_columns_values_tell_its_question(read, column, values, expected):
    content = f"text;type;{column}\n" + "".join(f"a;comment;{value}\n" for value in values.split())
    assert answered(read("own.csv", content)) == expected


@pytest.mark.parametrize(
    ("column", "expected"),
    [("Mod Action", {"toxicity": [1, 0]}), ("threat", {"threat": [0, 1]}), ("is_approved", {"toxicity": [1, 0]})],
)
def test_a_named_label_column_is_the_only_one(read, column, expected):
    content = "key,body,offense,mod action,threat,is_approved\nk,a,OFF,rejected,0,false\nl,b,NOT,allow,1,true\n"
    rows = read("own.csv", content, Columns("body", "key", column))
    assert (rows.ids, rows.texts, answered(rows)) == (["k", "l"], ["a", "b"], expected)


def test_json_has_labels_of_its_own_types(read):
    content = b'[{"id": 7, "text": "a", "label": true}, {"text": "b", "label": 0}, {"text": "c", "label": null}]'
    rows = read("own.json.gz", gzip.compress(content))
    assert (rows.ids, answered(rows)) == (["7", "2", "3"], {"toxicity": [1, 0, UNLABELLED]})


def test_bad_rows_can_be_told_and_left_out(read):
    told = {}
    rows = read("own.csv", "text,label\na,OFF\nb,secret\nc,d,NOT\ne,NOT\n", Columns(), told.__setitem__)
    assert (rows.ids, answered(rows)) == (["1", "4"], {"offense": [1, 0]})
    assert {number: fault.code for number, fault in told.items()} == {2: "invalid_label", 3: "too_many_cells"}
    assert "secret" not in str(told)


def test_a_text_file_is_a_table_of_one_column(tmp_path):
    (tmp_path / "posts.txt").write_text("a,b\n\nc,d\n")
    assert read_table(tmp_path / "posts.txt") == [{"text": "a,b"}, {"text": "c,d"}]
