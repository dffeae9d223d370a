"""Fetch made-up sets from a server on loopback."""

import hashlib
import os
import re
import socket
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from click.testing import CliRunner

from postwarden.commands.data import data
from postwarden.training.fetching import sets
from postwarden.training.recipe_files import RECIPES
from postwarden.training.teaching.files import output_paths, read_texts
from tests.helpers import assert_one_line_error, postwarden

FILES = {"free/a.csv": b"text\nhello\n", "free/b.csv": b"text\r\nbye\r\n", "strict/c.txt": "नमस्ते\n".encode()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.removeprefix("/mirror/")
        self.server.asked.append(path)
        answer = self.server.answers.get(path)
        if answer is None:
            self.send_error(404)
        elif callable(answer):
            answer(self)
        else:
            self.reply(answer)

    def reply(self, body, **headers):
        self.send_response(302 if "Location" in headers else 200)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked = dict(FILES), []
        server.url = f"http://127.0.0.1:{server.server_port}/mirror/"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    def table(name, more):
        return f'[{name}]\ncontent = "Posts"\ncredit = "The {name} team"\n{more}\n'

    manifest = table("free", 'licence = "CC0"') + table("strict", 'licence = "CC BY-NC-SA 4.0"\nnon_commercial = true')
    manifest += table("made", 'licence = "MIT"\nmakes = ["made.txt"]\nsteps = "touch $data/made.txt"')
    for path, content in FILES.items():
        manifest += f'[[{path.split("/")[0]}.files]]\npath = "{path}"\nsource = "unused"\nsize = {len(content)}\n'
        manifest += f'sha256 = "{hashlib.sha256(content).hexdigest()}"\n'
    (tmp_path / "sets.toml").write_text(manifest)
    monkeypatch.setattr(sets, "MANIFEST", tmp_path / "sets.toml")
    return lambda *names: CliRunner().invoke(
        data, ["fetch", f"--out={tmp_path}/my data", "--mirror", server.url, *names]
    )


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my data"


def held(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_shows_the_licences_first_and_fetches_each_file_once(fetch, server, out):
    result = fetch()
    assert result.exit_code == 0, result.output
    assert held(out) == FILES
    notices = result.stderr.partition("fetched")[0]
    assert re.search(r"The free team\n  Licence: CC0\nstrict.*\n.*\n.*BY-NC-SA 4.0\n  NON-COMMERCIAL", notices)
    assert f"touch '{out}'/made.txt" in result.stderr

    (out / "made.txt").touch()
    again = fetch()
    assert (again.exit_code, again.stderr.count("in place"), "touch" in again.stderr) == (0, 3, False)
    assert server.asked == list(FILES)


def test_it_fetches_only_the_named_sets_and_follows_a_redirect(fetch, server, out):
    server.answers["moved"] = FILES["strict/c.txt"]
    server.answers["strict/c.txt"] = lambda handler: handler.reply(b"", Location="/mirror/moved")
    assert fetch("strict").exit_code == 0
    assert held(out) == {"strict/c.txt": FILES["strict/c.txt"]}


def test_naming_a_set_that_must_be_made_fails(fetch):
    result = fetch("made")
    assert "made.txt" in result.stderr
    assert "made can't be fetched" in str(result.exception)


def endless(handler):
    handler.reply(b"")
    try:
        while True:
            handler.wfile.write(FILES["free/a.csv"] * 1000)
    except ConnectionError:
        pass


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (b"text\nHELLO\n", "a different checksum"),
        (endless, "the wrong size"),
        (lambda handler: handler.reply(b"text", Content_Length="11"), "the wrong size"),
        (lambda handler: handler.reply(b"b\r\ntext", Transfer_Encoding="chunked"), "broke off"),
        (lambda handler: None, "broke off"),
        (None, "answered 404"),
    ],
)
def test_a_bad_download_leaves_nothing_and_the_rest_go_on(fetch, server, out, answer, fault):
    server.answers["free/a.csv"] = answer
    result = fetch()
    assert re.search(f"FAILED .*free/a.csv .*{fault}", result.stderr)
    assert "1 of 3 files failed" in str(result.exception)
    assert held(out) == {path: FILES[path] for path in ("free/b.csv", "strict/c.txt")}


def test_it_writes_over_nothing(fetch, server, out):
    def appear_meanwhile(handler):
        (out / "strict").mkdir()
        (out / "strict/c.txt").write_text("mine too")
        handler.reply(FILES["strict/c.txt"])

    (out / "free").mkdir(parents=True)
    (out / "free/a.csv").write_text("mine")
    (out / "free/b.csv").symlink_to(out / "elsewhere")
    server.answers["strict/c.txt"] = appear_meanwhile
    assert fetch().stderr.count("was left as it is") == 3
    assert held(out) == {"free/a.csv": b"mine", "strict/c.txt": b"mine too"}
    assert server.asked == ["strict/c.txt"]


