"""Passages as strings again, for libraries that take nothing else. Disguises stay undone, and hashtags split."""

from postwarden.models.text.scan import SIGN
from postwarden.models.text.tokens import Tokens


def spaced_texts(tokens: Tokens) -> list[str]:
    """In lower case, with a space between every two tokens."""
    spellings = tokens.words.spellings()
    return [" ".join([spellings[word] for word in tokens.ids[part].tolist()]) for part in _slices(tokens)]


def typed_tokens(tokens: Tokens) -> list[list[str]]:
    """With their capitals, and with each unbroken run of signs as one, however long it was typed."""
    spellings, passages = tokens.words.spellings(), []
    for part in _slices(tokens):
        typed: list[str] = []
        end_of_signs = None
        for word, shape in zip(tokens.ids[part].tolist(), tokens.shapes[part].tolist(), strict=True):
            spelling, (length, capitals, kind, first, last) = spellings[word], shape
            if kind == SIGN:
                spelling *= last + 1 - first if length == 1 else 1
                spelling = typed.pop() + spelling if first == end_of_signs else spelling
            elif capitals:
                spelling = spelling.upper() if 2 * capitals > length else spelling.capitalize()
            typed.append(spelling)
            end_of_signs = last + 1 if kind == SIGN else None
        passages.append(typed)
    return passages


def _slices(tokens: Tokens) -> list[slice]:
    return list(map(slice, tokens.starts.tolist(), (tokens.starts + tokens.lengths).tolist(), strict=True))
