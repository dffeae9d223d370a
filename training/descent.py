"""Gradient descent on soft labels, for any member that is a torch module."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from postwarden.models.arrays import Floats, Ints
from postwarden.models.gru.tables import BagTable
from postwarden.models.jit import kernel
from postwarden.models.tasks import TASKS
from postwarden.models.text.lexicon import Lexicon
from postwarden.models.text.tokens import Tokens, tokenise
from postwarden.training.progress import fingerprint
from postwarden.training.recipe import Schedule
from postwarden.training.rows import Rows

_WARM_UP = 0.02
_MOST_TOKENS_PER_ROW = 40  # On average: a batch of longer rows has fewer of them.


@dataclass(frozen=True)
class Examples:
    """Rows as passages, one for each row that has any text."""

    tokens: Tokens
    targets: Floats
    weights: Floats

    @classmethod
    def of(cls, rows: Rows, lexicon: Lexicon) -> Examples:
        tokens = tokenise(rows.texts, lexicon)
        posts, first_passages = np.unique(tokens.posts, return_index=True)
        return cls(tokens.only(first_passages.astype(np.int32)), rows.targets[posts], rows.weights[posts])

    def only(self, chosen: Ints) -> Examples:
        return Examples(self.tokens.only(chosen), self.targets[chosen], self.weights[chosen])

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.tokens, self.targets, self.weights)


def descend(
    title: str,
    module: nn.Module,
    logits_of: Callable[[Ints], Tensor],
    examples: Examples,
    rows: Ints,
    schedule: Schedule,
) -> None:
    """Train `module` on the examples whose numbers are in `rows`. `logits_of` runs it on some of those."""
    targets, weights = torch.from_numpy(examples.targets), torch.from_numpy(examples.weights / examples.weights.mean())

    def loss_of(batch: Ints) -> Tensor:
        return soft_loss(logits_of(rows[batch]), targets[rows[batch]]) @ weights[rows[batch]]

    minimise(title, module, loss_of, examples.tokens.lengths[rows], schedule)


def minimise(
    title: str, module: nn.Module, loss_of: Callable[[Ints], Tensor], lengths: Ints, schedule: Schedule
) -> None:
    """`loss_of` sums the losses of the rows with the given numbers."""
    tables = {
        part.weight: np.zeros(len(part.weight), np.float32) for part in module.modules() if isinstance(part, BagTable)
    }
    dense = [parameter for parameter in module.parameters() if parameter not in tables]
    optimiser = torch.optim.AdamW(dense, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True)
    batches = [batch for _ in range(schedule.epochs) for batch in _batches(lengths, schedule.batch_size)]

    module.train()
    for step, batch in enumerate(tqdm(batches, desc=title, unit=" batches", mininterval=5)):
        done = (step + 0.5) / len(batches)
        pace = min(done / _WARM_UP, 1 - done)
        module.zero_grad()
        torch.autograd.backward(loss_of(batch) / schedule.batch_size)
        nn.utils.clip_grad_norm_(dense, 1.0)
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * pace
        optimiser.step()
        for table, squares in tables.items():
            assert table.grad is not None
            rows, gradients = table.grad._indices()[0].numpy(), table.grad._values().contiguous().numpy()
            _adagrad(table.detach().numpy(), squares, rows, gradients, schedule.table_learning_rate * pace)
    module.eval()


def soft_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Each row's cross-entropy, summed over the labels that it has."""
    losses = []
    for task in TASKS:
        guess, truth = logits[:, task.columns], targets[:, task.columns].nan_to_num()
        if task.exclusive:
            losses.append(-truth * guess.log_softmax(dim=1))
        else:  # Halved, or these six would outweigh the other two tasks.
            losses.append(functional.binary_cross_entropy_with_logits(guess, truth, reduction="none") / 2)
    return (torch.cat(losses, dim=1) * targets.isfinite()).sum(dim=1)


def _batches(lengths: Ints, batch_size: int) -> list[Ints]:
    """One epoch, in batches of rows that are about as long as each other."""
    shuffled = torch.randperm(len(lengths)).numpy().astype(np.int32)
    by_length = shuffled[np.argsort(lengths[shuffled], kind="stable")]
    batch_of = np.cumsum(np.maximum(lengths[by_length] / _MOST_TOKENS_PER_ROW, 1)) // batch_size
    batches = np.split(by_length, np.flatnonzero(np.diff(batch_of)) + 1)
    return [batches[index] for index in torch.randperm(len(batches))]


@kernel
def _adagrad(table: Floats, squares: Floats, rows: np.ndarray, gradients: Floats, rate: float) -> None:
    """Adagrad with one accumulator a row. Unlike torch's sparse optimisers, it needs no sorted gradient."""
    width = table.shape[1]
    for entry, row in enumerate(rows):
        square = np.float32(0)
        for column in range(width):
            square += gradients[entry, column] ** 2
        squares[row] += square / width
    for entry, row in enumerate(rows):
        step = np.float32(rate / np.sqrt(squares[row] + 1e-10))
        for column in range(width):
            table[row, column] -= step * gradients[entry, column]
