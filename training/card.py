"""Write a bundle's model card."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from postwarden.models.tasks import Task
from postwarden.training.recipe import Recipe
from postwarden.training.report import figure
from postwarden.training.selection import Trial
from postwarden.training.validation import Validation

_TEMPLATE = Path(__file__).with_name("card_template.md")


@dataclass(frozen=True)
class Findings:
    recipe: Recipe  # With the candidate that was chosen.
    rows: int
    tasks: list[Task]
    validations: dict[str, Validation]  # The recipe's own is under its title.
    correlations: dict[str, dict[str, float]]
    trials: list[Trial]

    @property
    def summary(self) -> str:
        figures = _figures(self.validations[self.recipe.title])
        return ", ".join(f"{heading} {figure(value)}" for heading, value in figures)


def model_card(label: str, findings: Findings, variants: list[Findings]) -> str:
    environment = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    environment.filters |= {"figure": figure, "table": _table}
    in_brief = {each.recipe.title: each.validations[each.recipe.title] for each in (findings, *variants)}
    return environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        label=label, findings=findings, recipe=findings.recipe, variants=variants, in_brief=in_brief, scores=_scores
    )


def _scores(validations: dict[str, Validation]) -> dict[str, dict[str, float | None]]:
    return {title: dict(_figures(validation)) for title, validation in validations.items()}


def _table(rows: dict[str, dict[str, float | None]]) -> str:
    headings = list(dict.fromkeys(heading for row in rows.values() for heading in row))
    table = [["", *headings], ["---"] * (len(headings) + 1)]
    table += [[title, *(figure(row.get(heading)) for heading in headings)] for title, row in rows.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def _figures(validation: Validation) -> Iterator[tuple[str, float | None]]:
    for source, evaluation in validation.by_source.items():
        for name, result in evaluation.questions.items():
            yield f"{source} {name}", result.weighted_f1 if name == "aggression" else result.macro_f1
        if evaluation.attribute_auc:
            yield f"{source} AUC", evaluation.mean_attribute_auc
    yield "Log loss", validation.log_loss
