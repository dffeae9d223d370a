"""Split a batch's joined texts into their parts, and merge the parts' verdicts into one for each post."""

from collections.abc import Sequence

from postwarden.models.ensemble import Scored
from postwarden.models.joined_text import JoinedText
from postwarden.models.passages import worst_of
from postwarden.models.policy import Ruling, strongest
from postwarden.models.spans import Span, merged

_MOST_SPANS = 10_000  # Of a joined text, which may be megabytes long. Its verdict still has to fit in a record.


class Parts:
    """A post's first part keeps the post's row, and its other parts get rows after the last post."""

    def __init__(self, posts: Sequence[str]) -> None:
        self.texts, self._count = list(posts), len(posts)
        self._joined: dict[int, tuple[JoinedText, list[int]]] = {}  # Each such post's text and rows.
        for post, text in enumerate(posts):
            if type(text) is JoinedText:
                self.texts[post], *others = (text[start:end] for start, end in text.parts)
                self._joined[post] = text, [post, *range(len(self.texts), len(self.texts) + len(others))]
                self.texts += others

    def merge(
        self, scored: Scored, rulings: list[Ruling], languages: dict[int, str], spans: dict[int, list[Span]]
    ) -> tuple[Scored, list[Ruling], dict[int, str], dict[int, list[Span]]]:
        """Return the same four with a row for each post, which is as bad as its worst part."""
        if not self._joined:
            return scored, rulings, languages, spans
        is_empty = scored.empty.tolist()
        for post, (text, rows) in self._joined.items():
            scored_rows = [row for row in rows if not (is_empty[row] or row in languages)]
            # The first part with text gives the language. Only abuse in a scored part overrides a foreign one.
            lead = next((row for row in rows if not is_empty[row]), post)
            if lead in languages:
                lead = next((row for row in scored_rows if rulings[row][1]), lead)
            if lead in languages:
                languages[post] = languages[lead]
            else:
                languages.pop(post, None)
            for flags in (scored.hindi, scored.empty, scored.foreign):
                flags[post] = flags[lead]
            if scored_rows:
                for scores in (scored.scores, scored.text_scores):
                    scores[post] = worst_of(scores[scored_rows])
            rulings[post] = strongest([rulings[row] for row in rows]) or rulings[lead]
            if any(row in spans for row in rows):
                starts = zip(rows, (start for start, _ in text.parts), strict=True)
                moved = [_moved(span, start) for row, start in starts for span in spans.get(row, ())]
                spans[post] = merged(text, moved)[:_MOST_SPANS]
        posts = Scored._make(column[: self._count] for column in scored)
        return posts, rulings[: self._count], self._of_posts(languages), self._of_posts(spans)

    def _of_posts[Value](self, by_row: dict[int, Value]) -> dict[int, Value]:
        return {row: value for row, value in by_row.items() if row < self._count}


def _moved(span: Span, distance: int) -> Span:
    return span | {"start": span["start"] + distance, "end": span["end"] + distance}
