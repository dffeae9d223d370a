"""Fine-tune several teachers, and write the mean of their scores."""

import logging
from pathlib import Path

import numpy as np
import torch

from postwarden.models.arrays import Floats
from postwarden.models.bundle import PACKAGED, load_bundle
from postwarden.models.device import CPU
from postwarden.models.ensemble import Ensemble
from postwarden.models.errors import PostwardenError
from postwarden.models.tasks import COLUMN, TASKS, probabilities
from postwarden.training.rows import Rows
from postwarden.training.teaching.files import Text, write_labels
from postwarden.training.teaching.teacher import Method, Teacher

log = logging.getLogger(__name__)


def teach(lessons: Rows, files: dict[Path, list[Text]], method: Method) -> None:
    """`files` has each output's texts."""
    files = {path: _with_languages(texts) for path, texts in files.items()}
    texts = [entry.text for entries in files.values() for entry in entries]
    try:
        scores = np.mean([_run(number, lessons, texts, method) for number in range(method.runs)], axis=0)
    except torch.OutOfMemoryError:
        raise PostwardenError(f"{method.device} ran out of memory: lower --batch-size or --length") from None
    parts = np.split(scores, np.cumsum([len(entries) for entries in files.values()])[:-1])
    for (path, entries), part in zip(files.items(), parts, strict=True):
        write_labels(path, entries, part)
        log.info("Wrote %d model-labelled texts to %s", len(entries), path)


def _run(number: int, lessons: Rows, texts: list[str], method: Method) -> Floats:
    torch.manual_seed(method.seed + number)
    teacher, title = Teacher(method), f"Run {number + 1} of {method.runs}"
    taught = np.isfinite(lessons.targets).sum(axis=0) > 0
    if number == 0 and (untaught := [name for name, column in COLUMN.items() if not taught[column]]):
        log.warning("No row has a label for %s, so those scores will mean nothing", ", ".join(untaught))
    teacher.learn(lessons, f"{title}, learning {len(lessons.texts):,} rows")
    logits = teacher.logits(texts, f"{title}, labelling")
    for task in TASKS:
        # An untrained output is noise that a student would learn. An open class of a taught task is trained.
        logits[:, task.columns] *= taught[task.columns].any() if task.exclusive else taught[task.columns]
    return probabilities(logits)


def _with_languages(texts: list[Text]) -> list[Text]:
    if all(entry.language for entry in texts):
        return texts
    hindi = Ensemble(load_bundle(PACKAGED)[0], CPU).score([entry.text for entry in texts]).hindi
    return [
        entry._replace(language=entry.language or ("hi" if is_hindi else "en"))
        for entry, is_hindi in zip(texts, hindi, strict=True)
    ]
