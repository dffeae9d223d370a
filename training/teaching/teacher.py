"""An encoder with mean pooling and one linear head for all the tasks."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm
from transformers import get_scheduler

from postwarden.models.arrays import Floats
from postwarden.models.errors import PostwardenError
from postwarden.models.tasks import OFFENSE, OUTPUTS
from postwarden.training.descent import soft_loss
from postwarden.training.rows import Rows
from postwarden.training.teaching.encoder import load_encoder

_WARM_UP = 0.06


@dataclass(frozen=True)
class Method:
    encoder: str
    epochs: float
    batch_size: int
    learning_rate: float
    length: int
    runs: int
    seed: int
    device: str


class Teacher(nn.Module):
    def __init__(self, method: Method) -> None:
        super().__init__()
        self._method = method
        self._encoder, self._tokeniser = load_encoder(method.encoder)
        self._head = nn.Linear(self._encoder.config.hidden_size, OUTPUTS)
        positions = getattr(self._encoder.config, "max_position_embeddings", method.length)
        self._length = min(method.length, self._tokeniser.model_max_length, positions)
        self.to(method.device)

    def forward(self, texts: list[str]) -> Tensor:
        device = self._head.weight.device
        tokens = self._tokeniser(texts, padding=True, truncation=True, max_length=self._length, return_tensors="pt")
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            states = self._encoder(**tokens.to(device)).last_hidden_state
        mask = tokens["attention_mask"].unsqueeze(-1)
        logits: Tensor = self._head((states.float() * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1))
        return logits

    def learn(self, rows: Rows, title: str) -> None:
        method, targets = self._method, torch.from_numpy(rows.targets)
        epochs = [torch.split(torch.randperm(len(targets)), method.batch_size) for _ in range(math.ceil(method.epochs))]
        batches = [batch for epoch in epochs for batch in epoch][: math.ceil(method.epochs * len(epochs[0]))]
        optimiser = torch.optim.AdamW(self.parameters(), method.learning_rate, fused=True)
        schedule = get_scheduler("linear", optimiser, int(_WARM_UP * len(batches)), len(batches))
        self.train()
        for batch in tqdm(batches, desc=title, unit=" batches", mininterval=2):
            logits = self([rows.texts[row] for row in batch.tolist()])
            loss = soft_loss(logits, _shared_out(targets[batch].to(method.device), logits.detach())).mean()
            if not loss.isfinite():
                raise PostwardenError("the fine-tuning diverged: lower --learning-rate")
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    @torch.inference_mode()
    def logits(self, texts: list[str], title: str) -> Floats:
        self.eval()
        logits = np.empty((len(texts), OUTPUTS), np.float32)
        longest_first, size = np.argsort([-len(text) for text in texts], kind="stable"), self._method.batch_size
        for start in tqdm(range(0, len(texts), size), desc=title, unit=" batches", mininterval=2):
            batch = longest_first[start : start + size]
            logits[batch] = self([texts[row] for row in batch]).cpu().numpy()
        return logits


def _shared_out(targets: Tensor, logits: Tensor) -> Tensor:
    """Share a partly labelled offence among its open classes as the model does, so that only their sum is taught."""
    offense = targets[:, OFFENSE.columns]
    is_open = offense.isnan() & offense.isfinite().any(dim=1, keepdim=True)
    shares = logits[:, OFFENSE.columns].masked_fill(~is_open, -math.inf).softmax(dim=1)
    targets[:, OFFENSE.columns] = torch.where(is_open, shares, offense)
    return targets
