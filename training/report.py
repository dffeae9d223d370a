"""Evaluations as text."""

from collections.abc import Iterator

from postwarden.training.bootstrap import Interval
from postwarden.training.evaluation import Evaluation


def describe(title: str, evaluation: Evaluation) -> Iterator[str]:
    yield title
    yield from (f"  {line}" for line in left_out(evaluation))
    for name, result in evaluation.questions.items():
        yield (
            f"  {name}: {result.rows} rows, weighted F1 {estimate(result.weighted_f1, result.weighted_f1_interval)}, "
            f"macro F1 {estimate(result.macro_f1, result.macro_f1_interval)}, AUC {figure(result.auc)}"
        )
        yield "    true \\ guessed" + "".join(f"{answer:>7}" for answer in result.answers)
        for answer, counts in zip(result.answers, result.confusion, strict=True):
            yield f"    {answer:<14}" + "".join(f"{count:>7}" for count in counts)
    if evaluation.attribute_auc:
        mean = estimate(evaluation.mean_attribute_auc, evaluation.mean_attribute_auc_interval)
        yield f"  attributes: mean AUC {mean}"
        yield from (f"    {name:<16}{figure(value)}" for name, value in evaluation.attribute_auc.items())
    if evaluation.calibration_error:
        yield "  expected calibration error"
        yield from (f"    {name:<16}{figure(value)}" for name, value in evaluation.calibration_error.items())
    for label, policy in evaluation.policy.items():
        yield f"  policy, against {label}"
        yield f"    block: {policy.blocked} rows, precision {figure(policy.block_precision)}"
        yield (
            f"    review or block: {policy.flagged} rows, recall {figure(policy.flag_recall)}, "
            f"false-alarm rate {figure(policy.false_alarm_rate)}"
        )


def left_out(evaluation: Evaluation) -> list[str]:
    counts = {"have no text": evaluation.empty_rows, "are in an unsupported language": evaluation.foreign_rows}
    return [f"{count} rows {cause}, and are left out" for cause, count in counts.items() if count]


def estimate(value: float | None, interval: Interval | None) -> str:
    return figure(value) + (f" [{figure(interval[0])}, {figure(interval[1])}]" if interval else "")


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"
