"""Files as people save them, through the shared reader."""

import csv
import gzip
import io
import json
import subprocess
import sys
import tracemalloc

import orjson
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.models.files.columns import Columns
from postwarden.worker.files import read_rows
from postwarden.worker.posts import MOST_BYTES, Post, decode_post, encode_post
from tests.helpers import postwarden

POSTS = [("7", 'a, "b"; c'), ("8", "आप\nकैसे")]
CSV = 'id,text\n7,"a, ""b""; c"\n8,"आप\nकैसे"\n'
OBJECTS = [{"id": int(number), "text": text} for number, text in POSTS]
JSONL = "".join(json.dumps(each) + "\n" for each in OBJECTS)
FORMS = {
    "csv": CSV,
    "mark and case": "\ufeff" + CSV.replace("id,text", " ID ,Text"),
    "semicolons": 'sep=;\r\nid;text\r\n7;"a, ""b""; c"\r\n;\r\n\r\n8;"आप\nकैसे"',
    "old Mac": 'id,text\r7,"a, ""b""; c"\r8,"आप\nकैसे"\r',
    "title": "Comments, March,\n,\n" + CSV,
    "spaces": 'id, text\n7, "a, ""b""; c"\n8, "आप\nकैसे"\n',
    "joined": CSV.replace("8,", "id,text\n8,"),
    "joined, with marks": "\ufeff" + CSV.replace("8,", '\ufeff"ID","Text"\n8,'),
    "a name of two lines": CSV.replace("id,text", 'id,text,"Your\nnotes"'),
    "id in capitals": JSONL.replace('"id"', '"ID"'),
    "tsv": 'id\ttext\n7\ta, "b"; c\n8\t"आप\nकैसे"\n',
    "jsonl": JSONL,
    "public names": JSONL.replace('"text"', '"Tweet"'),
    "array": json.dumps(OBJECTS),
    "indented array": "\ufeff" + json.dumps(OBJECTS, indent=2),
    "as jq prints": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
}


class Pipe:
    """Gives one piece a read."""

    def __init__(self, pieces, name="<stdin>"):
        self.pieces, self.name = iter(pieces), name

    def read1(self, _):
        return next(self.pieces, b"")


def pieces(content, size):
    return (content[start : start + size] for start in range(0, len(content), size))


def read(content, name="<stdin>", size=1 << 18, **columns):
    """Each row's id or number, and its text or the code of its fault."""
    file = Pipe(pieces(content if isinstance(content, bytes) else content.encode(), size), name)
    rows = [row for batch in read_rows(file, Columns(**columns)) for row in batch]
    return [(row.post.id or row.number, row.post.text if type(row.post) is Post else row.post.code) for row in rows]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_posts_without_a_name_and_gzipped(form):
    content = FORMS[form].encode()
    assert read(content) == read(gzip.compress(content[:9]) + gzip.compress(content[9:])) == POSTS


@pytest.mark.parametrize("form", [form for form in FORMS if form != "a name of two lines"])
def test_it_does_not_matter_where_reads_end(form):
    file_format = "json" if "array" in form or "jq" in form else "jsonl" if FORMS[form][0] == "{" else "csv"
    content = FORMS[form].encode()
    assert read(content, size=1, file_format=file_format) == POSTS
    assert read(gzip.compress(content), size=1, file_format=file_format) == POSTS


@given(st.lists(st.text('ab,;\t"\r\n क', max_size=9), max_size=6), st.sampled_from(",;"), st.integers(1, 40))
def test_what_the_csv_module_writes_is_read_back(texts, delimiter, size):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("id", "text"), *(("7", text) for text in texts)])
    assert read(table.getvalue(), "a.csv", size) == [("7", text) for text in texts]


