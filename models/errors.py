"""Errors that users can act on. The message is one line: the cause, then the remedy."""


class PostwardenError(Exception):
    exit_status = 1


class SettingError(PostwardenError):
    """A flag, a variable, or a file that one of them names, can't be right."""

    exit_status = 2
