"""Character F1 of the spans that `--explain` gives, on the toxic-spans trial posts that training has not seen."""

from pathlib import Path

import click

from postwarden.models.classifier import Classifier
from postwarden.training.fit_spans import character_f1, read_spans


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="[default: the packaged bundle]")
def main(data: Path, model: Path | None) -> None:
    trained_on = set(read_spans(data / "toxic-spans/tsd_train.csv")[0])
    rows = [
        row for row in zip(*read_spans(data / "toxic-spans/tsd_trial.csv"), strict=True) if row[0] not in trained_on
    ]
    verdicts = Classifier(model, "cpu", explain=True).classify([text for text, _ in rows]).as_dicts()
    spans = [verdict.get("spans", []) for verdict in verdicts]
    score = character_f1(spans, [marked for _, marked in rows])
    click.echo(f"Character F1 {score:.3f} on {len(rows)} posts, of which {spans.count([])} were allowed and have none")


if __name__ == "__main__":
    main()
