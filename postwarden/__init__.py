"""Label social-media posts for abuse. Start with `load`."""

from postwarden.api import Classifier, Verdict, Verdicts, load
from postwarden.models.errors import PostwardenError, SettingError

__all__ = ["Classifier", "PostwardenError", "SettingError", "Verdict", "Verdicts", "load"]
