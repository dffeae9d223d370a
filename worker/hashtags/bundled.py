"""The parts of the bundle that the hashtag commands need."""

from postwarden.models.bundle import PACKAGED, load_bundle
from postwarden.models.errors import SettingError
from postwarden.models.hashtags.member import HashtagModel
from postwarden.models.hashtags.space import HashtagSpace
from postwarden.models.members import load_hashtags
from postwarden.models.text.lexicon import Lexicon
from postwarden.worker.settings import Settings


def load_space(settings: Settings) -> tuple[Lexicon, HashtagSpace]:
    bundle, label = load_bundle(settings.model or PACKAGED)
    return bundle.lexicon, space_of(load_hashtags(bundle.members), label)


def space_of(member: HashtagModel | None, label: str) -> HashtagSpace:
    if not member:
        raise SettingError(f"bundle {label} has no hashtag vectors: train one whose recipe has [hashtags]")
    return member.space
