"""A bundle's members, and what they make of some tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from postwarden.models.arrays import Floats, Hashes, Ints, Later, Tensors, awaited
from postwarden.models.device import AUTO, CPU, choose_device
from postwarden.models.errors import SettingError
from postwarden.models.excerpts import Scout
from postwarden.models.features.hand import hand_features
from postwarden.models.gru.cpu import CpuGru
from postwarden.models.gru.fallback import CpuFallback
from postwarden.models.gru.race import Quicker
from postwarden.models.hashtags.member import FreshVectors, HashtagModel
from postwarden.models.linear import CharNgramModel, HandFeatureModel, WordNgramModel
from postwarden.models.options import GruOptions, HashtagOptions, NgramOptions, TfIdfOptions
from postwarden.models.tasks import OUTPUTS
from postwarden.models.text.tokens import Tokens

if TYPE_CHECKING:
    from postwarden.models.gru.context import ContextEncoder

HASHTAGS = "hashtags"

# From passages and their hand features to a row for each: logits for every class, or features for the stacker's trees.
type TextMember = Callable[[Tokens, Floats], Floats | Later]


@dataclass(frozen=True)
class StoredMember:
    kind: str
    options: dict[str, Any]
    tensors: Tensors
    gives_features: bool = False


class Reading(NamedTuple):
    """All that the stacker needs but the hashtags' vectors, which are fetched once for a whole batch."""

    # For each passage.
    logits: Floats  # By member and class.
    features: Floats  # The hand features, then those that members give.
    posts: Ints
    lengths: Ints
    is_excerpt: NDArray[np.bool_]
    # For each tag.
    tag_posts: Ints
    tag_hashes: Hashes
    tag_is_opaque: NDArray[np.bool_]


class StackerInputs(NamedTuple):
    logits: Floats
    features: Floats
    from_tags: Floats  # A view of the hashtag member's share of the other two. Zeros stand for no vector.


class Members:
    def __init__(self, stored: list[StoredMember], device: str = CPU, context: ContextEncoder | None = None) -> None:
        """`context` is the GRU's own encoder, if it is loaded already."""
        try:
            loaded = [(member, _load(member, device, context)) for member in stored if member.kind != HASHTAGS]
        except ModuleNotFoundError as error:
            raise SettingError(f"this bundle needs {error.name}: install postwarden with its papers extra") from None
        self._scorers = [run for member, run in loaded if not member.gives_features]
        self._describers = [run for member, run in loaded if member.gives_features]
        scouts = [cast(Scout, run) for member, run in loaded if member.kind == "word_ngrams" and _is_hashed(member)]
        self.scout = scouts[0] if scouts else None
        self.hashtags = load_hashtags(stored)
        self.give_features = any(member.gives_features for member in stored)

    def read(self, tokens: Tokens, first_post: int = 0) -> Reading:
        features = hand_features(tokens)
        logits = np.empty((len(features), len(self._scorers), OUTPUTS), np.float32)
        started = [run(tokens, features) for run in self._scorers]
        if self._describers:
            features = np.hstack([features, *(awaited(run(tokens, features)) for run in self._describers)])
        for member, values in enumerate(started):
            logits[:, member] = awaited(values)
        of_tags = (tokens.tags.posts + first_post, tokens.tags.hashes, tokens.tags.opaque)
        of_passages = (tokens.posts + first_post, tokens.lengths, np.zeros(len(features), bool))
        return Reading(logits, features, *of_passages, *of_tags)

    def with_tags(self, reading: Reading, fresh: FreshVectors | None = None) -> StackerInputs:
        """The hashtag member, if there is one, is last."""
        if not self.hashtags:
            return StackerInputs(reading.logits, reading.features, reading.features[:, :0])
        count = int(max(reading.posts.max(initial=0), reading.tag_posts.max(initial=0))) + 1
        given = self.hashtags.read(reading.tag_posts, reading.tag_hashes, count, fresh)[reading.posts]
        if self.hashtags.gives_features:
            features = np.hstack([reading.features, given])
            return StackerInputs(reading.logits, features, features[:, -given.shape[1] :])
        logits = np.concatenate([reading.logits, given[:, None]], axis=1)
        return StackerInputs(logits, reading.features, logits[:, -1])


def load_hashtags(stored: list[StoredMember]) -> HashtagModel | None:
    member = next((member for member in stored if member.kind == HASHTAGS), None)
    return HashtagModel(HashtagOptions(**member.options), member.tensors, member.gives_features) if member else None


def _is_hashed(member: StoredMember) -> bool:
    return "table" in member.tensors


def _load(member: StoredMember, device: str, context: ContextEncoder | None) -> TextMember:
    """What the default bundle doesn't use is imported only if need be, as the base install lacks its libraries."""
    model: Any
    match member.kind:
        case "gru":
            return _load_gru(member, device, context)
        case "char_ngrams" | "word_ngrams" if not _is_hashed(member):
            from postwarden.models.features.tf_idf import TfIdf

            model = TfIdf(member.kind, TfIdfOptions(**member.options), member.tensors)
        case "char_ngrams":
            model = CharNgramModel(NgramOptions(**member.options), member.tensors)
        case "word_ngrams":
            model = WordNgramModel(NgramOptions(**member.options), member.tensors)
        case "hand_features":
            model = HandFeatureModel(member.tensors, **member.options)
        case _:
            raise SettingError(f"the bundle has a member of an unknown kind, {member.kind}: upgrade postwarden")
    run: TextMember = model.features if member.gives_features else model.logits
    return run


def _load_gru(member: StoredMember, device: str, context: ContextEncoder | None) -> TextMember:
    options, is_lone = GruOptions(**member.options), not any("/" in name for name in member.tensors)

    def through_torch(chosen: str) -> TextMember:
        from postwarden.models.gru.torch_gru import TorchGru

        model = TorchGru(options, member.tensors, chosen, context)
        return model.features if member.gives_features else model.logits

    def on_a_gpu() -> TextMember | None:
        return None if (chosen := choose_device(AUTO)) == CPU else through_torch(chosen)

    if device not in (CPU, AUTO) or member.gives_features or not (options.fits_kernel and is_lone):
        return CpuFallback(on_a_gpu, lambda: through_torch(CPU)) if device == AUTO else through_torch(device)
    kernel = CpuGru(options, member.tensors).logits
    return kernel if device == CPU else Quicker(kernel, lambda: CpuFallback(on_a_gpu, lambda: kernel)).logits