@given(st.lists(st.text('a[]{},"\\', max_size=9), max_size=5), st.integers(0, 8), st.integers(1, 40))
def test_an_array_is_cut_where_a_parser_would(texts, depth, size):
    meta = json.loads('{"a": [' * depth + '"}"' + "]}" * depth)
    content = json.dumps([{"id": "x", "meta": meta, "text": text} for text in texts])
    assert read(content, "a.json", size) == [("x", text) for text in texts]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (b'{"text": "a"}\n', b'{"text": "b"}\n'),
        (b"id,text\n1,a\n", b"2,b\n"),
        (b'[{"text": "a"}', b',{"text": "b"}'),
        (b"a\n", b"b\n"),
        (gzip.compress(b"a\n"), gzip.compress(b"b\n")),
    ],
)
def test_a_row_is_given_before_the_next_is_asked_for(first, second):
    pipe = Pipe([first, second])
    assert [row.post.text for row in next(read_rows(pipe))] == ["a"]
    assert next(pipe.pieces) == second


@pytest.mark.parametrize(
    "content", ["key,Body,text\n7,a,no\n", '{"key": 7, "Body": "a", "text": "no"}', "Body\nkey,body\n7,a\n"]
)
def test_the_columns_can_be_named(content):
    assert read(content, text="body", id="KEY") == [("7", "a")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Text,,\nid,user,text\n7,x,a\n", [("7", "a")]),
        ("Tweet,\n,\nuser,text\nx,a\n", [(1, "a")]),
        ("Export; text; March\n\nid;text\n7;a\n", [("7", "a")]),
        ('id,"Your\nname",text\n7,x,a\n', [("7", "a")]),
        ("text\na\ncall;text;write\nb\n", [(1, "a"), (2, "call;text;write"), (3, "b")]),
        ("text\na\nText;\n", [(1, "a"), (2, "Text;")]),
        (",text\n0,a\n1,tweet\n2,b\n", [(1, "a"), (2, "tweet"), (3, "b")]),
    ],
)
def test_a_title_or_a_post_with_the_word_text_is_not_the_header(content, expected):
    assert read(content, "a.csv") == expected


def test_a_named_column_must_be_there():
    with pytest.raises(SettingError, match="no column that --id-column names"):
        read(CSV, id="key")
    assert read('{"text": "a"}', id="key") == [(1, "missing_id")]


@pytest.mark.parametrize(
    "lines",
    [
        ["hello, world", "bye, now", "yes, no"],
        ["[deleted]", '"quoted', "call, text, or write", "ok"],
        ["hi", "text,call,write", "one", "two"],
        ["stop it, you, nag"],
    ],
)
def test_plain_lines_keep_their_commas_and_quotes(lines):
    assert read("\r\n".join(lines)) == list(enumerate(lines, start=1))


