import gzip

import numpy as np
import pytest

from postwarden.models.errors import PostwardenError
from postwarden.models.tasks import COLUMN, OFFENSE
from postwarden.training.teaching.files import read_texts
from postwarden.training.teaching.lessons import read_lessons


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("posts.txt", "\ufeffone,\u2028post\r\n\r\ntwo\r\n".encode()),
        ("POSTS.CSV", b'id,Text\n1,"one,\npost"\n2,\n3,two\n'),
        ("posts.csv.gz", gzip.compress(b'text\n"one, post"\ntwo\n', mtime=0)),
    ],
    ids=["lines", "table", "gzip"],
)
def test_each_form_gives_the_same_texts(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_texts(tmp_path / name) == [("one, post", "", "post"), ("two", "", "post")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"caf\xe9", "not UTF-8"),
        ("a.txt", b" \n", "no texts"),
        ("a.jsonl", b"{}", "row 1: the row has no text"),
        ("a.csv", b"text,language\nhola,es\n", "row 1: language must be"),
        ("a.csv.gz", gzip.compress(b"text\nhello\n", mtime=0)[:-9], "no whole gzip"),
        ("a.csv.gz", gzip.compress(b"body\nhello\n", mtime=0), "no text column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_fault(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PostwardenError, match=cause):
        read_texts(tmp_path / name)


def test_only_train_splits_are_learnt(tmp_path):
    files = {
        "trac1/agr_en_train.csv": "1,train,NAG\n2,dev,NAG\n3,test,NAG\n",
        "trac1/agr_en_dev.csv": "4,dev,NAG\n",
        "trac1/agr_en_fb_gold.csv": "5,test,NAG\n",
        "hatemoji/train.csv": "text,split,label_gold\nemoji,train,1\n",
        "davidson/labeled_data.csv": ",class,tweet\n0,2,this &amp; that\n1,0,dev\n",
        "edos/edos_labelled_aggregated.csv": "text,label_sexist,split\nsexist,sexist,train\nheld,sexist,test\n",
    }
    lay_out(tmp_path, files)
    rows = read_lessons(tmp_path, ["trac1-en", "hatemoji", "davidson", "edos"], [], 1)
    assert rows.texts == ["train", "emoji", "this & that", "sexist"]
    np.testing.assert_array_equal(rows.targets[:, COLUMN["identity_attack"]], [np.nan, 1, 0, 1])


def test_a_partial_offence_label_rules_classes_out(tmp_path):
    lay_out(tmp_path, {"own.csv": "text,offense,type,target\na,OFF,,\nb,OFF,TIN,\nc,OFF,TIN,GRP\nd,,,\n"})
    targets = read_lessons(None, [], [tmp_path / "own.csv"], 1).targets[:, OFFENSE.columns]
    np.testing.assert_array_equal(targets, [[0, *[np.nan] * 4], [0, 0, *[np.nan] * 3], [0, 0, 0, 1, 0]])
