"""A small made-up data folder in the public sets' layout, and the packaged recipes cut down to suit it."""

import csv
import gzip
import re
from itertools import product
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from postwarden.models.tasks import COLUMN
from postwarden.training.recipe_files import RECIPES

RUDE, KIND = ("zorp", "blarg", "idiot"), ("plim", "fleem", "friend")
POSTS = [
    (f"{opening} {word} {closing} {number} #{'bad' if word in RUDE else 'good'}{number % 4}", word in RUDE)
    for number, opening, word, closing in product(range(40), ("you are a", "what a"), RUDE + KIND, ("today", "!"))
]
TRAIN, DEV, TEST = POSTS[:600], POSTS[600:900], [POSTS[0], POSTS[600], *POSTS[900:]]
JIGSAW = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
FASTTEXT_FILES = Path(__file__).with_name("fasttext_files")


def teacher_scores(rude):
    return (
        [0.05, 0.05, 0.9, 0.04, 0.02, 0.9, 0.02, 0.02, *[0.9] * 6] if rude else [0.96, 0.02, 0.02, 0.96, *[0.01] * 10]
    )


def write_table(path, rows):
    path.parent.mkdir(exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)


def write_data(folder):
    for (split, posts), language in product({"train": TRAIN, "dev": DEV, "fb_gold": TEST}.items(), ("en", "hi")):
        rows = [(f"{split}{number}", text, "OAG" if rude else "NAG") for number, (text, rude) in enumerate(posts)]
        write_table(folder / f"trac1/agr_{language}_{split}.csv", rows)
        for via in ("de", "es", "fr"):
            translated = [(f"{text} via {via}", label) for _, text, label in rows]
            write_table(folder / f"trac1-backtranslated/{split}_{via}.csv", [("comment_text", "label"), *translated])
    for name, posts in {"olid-training-v1.0": TRAIN + DEV, "testset-levela": TEST}.items():
        labels = {True: ("OFF", "TIN", "IND"), False: ("NOT", "NULL", "NULL")}
        rows = ((number, text, *labels[rude]) for number, (text, rude) in enumerate(posts))
        write_table(folder / f"olid/{name}.tsv", [("id", "tweet", "subtask_a", "subtask_b", "subtask_c"), *rows])
    for name, posts in {"train": TRAIN[:200], "test": TEST}.items():
        rows = ((number, text, *[int(rude)] * 5, 0) for number, (text, rude) in enumerate(posts))
        write_table(folder / f"jigsaw/{name}.csv", [("id", "comment_text", *JIGSAW), *rows])
    texts = [text for text, _ in TRAIN]
    for name in ("uli/train_hi_l3.csv", "davidson/labeled_data.csv"):
        write_table(folder / name, [("text",), *zip(texts)])
    for name in ("en", "hinglish"):
        write_table(folder / f"unlabelled/tweets_{name}.txt", zip(texts))
    rows = ([text + tail, "en", "post", *teacher_scores(rude)] for text, rude in TRAIN[1:] for tail in ("", " ."))
    write_table(folder / "teacher.csv.gz", [("text", "language", "origin", *COLUMN), *rows])
    marked = [(text, re.search("|".join(RUDE), text)) for text, rude in TRAIN[1:] if rude]
    write_table(
        folder / "spans.csv", [("spans", "text"), *((list(range(*word.span())), text) for text, word in marked)]
    )
    (folder / "rated.csv").write_text("text,severity_rating\nzorp,2\n")

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *RUDE, *KIND, "you", "are", "a", "what", "##s"]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder / "bert")
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **shape)).save_pretrained(folder / "bert")
    return folder


def small_recipe(name, data):
    text = (RECIPES / f"{name}.toml").read_text()
    changes = {
        r"files = .*": 'files = ["teacher.csv.gz"]',
        r'sources = .*"olid", .*': 'sources = ["trac1-en"]',
        r"profanity_ratings = .*": 'profanity_ratings = "rated.csv"',
        r"profanity_lists = .*": "profanity_lists = []",
        r"withheld_share = .*": "withheld_share = 0.3",
        r"(?m)^commonest_share = .*": "commonest_share = 0.4",
        r"sentences_a_pattern = .*": "sentences_a_pattern = 1",
        r"file = .*": 'file = "spans.csv"',
        r"encoder = .*\]": f'encoder = "{data / "bert"}", layers = [0, 1]',
        r"folds = \d+": "folds = 2",
        r"rounds = \d+": "rounds = 20",
        r"smallest_leaf = \d+": "smallest_leaf = 5",
        r"batch_size = \d+": "batch_size = 32",
        r"buckets = \d+": "buckets = 2048",
        r"epochs = \d+": "epochs = 3",
        r"units = 256": "units = 32",
    }
    for pattern, new in changes.items():
        text = re.sub(pattern, new, text)
    (data / f"{name}.toml").write_text(text)
    return data / f"{name}.toml"