@pytest.mark.parametrize(
    ("content", "other"),
    [
        ("key,body\n1,a\n2,b\n", "csv"),
        ('key,body\n1,"a\nb\nc"\n2,"d\ne\nf"\n', "csv"),
        ("text, call me\nok\n", "csv"),
        ('xt": "cut off"}\n', "jsonl"),
    ],
)
def test_a_file_in_doubt_asks_for_its_format(content, other):
    with pytest.raises(SettingError, match=f"standard input could be .* --file-format {other}"):
        read(content)
    assert [text for _, text in read(content, file_format="lines")] == content.splitlines()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("<stdin>", 'connected\n{"text": "a"}\n', ["invalid_json", "a"]),
        ("<stdin>", "{text: a}\n", ["invalid_json"]),
        ("<stdin>", "a\n" * 40 + '{"text": "b"}\n', [*"a" * 40, "ambiguous_row"]),
        ("a.jsonl", "hello\n", ["invalid_json"]),
        (
            "a.json",
            '[{"text": "a"}, 5, {"text": b}, ["c"], {"text": "d"},]',
            ["a", "not_an_object", "invalid_json", "not_an_object", "d"],
        ),
        ("a.json", '// note\n[\n{"text": "a"}]', ["invalid_json", "a"]),
        (
            "a.csv",
            'n,text\n1,"open\n2,b\n3,"c"\n4,d,e\n5\n',
            ["broken_quotes", "b", "c", "too_many_cells", "missing_text"],
        ),
        ("a.csv", 'text\n"open\nb, c\n', ["broken_quotes", "b, c"]),
        ("a.csv", f"text\n{'a' * 70_000}\nb\n", ["text_too_long", "b"]),
        ("a.csv", b"text\ncaf\xe9\nb\n", ["invalid_utf8", "b"]),
        ("a.txt", b"caf\xe9\nb\n", ["invalid_utf8", "b"]),
        ("a.tsv", 'n\ttext\n1\t"open\n2\tshut"\n3\t"a" b\n', ['"open', 'shut"', '"a" b']),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_row_has_its_number_and_the_rest_go_on(name, content, expected):
    assert read(content, name) == list(enumerate(expected, start=1))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", CSV.encode("utf-16"), "is UTF-16"),
        ("a.csv", CSV.encode("utf-16-le"), "UTF-16"),
        ("a.xlsx", b"PK\x03\x04", "workbook"),
        ("a.csv", "key,secret\n1,a\n", "no text column.*--text-column"),
        ("a.csv", "text,Text\na,b\n", "2 columns that could be the text"),
        ("a.csv", "n,text\n" + 'a","b\n' * 500, "too many quotes"),
        ("a.csv", "id,text\n1,a\ntext,id\nsecret,2\n", "line 3: the header comes again"),
        ("a.gz", gzip.compress(CSV.encode())[:-9], "no whole gzip"),
        ("a.gz", gzip.compress(b"a\n" * 10_000_000), "gzip bomb"),
        ("a.json", '[{"text": "a"}, {"text": "secret', "row 2: the JSON ends"),
        ("a.json", '[{"text": "a"}', "row 2: the JSON ends"),
        ("a.json", '[{"text": "' + "a" * 2 * MOST_BYTES, "row 1: over"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, content, cause):
    with pytest.raises(PostwardenError, match=cause) as caught:
        read(content, name)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("start", "row", "end", "count"),
    [
        (b"n,text\n", b"1," + b"a" * 50_000 + b"\n", b"", 2000),
        (b'n,text\n1,"open\n', b"1," + b"a" * 50_000 + b"\n", b"", 2001),
        (b"n,text\n1,a\n", b"a" * 50_000, b"\n1,b", 3),
        (b"[", b'{"text": "' + b"a" * 50_000 + b'"},', b"]", 2000),
    ],
    ids=["table", "unclosed quote", "huge row", "array"],
)
def test_a_hundred_megabytes_are_not_held(start, row, end, count):
    tracemalloc.start()
    try:
        assert sum(map(len, read_rows(Pipe([start, *[row] * 2000, end])))) == count
        assert tracemalloc.get_traced_memory()[1] < 10 * MOST_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"id,body,meta\n7,a,lobby\n", {"id": "7", "text": "a", "meta": "lobby"}),
        (b'{"body": "\\ud83d", "meta": 123456789012345678901}', {"text": "\ud83d", "meta": 123456789012345678901}),
    ],
)
def test_a_row_of_any_form_can_become_a_record(content, expected):
    ((row,),) = read_rows(io.BytesIO(content), Columns(text="body"))
    assert (row.raw, json.loads(encode_post(row.post))) == (None, expected)
    assert json.loads(orjson.dumps(decode_post(encode_post(row.post)).meta)) == expected["meta"]


