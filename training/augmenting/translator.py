"""A Hugging Face sequence-to-sequence model: safetensors only, and none of its repository's code."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging as library_logs

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.training.augmenting.routes import T5_PROMPT, Leg
from postwarden.training.augmenting.sentences import split_to_fit

_MOST_TOKENS = 128  # Of a piece. These models were trained on sentences, and skip parts of anything longer.
_GROWTH, _SLACK = 3, 16  # A translation with more tokens than this allows is a model stuck in a loop.


class Translator:
    def __init__(self, name: str, prompt: str | None, device: str, batch_size: int, beams: int) -> None:
        self._model, self._tokeniser = _load(name)
        self._device, self._batch_size, self._beams = device, batch_size, beams
        self.prompt = prompt or (T5_PROMPT if self._model.config.model_type.endswith("t5") else "{text}")

    def translate(self, sentences: Sequence[str], leg: Leg) -> list[str]:
        """A sentence gives "" if any piece of it gave nothing, or never ended."""
        pieces = [split_to_fit(each, lambda text: self._length(text) <= _MOST_TOKENS) for each in sentences]
        # Longest first: little is padding, and a lack of memory shows at once.
        waiting = sorted(dict.fromkeys(p for parts in pieces for p in parts if p), key=self._length, reverse=True)
        done = {"": ""}
        try:
            self._model.to(self._device)
            with tqdm(total=len(waiting), desc=f"{leg.source} to {leg.target}", unit=" sentences", disable=None) as bar:
                for start in range(0, len(waiting), self._batch_size):
                    batch = waiting[start : start + self._batch_size]
                    done.update(zip(batch, self._generate(batch, leg), strict=True))
                    bar.update(len(batch))
        except torch.OutOfMemoryError:
            raise PostwardenError(f"{self._device} ran out of memory: lower --batch-size or --beams") from None
        self._model.to("cpu")  # Makes room for the next leg's.
        return [" ".join(map(done.__getitem__, parts)) if all(map(done.get, parts)) else "" for parts in pieces]

    def _length(self, text: str) -> int:
        return len(self._tokeniser(text)["input_ids"])

    @torch.inference_mode()
    def _generate(self, batch: list[str], leg: Leg) -> list[str]:
        before, after = leg.prompt(self.prompt)
        tokens = self._tokeniser([before + text + after for text in batch], padding=True, return_tensors="pt")
        outputs = self._model.generate(
            **tokens.to(self._device),
            num_beams=self._beams,
            do_sample=False,
            max_new_tokens=_GROWTH * self._length(batch[0]) + _SLACK,
            forced_eos_token_id=None,  # Or a loop that was cut short would look finished.
        )
        ended = (outputs[:, 1:] == self._tokeniser.eos_token_id).any(dim=1).tolist()
        texts = self._tokeniser.batch_decode(outputs, skip_special_tokens=True)
        return [" ".join(text.split()) if has_ended else "" for text, has_ended in zip(texts, ended, strict=True)]


def _load(name: str) -> tuple[Any, Any]:
    library_logs.set_verbosity(logging.ERROR)  # Its warnings may quote a text.
    if not os.isatty(2):
        library_logs.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model = AutoModelForSeq2SeqLM.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype="float32"
        )
        tokeniser = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The network, the weights and each kind of tokeniser have errors of their own.
        cause = str(error).strip().partition("\n")[0]
        raise SettingError(
            f"can't load translator {name}: give --translator a Hub name or a folder of a sequence-to-sequence model, "
            f"with safetensors weights and no custom code ({cause})"
        ) from None
    # A folder without a tokeniser's files gives one that knows only the special tokens, and for T5 a space.
    if len(tokeniser) <= len(tokeniser.all_special_ids) + 1:
        raise SettingError(f"translator {name} has no tokeniser: put its files beside the weights")
    if hasattr(tokeniser, "src_lang"):
        raise SettingError(f"{name} takes its languages as special tokens, which is not supported: use Marian or T5")
    return model, tokeniser
