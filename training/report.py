"""Evaluations as text."""

from collections.abc import Iterator

from training.evaluation import Evaluation


def describe(title: str, evaluation: Evaluation) -> Iterator[str]:
    yield title
    if evaluation.empty_rows:
        yield f"  {evaluation.empty_rows} rows have no text, and are left out"
    for name, result in evaluation.questions.items():
        yield (
            f"  {name}: {result.rows} rows, weighted F1 {figure(result.weighted_f1)}, "
            f"macro F1 {figure(result.macro_f1)}, AUC {figure(result.auc)}"
        )
        yield "    true \\ guessed" + "".join(f"{answer:>7}" for answer in result.answers)
        for answer, counts in zip(result.answers, result.confusion, strict=True):
            yield f"    {answer:<14}" + "".join(f"{count:>7}" for count in counts)
    if evaluation.attribute_auc:
        yield f"  attributes: mean AUC {figure(evaluation.mean_attribute_auc)}"
        for name, value in evaluation.attribute_auc.items():
            yield f"    {name:<16}{figure(value)}"


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"
