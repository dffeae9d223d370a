"""Back-translate with real models: flan-t5-small from the Hub, and tiny Marian ones in the form that opus-mt has."""

import csv
import json
import os
import shutil
import subprocess
import sys

import pytest
import sentencepiece
import torch
from transformers import MarianConfig, MarianMTModel, MarianTokenizer, T5Config, T5ForConditionalGeneration

from postwarden.models.errors import SettingError
from postwarden.training.augmenting.pipeline import back_translate, load_trips
from postwarden.training.augmenting.routes import Leg, round_trips
from postwarden.training.augmenting.translator import Translator
from tests.helpers import assert_one_line_error, postwarden

FLAN = "google/flan-t5-small"
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}
LESSONS = {
    "en-de": {"you fool.": "du narr.", "go away.": "geh weg.", "again.": "weg " * 60},
    "de-en": {"du narr.": "you jester.", "geh weg.": "go away."},
}


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    """Each has learnt its lesson by heart."""
    folder = tmp_path_factory.mktemp("marian")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    texts = [text for lesson in LESSONS.values() for pair in lesson.items() for text in pair]
    spm = str(folder / "words.model")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_prefix=folder / "words",
        model_type="word",
        use_all_vocab=True,
        minloglevel=2,
    )
    words = ["</s>", "<unk>", *sorted({f"▁{word}" for text in texts for word in text.split()}), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({word: number for number, word in enumerate(words)}))
    tokeniser, pad = MarianTokenizer(spm, spm, str(folder / "vocab.json")), len(words) - 1
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    for pair, lesson in LESSONS.items():
        config = MarianConfig(
            vocab_size=len(words), d_model=32, dropout=0.0, pad_token_id=pad, decoder_start_token_id=pad, **shape
        )
        model = MarianMTModel(config)
        batch = tokeniser(list(lesson), text_target=list(lesson.values()), padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == pad] = -100
        optimiser = torch.optim.Adam(model.parameters(), 0.005)
        for _ in range(300):
            optimiser.zero_grad()
            model(**batch).loss.backward()
            optimiser.step()
        for part in (model, tokeniser):
            part.save_pretrained(folder / pair)
    return folder


def trips(translator, prompt=None):
    return load_trips(round_trips("en", ["de"]), str(translator), prompt, "cpu", batch_size=2, beams=2)


def test_each_direction_has_its_model_and_a_loop_is_dropped(marian):
    texts = ["go away.", "go away. " * 300 + "you fool.", "you fool. again.", "you fool."]
    assert back_translate(texts, trips(marian / "{source}-{target}")) == [
        (1, "go away. " * 300 + "you jester.", "de"),
        (3, "you jester.", "de"),
    ]


def test_a_sentence_that_runs_on_is_given_whole_in_batches_by_length(marian, monkeypatch):
    batches = []
    monkeypatch.setattr(Translator, "_generate", lambda _, batch, leg: batches.append(batch) or batch)
    sentences = ["go", "you " * 100 + "geh " * 99 + "geh", "go go go", "go go"]
    assert Translator(str(marian / "en-de"), None, "cpu", 2, 1).translate(sentences, Leg("en", "de")) == sentences
    assert [[len(text.split()) for text in batch] for batch in batches] == [[100, 100], [3, 2], [1]]


def test_one_model_without_a_prompt_cannot_go_both_ways(marian):
    with pytest.raises(SettingError, match="which way"):
        trips(marian / "en-de")


@pytest.mark.parametrize("flaw", ["pickled", "custom code", "no tokeniser"])
def test_an_unsafe_or_incomplete_model_is_refused(marian, tmp_path, flaw):
    folder = shutil.copytree(marian / "en-de", tmp_path / "model")
    if flaw == "pickled":
        torch.save(MarianMTModel.from_pretrained(folder).state_dict(), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
    elif flaw == "custom code":
        classes = {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model"}
        (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
        (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    else:
        for name in ("source.spm", "target.spm", "vocab.json", "tokenizer_config.json"):
            (folder / name).unlink()
    with pytest.raises(SettingError, match="can't load translator"):
        trips(folder, "{target} {text}")
    assert not (tmp_path / "ran").exists()


def test_a_t5_without_its_tokeniser_is_refused(tmp_path):
    T5ForConditionalGeneration(T5Config(vocab_size=8, d_model=8, d_ff=8, num_layers=1)).save_pretrained(tmp_path)
    with pytest.raises(SettingError, match="has no tokeniser"):
        trips(tmp_path)


def test_the_command_with_flan_t5(tmp_path):
    (tmp_path / "in.csv").write_text(
        "text,aggression\n"
        "You are a very stupid man.,OAG\n"
        "A private remark,RUDE\n"
        "Thank you for your help. The weather is nice today! #sunny 😀,NAG\n"
        "😀,NAG\n",
        "utf-8",
    )
    environment = ONE_THREAD | {"POSTWARDEN_TRANSLATOR": FLAN, "POSTWARDEN_VIA": "fr"}
    result = postwarden("augment", "in.csv", "--out=out.csv", "--device=cpu", cwd=tmp_path, env=environment)
    log = result.stderr.decode()
    assert result.returncode == 1, log
    assert "row 2: invalid_label" in log
    assert "Through fr: kept 2; dropped 0 empty, 1 unchanged and 0 repeated" in log
    assert not any(word in log for word in ("private", "stupid", "weather"))
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "text", "via", "aggression"],
            ["1", "You are a very stupid person.", "fr", "OAG"],
            ["3", "Thank you for your help. The weather is beautiful today! #sunny 😀", "fr", "NAG"],
        ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--out=in.csv"], "is an input"),
        (["--out=out.jsonl"], "must end in .csv"),
        (["--out=missing/out.csv"], "can't write"),
        (["--out=out.csv", "--prompt=translate"], "{text} once"),
        (["--out=out.csv", "--translator=./missing/{source}-{target}"], "can't load translator ./missing/en-de"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(tmp_path, flags, words):
    before = {"in.csv": "text,aggression\nhello,NAG\n", "out.csv": "earlier"}
    for name, content in before.items():
        (tmp_path / name).write_text(content)
    result = postwarden("augment", "in.csv", *flags, cwd=tmp_path, env=ONE_THREAD | {"HF_HUB_OFFLINE": "1"})
    assert_one_line_error(result, 2, words)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_without_torch_it_names_the_extra(tmp_path):
    (tmp_path / "in.txt").write_text("hello\n")
    code = "import sys; sys.modules['torch'] = None; from postwarden.cli import main; main()"
    command = [sys.executable, "-c", code, "augment", "in.txt", "--out=out.csv", "--device=cpu"]
    assert_one_line_error(subprocess.run(command, cwd=tmp_path, capture_output=True), 2, "needs torch", "augment extra")
