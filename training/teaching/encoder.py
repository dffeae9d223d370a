"""Load a pretrained encoder: safetensors only, and none of its repository's code."""

import logging

from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging as library_logs

from postwarden.models.errors import SettingError


def load_encoder(name: str) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    # Or it lists the pretraining head's weights, which are rightly unused.
    library_logs.set_verbosity(logging.ERROR)
    try:
        encoder = AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False, dtype="float32")
        tokeniser = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise SettingError(
            f"can't load encoder {name}: give a Hub name or a folder, with safetensors weights and no custom code "
            f"({cause})"
        ) from None
    # A folder without a tokeniser's files gives one that knows only the special tokens.
    if len(tokeniser) <= len(tokeniser.all_special_ids):
        raise SettingError(f"encoder {name} has no tokeniser: put its tokenizer.json beside the weights")
    if encoder.config.is_encoder_decoder or tokeniser.pad_token is None:
        raise SettingError(f"{name} is not a text encoder: choose one such as BERT or XLM-R")
    return encoder, tokeniser