def test_the_packaged_checksums_refuse_other_content(server, out):
    server.answers["lexicons/ldnoobw_hi.txt"] = b"x" * 1123
    result = postwarden("data", "fetch", "--out", out, "lexicons", env=os.environ | {"POSTWARDEN_MIRROR": server.url})
    assert result.returncode == 1
    assert b"ldnoobw_hi.txt sent a file with a different checksum" in result.stderr
    assert result.stderr.splitlines()[-1].startswith(b"postwarden: 3 of 3 files failed")
    assert list(out.iterdir()) == []


def test_a_host_that_is_down_ends_it_at_once(server, out):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = postwarden("data", "fetch", "--out", out, f"--mirror=http://127.0.0.1:{unheard.getsockname()[1]}")
    assert (result.returncode, result.stderr.count(b"can't reach")) == (1, 1)


def test_bad_usage_is_one_line(server, out):
    flags = ["data", "fetch", "--out", out, "--mirror"]
    assert_one_line_error(postwarden(*flags, server.url, "trac"), 2, "unknown set trac", "trac1")
    for mirror in (out.as_uri(), server.url.replace("//", "//me:hunter2@"), f"{server.url}a b"):
        result = postwarden(*flags, mirror)
        assert_one_line_error(result, 2, "--mirror must be")
        assert b"hunter2" not in result.stderr
    assert (server.asked, out.exists()) == ([], False)


def test_the_list_has_licences_and_addresses():
    listing = postwarden("data", "list").stdout.decode()
    assert re.findall(r"(?m)^(\S+) .*\n.*\n.*\n  NON-COMMERCIAL", listing) == ["trac1", "trac1-backtranslated"]
    assert listing.count("https://raw.githubusercontent.com/") == 30


def test_every_download_names_a_commit_and_none_a_branch():
    packaged = sets.choose_sets(())
    revisions = [file.source.split("/")[2] for each in packaged for file in each.files]
    steps = "".join(each.steps for each in packaged)
    clones = re.findall(r"git clone --no-checkout https://\S+ (\S+)\n *git -C \1 checkout --detach (\S+)\n", steps)
    assert len(clones) == steps.count("://") == steps.count("git clone") > 0
    revisions += [revision for _, revision in clones]
    assert [revision for revision in revisions if not re.fullmatch("[0-9a-f]{40}", revision)] == []


def test_every_file_that_a_packaged_recipe_names_is_fetched_or_explained():
    known = {path for each in sets.choose_sets(()) for path in (*each.makes, *(file.path for file in each.files))}
    named = {
        path
        for recipe in RECIPES.glob("*.toml")
        for path in re.findall(r"'([\w-]+/[\w.-]+\.(?:csv|tsv|txt|gz))'", repr(tomllib.loads(recipe.read_text())))
    }
    assert "teacher/hi.csv.gz" in named
    assert named <= known


def test_the_teachers_texts_leave_out_dev_and_test_and_become_the_default_recipes_files(tmp_path):
    tables = {
        "olid/olid-training-v1.0.tsv": "id\ttweet\tsubtask_a\n1\tan olid post\tNOT\n",
        "olid/testset-levela.tsv": "id\ttweet\n2\tan olid test\n",
        "jigsaw/train.csv": "id,comment_text,toxic\n1,The cat sat down. Then it slept well.,0\n2,an en dev,0\n",
        "jigsaw/test.csv": "id,comment_text\n3,a jigsaw test\n",
        "uli/train_hi_l3.csv": "text,hi_a1\nuli ka dev,0\nuli ka post,1\n",
        "hatemoji/train.csv": "text,label_gold\nan emoji post,0\n",
        "davidson/labeled_data.csv": "tweet,class\nfish &amp; chips,2\n",
        "edos/edos_labelled_aggregated.csv": "text,label_sexist,split\nedos one,sexist,train\nedos two,sexist,test\n",
        "unlabelled/tweets_en.txt": "a plain tweet\nan olid  test\nan olid post\nThen it slept well.\n",
    }
    for language in ("en", "hi"):
        for split in ("train", "dev", "fb_gold"):
            tables[f"trac1/agr_{language}_{split}.csv"] = f"1,an {language} {split},NAG\n"
    command = ["data", "texts", "--data", tmp_path, "--out", tmp_path / "texts"]
    assert_one_line_error(postwarden(*command), 2, "agr_en", "is missing", "data fetch")
    for path, content in tables.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(content)
    result = postwarden(*command)
    assert result.returncode == 0, result.stderr.decode()

    paths = sorted((tmp_path / "texts").iterdir())
    derived, english, hindi = map(read_texts, paths)
    assert [entry.text for entry in english] == [
        *("an en train", "an olid post", "The cat sat down. Then it slept well.", "an emoji post", "fish & chips"),
        *("edos one", "a plain tweet", "Then it slept well."),
    ]
    assert hindi[:2] == [("an hi train", "hi", "post"), ("uli ka post", "hi", "post")]
    assert [entry.text for entry in derived if entry.origin == "sentence"] == ["The cat sat down."]
    assert {entry.origin for entry in derived} == {"sentence", "altered"}
    taught = {str(path.relative_to(tmp_path)) for path in output_paths(paths, tmp_path / "teacher", ())}
    assert taught == set(tomllib.loads((RECIPES / "default.toml").read_text())["teacher"]["files"])
    assert_one_line_error(postwarden(*command), 2, "exists")
