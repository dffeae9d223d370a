"""Label social-media posts for abuse. Start with `load`."""

from models.errors import PostwardenError, SettingError
from postwarden.api import Classifier, Verdict, Verdicts, load

__all__ = ["Classifier", "PostwardenError", "SettingError", "Verdict", "Verdicts", "load"]
