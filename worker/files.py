"""A file's rows as posts, in constant memory."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from typing import Any

import orjson

from postwarden.models.errors import SettingError
from postwarden.models.files.columns import USUAL_COLUMNS, Columns, Renamer
from postwarden.models.files.faults import NO_ID, NO_TEXT, BadRow
from postwarden.models.files.reader import JsonRows, Table, open_json, open_rows
from postwarden.worker.feeds.formats import DECODERS
from postwarden.worker.posts import (
    MOST_CHARACTERS,
    Deleted,
    InvalidPost,
    Post,
    Skipped,
    decode_post,
    decode_with,
    make_post,
    text_too_long,
)

_ID_IN_CAPITALS = re.compile(rb'"(?:I[Dd]|iD)"')


@dataclass(slots=True)
class Row:
    number: int
    raw: bytes | None  # The row as a record, if it is one as it stands.
    post: Post | InvalidPost | Deleted


def read_rows(
    file: BufferedIOBase,
    columns: Columns = USUAL_COLUMNS,
    input_format: str = "post",
    count_skipped: Callable[[int], None] = lambda _: None,
) -> Iterator[list[Row]]:
    """Batches of whatever rows have arrived. The start of the file is read and checked at once."""
    name = str(getattr(file, "name", "the input")).replace("<stdin>", "standard input")
    if input_format != "post":
        if columns.chosen or columns.file_format not in ("auto", "json", "jsonl"):
            raise SettingError(f"{input_format} events are JSON of a fixed form: leave out the column and format flags")
        return _events(open_json(file, name, columns.file_format), input_format, count_skipped)
    rows = open_rows(file, name, columns)
    return _of_json(rows, columns) if isinstance(rows, JsonRows) else _of_table(rows)


def _events(rows: JsonRows, input_format: str, count_skipped: Callable[[int], None]) -> Iterator[list[Row]]:
    decode = DECODERS[input_format]
    for batch in rows.batches:
        kept = [Row(number, raw, event) for number, raw in batch if not isinstance(event := decode(raw), Skipped)]
        count_skipped(len(batch) - len(kept))
        yield kept


def _of_json(rows: JsonRows, columns: Columns) -> Iterator[list[Row]]:
    rename, is_usual = Renamer(columns), not columns.chosen

    def make_renamed(fields: Any, meta: bytes | None) -> Post:
        post = make_post(rename(fields) if type(fields) is dict else fields, meta)
        if columns.id and post.id is None:
            raise InvalidPost(*NO_ID)
        return post

    def row_of(number: int, raw: bytes) -> Row:
        post = decode_post(raw) if is_usual else None
        if type(post) is Post and (post.id is not None or not _ID_IN_CAPITALS.search(raw)):
            return Row(number, raw, post)
        return Row(number, None, decode_with(make_renamed, raw.rstrip(b"\r\n")))

    for batch in rows.batches:
        yield [row_of(number, raw) for number, raw in batch]


def _of_table(table: Table) -> Iterator[list[Row]]:
    text_at = table.names.index("text")
    id_at, meta_at = (table.names.index(name) if name in table.names else len(table.names) for name in ("id", "meta"))

    def post_of(cells: list[str] | BadRow) -> Post | InvalidPost:
        if isinstance(cells, BadRow):
            return InvalidPost(*cells)
        width = len(cells)
        post_id = (cells[id_at].strip() or None) if id_at < width else None
        if text_at >= width:
            return InvalidPost(*NO_TEXT, post_id)
        if len(text := cells[text_at]) > MOST_CHARACTERS:
            return text_too_long(text, post_id)
        has_meta = meta_at < width and cells[meta_at].strip()
        return Post(post_id, text, orjson.Fragment(orjson.dumps(cells[meta_at])) if has_meta else None)

    for batch in table.batches:
        yield [Row(number, None, post_of(cells)) for number, cells in batch]
