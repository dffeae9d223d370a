"""Time `classify` beside its peers on one core and the same tweets, score each on OLID A, and draw a chart (Linux)."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
import numpy as np
import profanity_check
import torch
from matplotlib import pyplot
from sklearn.metrics import f1_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.commands import table_head, table_row, take_one_core, time_batches, time_classify
from benchmarks.inputs import tweets
from benchmarks.plain import PlainEnsemble
from postwarden.models.classifier import Classifier
from postwarden.training.labelled import read_labelled
from postwarden.training.sources import read_source

type Scorer = Callable[[list[str]], np.ndarray]
OURS = "postwarden classify"
_BERT, _BERT_BATCH, _BERT_TAKES_ONE_IN = "unitary/toxic-bert", 32, 50


def toxic_bert() -> Scorer:
    tokeniser = AutoTokenizer.from_pretrained(_BERT)
    model = AutoModelForSequenceClassification.from_pretrained(_BERT, use_safetensors=True)

    @torch.inference_mode()
    def score(texts: list[str]) -> np.ndarray:
        scores, pieces = torch.empty(len(texts)), tokeniser(texts, truncation=True)["input_ids"]
        for batch in torch.tensor(list(map(len, pieces))).argsort().split(_BERT_BATCH):
            padded = tokeniser.pad({"input_ids": [pieces[row] for row in batch]}, return_tensors="pt")
            scores[batch] = model(**padded).logits[:, model.config.label2id["toxic"]].sigmoid()
        return scores.numpy()

    return score


def draw(points: dict[str, tuple[float, float]], path: Path) -> None:
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11}):
        figure, axes = pyplot.subplots(figsize=(7, 3.6), layout="constrained")
        for name, point in points.items():
            axes.scatter(*point, s=70, color="#b3261e" if name == OURS else "#5f6368", zorder=2)
            axes.annotate(name, point, xytext=(0, 9), textcoords="offset points", ha="center")
        axes.set(xscale="log", xlabel="Tweets a second on one core", ylabel="Macro F1 on OLID A")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(0.17, 0.2)
        axes.grid(color="#e3e3e3")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, metadata={"Date": None})


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3, show_default=True, help="Each figure is the median of this many.")
@click.option("--chart", default="docs/speed.svg", show_default=True, type=click.Path(path_type=Path))
def main(data: Path, rounds: int, chart: Path) -> None:
    take_one_core()
    texts, test = tweets(data), read_labelled(data / "olid/testset-levela.tsv")
    peers: dict[str, tuple[Scorer, list[str]]] = {
        "alt-profanity-check": (profanity_check.predict_prob, texts),
        "plain ensemble": (PlainEnsemble(read_source("olid", data)).classify, texts),
        "toxic-bert": (toxic_bert(), texts[::_BERT_TAKES_ONE_IN]),
    }
    ours = Classifier(device="cpu").classify(test.texts)
    answers = {OURS: ours.answers["offense"] * ~(ours.scored.empty | ours.scored.foreign)}  # No label counts as NOT.
    answers |= {name: score(test.texts) > 0.5 for name, (score, _) in peers.items()}
    seconds: dict[str, list[float]] = {name: [] for name in answers}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            seconds[OURS].append(time_classify(texts, Path(folder)).cpu_seconds / len(texts))
            for name, (score, posts) in peers.items():
                seconds[name].append(time_batches(score, posts).cpu_seconds / len(posts))
    points = {
        name: (1 / median(seconds[name]), f1_score(test.labels["offense"], answers[name], average="macro"))
        for name in answers
    }
    table_head("", "OLID A", "µs of CPU a tweet", "Tweets a second", "postwarden's rate against it")
    for name, (rate, f1) in points.items():
        table_row(name, f"{f1:.3f}", f"{1e6 / rate:,.1f}", f"{rate:,.0f}", f"{points[OURS][0] / rate:,.2f}×")
    draw(points, chart)


if __name__ == "__main__":
    main()