def test_the_command_line_starts_without_numpy():
    program = (
        "import sys, postwarden.cli; print('postwarden.models.files.reader' in sys.modules, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"True", b"False"]


def table_with_strays(columns, delimiter, opens_in, closes_in, rows_apart=10, line_end="\n"):
    """Fourteen rows. The second has a quote at the start of a cell, and a later one has one at the end of a cell."""
    rows = [
        {"id": str(number), "user": f"user{number}", "text": f"post number {number}", "label": "ok"}
        for number in range(1, 15)
    ]
    rows[1][opens_in] = '"' + rows[1][opens_in]
    rows[1 + rows_apart][closes_in] += '"'
    return "".join(delimiter.join(cells) + line_end for cells in [columns, *(map(row.get, columns) for row in rows)])


@given(
    st.sampled_from(["id text", "text id", "text label", "id text label", "label user id text"]).map(str.split),
    st.sampled_from(",;|\t"),
    st.sampled_from([1, 2, 10]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.integers(1, 400),
    st.data(),
)
def test_two_stray_quotes_do_not_swallow_the_rows_between(columns, delimiter, rows_apart, line_end, size, data):
    assume("id" in columns or rows_apart > 2)  # Otherwise the lines are only named.
    opens_in, closes_in = data.draw(st.sampled_from(columns)), data.draw(st.sampled_from(columns))
    content = table_with_strays(columns, delimiter, opens_in, closes_in, rows_apart, line_end)
    expected = [f"post number {number}" for number in range(1, 15)]
    if delimiter != "\t":  # In TSV the quotes are text.
        expected[1] = "broken_quotes"
    assert [text.strip('"') for _, text in read(content, "a.csv", size)] == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,text\n1,"oh, no\n2,b\n3,c, d\n4,e"\n', ["broken_quotes", "b", "too_many_cells", 'e"']),
        ('id,text,meta\n1,"a\n2,b\n3,c"\n', ["broken_quotes", "b", 'c"']),
        ('id, text\n1, "a\n2, b"\n', ["broken_quotes", 'b"']),
        ('id,text\n1,"a\n2,b\n3,"\nc"\n', ["broken_quotes", "b", "\nc"]),
        ('id,text,"notes\n1,a,b\n2,c,d"\n3,e,f\n', ["a", "c", "e"]),
        ('x1,"a,NAG\nx2,b",OAG\nx3,c,CAG\n', ["broken_quotes", 'b"', "c"]),
        ('x1,"a,NAG\nx2,b,OAG\n', ["broken_quotes", "b"]),
    ],
    ids=["commas", "short rows", "spaced", "real quote", "in the header", "no header", "no header, one quote"],
)
def test_stray_quotes_in_untidy_tables(content, expected):
    assert [text for _, text in read(content, "a.csv")] == expected


@pytest.mark.parametrize("columns", [("id", "text"), ("text", "id"), ("id", "text", "label")])
@pytest.mark.parametrize(
    "text",
    [
        "Hello\nThanks, Sam",
        "Dear all,\nsee you soon,\nSam",
        "well,no\nnot,really",
        "it was 8,000\nand is now 9,500",
        "1, 2, 3\n4, 5, 6",
        "colours\nred,green\nblue,pink\nblack,white\nthat is all",
    ],
)
def test_a_real_cell_with_commas_and_line_breaks_stays_whole(columns, text):
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerow({"id": "7", "text": text, "label": "NAG"})
    assert read(table.getvalue(), "a.csv") == [("7", text)]


@pytest.mark.parametrize(
    "content",
    [
        'text\nok\n"secret\nb\nc"\n',
        'user,text\nx,ok\nAnn,"secret\nbo2,b\nCY,c"\n',
        'text,label\n"a, b\t",keep\n"secret,again\nand,again\nso it goes",keep\n',
        'id,text\r\n1,ok\r\n2,"secret\n3,b\n4,c"\r\n',
    ],
    ids=["one column", "unlike names", "no ids", "mixed line endings"],
)
def test_lines_that_could_be_one_row_or_several_are_named(content, caplog):
    assert len(read(content, "a.csv")) == 2
    assert "a.csv: quotes make one row of line 3 to line 5" in caplog.text
    assert "secret" not in caplog.text


def test_one_column_still_names_them_after_a_cell_that_surely_has_line_breaks(caplog):
    assert len(read('text\n"say ""a""\nb"\n"c\nd\ne"\n', "a.csv")) == 2
    assert "line 4 to line 6" in caplog.text


def test_swallowed_rows_may_leave_out_their_last_column():
    between = "".join(f"{number},post {number}\n" for number in range(2, 10))
    rows = read(f'id,text,lang\n1,"I like trains,en\n{between}10,hello",en\n', "a.csv")
    assert rows[1:-1] == [(str(number), f"post {number}") for number in range(2, 10)]


@pytest.mark.parametrize("command", ["classify", "evaluate"])
def test_a_command_names_the_line_of_a_stray_quote(command, tmp_path):
    (tmp_path / "a.csv").write_text(table_with_strays(["id", "text", "label"], ",", "text", "text"))
    result = postwarden(command, tmp_path / "a.csv")
    assert (result.returncode, b"row 2: broken_quotes: a quote on line 3 " in result.stderr) == (1, True)
