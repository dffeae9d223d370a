"""Any file's rows as named strings, for callers that want more than a post."""

import json
from collections.abc import Iterator
from pathlib import Path

from postwarden.models.files.columns import Columns, Renamer
from postwarden.models.files.faults import MOST_BYTES, NO_ID, NO_TEXT, NOT_UTF8, TOO_LARGE, BadRow
from postwarden.models.files.nesting import TOO_DEEP, is_too_deep
from postwarden.models.files.reader import JsonRows, open_rows

type Fields = dict[str, str]


def read_fields(path: Path, columns: Columns) -> Iterator[tuple[int, Fields | BadRow]]:
    """Each row's number, and its cells by our names for the columns."""
    with path.open("rb") as file:
        rows = open_rows(file, str(path), columns)
        if isinstance(rows, JsonRows):
            rename = Renamer(columns)
            for objects in rows.batches:
                yield from ((number, _of_json(raw, rename, columns)) for number, raw in objects)
        else:
            text = rows.names.index("text")
            for batch in rows.batches:
                for number, cells in batch:
                    if isinstance(cells, BadRow):
                        yield number, cells
                    else:
                        yield number, dict(zip(rows.names, cells, strict=False)) if len(cells) > text else NO_TEXT


def _of_json(raw: bytes, rename: Renamer, columns: Columns) -> Fields | BadRow:
    if len(raw) > MOST_BYTES:
        return TOO_LARGE
    if is_too_deep(raw):
        return TOO_DEEP
    try:
        parsed = json.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return NOT_UTF8
    except ValueError:
        return BadRow("invalid_json", "the row is not JSON: mend it")
    if type(parsed) is not dict:
        return BadRow("not_an_object", 'a row is a JSON object, such as {"text": "hello"}')
    fields = rename(parsed)
    if type(fields.get("text")) is not str:
        return NO_TEXT
    if columns.id and "id" not in fields:
        return NO_ID
    return {
        name: value if type(value) is str else json.dumps(value) for name, value in fields.items() if value is not None
    }
