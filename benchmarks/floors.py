"""Hold a bundle to the least scores that the project promises on the test sets."""

import sys
from pathlib import Path

import click

from models.classifier import Classifier
from training.evaluation import Evaluation, evaluate
from training.labelled import read_labelled

FLOORS = (
    ("TRAC-1 English, weighted F1", "trac1/agr_en_fb_gold.csv", "aggression", 0.61),
    ("TRAC-1 Hindi, weighted F1", "trac1/agr_hi_fb_gold.csv", "aggression", 0.66),
    ("OLID A, macro F1", "olid/testset-levela.tsv", "offense", 0.80),
    ("OLID B, macro F1", "olid/testset-levelb.tsv", "type", 0.67),
    ("OLID C, macro F1", "olid/testset-levelc.tsv", "target", 0.56),
    ("Jigsaw, mean AUC", "jigsaw/test.csv", "attributes", 0.97),
)


def headline(evaluation: Evaluation, question: str) -> float:
    if question == "attributes":
        return evaluation.mean_attribute_auc or 0.0
    result = evaluation.questions[question]
    return result.weighted_f1 if question == "aggression" else result.macro_f1


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="[default: the packaged bundle]")
def main(data: Path, model: Path | None) -> None:
    classifier = Classifier(model, "cpu")
    click.echo(classifier.model)
    missed = False
    for title, file, question, floor in FLOORS:
        score = headline(evaluate(classifier, read_labelled(data / file)), question)
        missed |= score < floor
        click.echo(f"{title:<30}{score:.3f}  floor {floor:.2f}  {'MISSED' if score < floor else 'ok'}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
