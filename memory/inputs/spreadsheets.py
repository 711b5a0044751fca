"""CSV that a spreadsheet opens without running anything."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice


def as_text(text: str) -> str:
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_parts(heading: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    yield "\ufeff"  # without the mark, Excel does not read UTF-8
    lines = chain([heading], rows)
    while some := list(islice(lines, 200)):
        # Every cell is quoted, or a semicolon in a text would start a new cell where that is the separator.
        csv.writer(part := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(some)
        yield part.getvalue()
