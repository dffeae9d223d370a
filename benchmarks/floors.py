"""Hold a bundle to the least scores that the project promises on the test sets."""

import sys
from pathlib import Path

import click

from postwarden.models.classifier import Classifier
from postwarden.training.bootstrap import Interval
from postwarden.training.evaluation import Evaluation, evaluate
from postwarden.training.labelled import read_labelled
from postwarden.training.report import estimate, figure

FLOORS = (
    ("TRAC-1 English, weighted F1", "trac1/agr_en_fb_gold.csv", "aggression", 0.61),
    ("TRAC-1 Hindi, weighted F1", "trac1/agr_hi_fb_gold.csv", "aggression", 0.66),
    ("OLID A, macro F1", "olid/testset-levela.tsv", "offense", 0.80),
    ("OLID B, macro F1", "olid/testset-levelb.tsv", "type", 0.67),
    ("OLID C, macro F1", "olid/testset-levelc.tsv", "target", 0.56),
    ("Jigsaw, mean AUC", "jigsaw/test.csv", "attributes", 0.97),
)


def headline(evaluation: Evaluation, question: str) -> tuple[float, Interval | None]:
    if question == "attributes":
        return evaluation.mean_attribute_auc or 0.0, evaluation.mean_attribute_auc_interval
    result = evaluation.questions[question]
    if question == "aggression":
        return result.weighted_f1, result.weighted_f1_interval
    return result.macro_f1, result.macro_f1_interval


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="[default: the packaged bundle]")
def main(data: Path, model: Path | None) -> None:
    classifier = Classifier(model, "cpu")
    click.echo(classifier.model)
    missed = False
    for title, file, question, floor in FLOORS:
        evaluation = evaluate(classifier, read_labelled(data / file))
        score, interval = headline(evaluation, question)
        missed |= score < floor
        click.echo(f"{title:<30}{estimate(score, interval)}  floor {floor:.2f}  {'MISSED' if score < floor else 'ok'}")
        for label, error in evaluation.calibration_error.items():
            click.echo(f"  {label + ', ECE':<28}{figure(error)}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
