"""Teach a tiny random BERT, with no network."""

import csv
import gzip
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from postwarden.models.errors import SettingError
from postwarden.models.tasks import COLUMN
from postwarden.training.sources import read_teacher
from postwarden.training.teaching.encoder import load_encoder
from postwarden.training.teaching.files import Text, read_texts
from postwarden.training.teaching.lessons import read_lessons
from postwarden.training.teaching.pipeline import teach
from postwarden.training.teaching.teacher import Method
from tests.helpers import assert_one_line_error, postwarden

HEADER = "text,language,origin,NAG,CAG,OAG,NOT,UNT,IND,GRP,OTH,toxic,severe_toxic,obscene,threat,insult,identity_hate\n"
OFFLINE = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
LABELS = {"zorp": "OAG,OFF,1", "plim": "NAG,NOT,0"}
FILLERS = ["you", "are", "a", "what", "so", "today"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teaching")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LABELS, *FILLERS]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder / "bert")
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=16, **shape)).save_pretrained(folder / "bert")
    rows = (f"{first} {word} {last},{LABELS[word]}\n" for first, word, last in product(FILLERS, LABELS, FILLERS))
    (folder / "labelled.csv").write_text("text,aggression,offense,toxicity\n" + "".join(rows))
    (folder / "posts.txt").write_text(f"you are a  zorp\n\nwhat a plim\nतुम बहुत अच्छे हो\n{'so ' * 300}", "utf-8")
    with gzip.open(folder / "old.csv.gz", "wt") as file:
        csv.writer(file).writerows([Text._fields, ("zorp, today", "hi", "altered")])
    return folder


def run(folder, *flags):
    return postwarden("teach", "posts.txt", "--labelled=labelled.csv", "--device=cpu", *flags, cwd=folder, env=OFFLINE)


def test_it_learns_and_writes_a_teachers_files(folder):
    result = run(
        folder, "old.csv.gz", "--out=new", "--encoder=bert", "--epochs=12", "--batch-size=8", "--learning-rate=.01"
    )
    assert result.returncode == 0, result.stderr.decode()
    assert b"Run 2 of 2, labelling: 100%" in result.stderr
    assert b"No row has a label for severe_toxicity" in result.stderr
    assert sorted(path.name for path in (folder / "new").iterdir()) == ["old.csv.gz", "posts.csv.gz"]
    assert gzip.decompress((folder / "new/posts.csv.gz").read_bytes()).decode().startswith(HEADER)
    assert read_texts(folder / "new/old.csv.gz") == [("zorp, today", "hi", "altered")]

    rows = read_teacher([folder / "new/posts.csv.gz"])
    assert (rows.texts[0], len(rows.texts[3]), rows.hindi[:3].tolist()) == ("you are a zorp", 599, [False, False, True])
    rude, kind = (dict(zip(COLUMN, scores, strict=True)) for scores in rows.scores[:2])
    assert min(rude["OAG"], rude["toxicity"], 1 - rude["NOT"]) > 0.8
    assert min(kind["NAG"], 1 - kind["toxicity"], kind["NOT"]) > 0.8
    assert rude["threat"] == kind["threat"] == 0.5


def test_the_scores_are_the_mean_of_seeded_runs(folder, tmp_path):
    lessons = read_lessons(None, [], [folder / "labelled.csv"], 1)
    method = Method(str(folder / "bert"), 0.5, 8, 0.01, 16, 1, 1, "cpu")

    def scores(**changes):
        teach(lessons, {tmp_path / "out.csv.gz": [Text("zorp", "en", "post")]}, replace(method, **changes))
        return read_teacher([tmp_path / "out.csv.gz"]).scores

    first, second = scores(), scores(seed=2)
    assert np.abs(first - second).max() > 0.01
    np.testing.assert_allclose(scores(runs=2), (first + second) / 2, atol=0.0011)


def test_an_unknown_encoder_is_named(tmp_path):
    with pytest.raises(SettingError, match=r"can't load encoder .*missing"):
        load_encoder(str(tmp_path / "missing"))


def test_pickled_weights_are_refused(folder, tmp_path):
    shutil.copytree(folder / "bert", tmp_path / "bert", ignore=shutil.ignore_patterns("*.safetensors"))
    (tmp_path / "bert/pytorch_model.bin").touch()
    with pytest.raises(SettingError, match=r"no file named model\.safetensors"):
        load_encoder(str(tmp_path / "bert"))


def test_an_encoder_needs_its_tokeniser(folder, tmp_path):
    shutil.copytree(folder / "bert", tmp_path / "bert", ignore=shutil.ignore_patterns("token*", "vocab*"))
    with pytest.raises(SettingError, match="has no tokeniser"):
        load_encoder(str(tmp_path / "bert"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--out=.", "old.csv.gz"], "is an input"),
        (["--out=none", "posts.txt"], "would both be written"),
        (["--out=none", "--data=.", "--source=best"], "unknown source best"),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(folder, flags, cause):
    assert_one_line_error(run(folder, *flags), 2, cause)
    assert not list(folder.glob("none/*"))


def test_a_missing_extra_is_named(folder):
    program = "import sys; sys.modules['torch'] = None; from postwarden.cli import main; main()"
    command = [sys.executable, "-c", program, "teach", "posts.txt", "--labelled=labelled.csv", "--out=none"]
    assert_one_line_error(subprocess.run(command, cwd=folder, capture_output=True), 2, "torch", "teach extra")
