"""Write a bundle's model card."""

from collections.abc import Iterator
from pathlib import Path
from string import Template

from training.recipe import Recipe
from training.report import figure
from training.validation import ENSEMBLE, Validation

_TEMPLATE = Path(__file__).with_name("card_template.md")


def model_card(label: str, recipe: Recipe, rows: int, validations: dict[str, Validation]) -> str:
    headings = [heading for heading, _ in _figures(validations[ENSEMBLE])]
    table = [["Members", *headings], ["---"] * (len(headings) + 1)]
    table += [[title, *(figure(value) for _, value in _figures(result))] for title, result in validations.items()]
    return Template(_TEMPLATE.read_text("utf-8")).substitute(
        label=label,
        recipe=recipe.name,
        seed=recipe.seed,
        rows=f"{rows:,}",
        teacher=", ".join(f"`{file}`" for file in recipe.data.teacher),
        sources=", ".join(recipe.data.sources),
        folds=recipe.stacker.folds,
        scores="\n".join(f"| {' | '.join(cells)} |" for cells in table),
    )


def _figures(validation: Validation) -> Iterator[tuple[str, float | None]]:
    for source, evaluation in validation.by_source.items():
        for name, result in evaluation.questions.items():
            yield f"{source} {name}", result.weighted_f1 if name == "aggression" else result.macro_f1
        if evaluation.attribute_auc:
            yield f"{source} AUC", evaluation.mean_attribute_auc
    yield "Log loss", validation.log_loss
