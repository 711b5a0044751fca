from collections.abc import Callable, Iterator
from itertools import groupby

from audit.models import Log
from audit.verification import Fault, checked_entries
from memory.facts.base import project
from memory.facts.rows import Rows
from memory.models import Account

Advance = Callable[[], None]


def replay(account: Account, log: Log, advance: Advance, *, write: bool) -> Iterator[Rows]:
    """Check each entry and project it. Yields the rows of each transaction, with its last changes unflushed."""
    for start, entries in groupby(checked_entries(log), key=lambda entry: entry.transaction):
        rows = Rows(account, start, replaying=not write)
        for entry in entries:
            try:
                project(rows, entry)
            except (ArithmeticError, KeyError, TypeError, ValueError) as error:
                raise Fault(f"entry {entry.index} ({entry.kind}) cannot be replayed: {error}") from error
            if write and rows.is_full:
                rows.flush()
            advance()
        yield rows
