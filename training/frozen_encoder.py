"""Copy a pretrained encoder into a member's tensors, so that serving fetches nothing."""

import json

import numpy as np

from postwarden.models.arrays import Tensors, as_tensor, grouped
from postwarden.models.device import CPU
from postwarden.models.errors import SettingError
from postwarden.models.gru.context import ContextEncoder
from postwarden.models.gru.tables import weights_of
from postwarden.training.recipe import ContextRecipe
from postwarden.training.teaching.encoder import load_encoder

_FEWEST_POSITIONS = 512


def freeze(recipe: ContextRecipe) -> tuple[Tensors, ContextEncoder]:
    encoder, tokeniser = load_encoder(recipe.encoder)
    config = json.loads(encoder.config.to_json_string(use_diff=False))
    if max(recipe.layers) > (layers := encoder.config.num_hidden_layers):
        raise SettingError(f"encoder {recipe.encoder} has {layers} layers: choose gru.context.layers from 0 to that")
    pieces = {"first": tokeniser.cls_token_id, "last": tokeniser.sep_token_id, "unknown": tokeniser.unk_token_id}
    if None in pieces.values() or config.get("max_position_embeddings", _FEWEST_POSITIONS) < _FEWEST_POSITIONS:
        raise SettingError(
            f"{recipe.encoder} is unlike BERT, or reads under {_FEWEST_POSITIONS} pieces: choose another"
        )
    about = {
        "config": config | {"_name_or_path": ""},  # It may be a folder of this machine.
        "tokeniser": tokeniser.backend_tokenizer.to_str(),
        "layers": recipe.layers,
        **{f"{name}_piece": number for name, number in pieces.items()},
    }
    weights = {name: values.astype(np.float16) for name, values in weights_of(encoder).items()}
    tensors: Tensors = {"about": as_tensor(about), **grouped("weights", weights)}
    return tensors, ContextEncoder(tensors, CPU, remembers=True)
