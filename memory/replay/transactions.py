from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from audit.errors import Fault
from audit.proofs.entry import Entry
from memory.facts.base import project
from memory.facts.rows import Read, Rows
from memory.models import Account

Advance = Callable[[], None]


def replay(account: Account, entries: Iterable[Entry], *, using: str | None = None, read: Read | None = None) -> None:
    """Project entries into tables that hold nothing of the account yet."""
    for start, transaction in groupby(entries, key=lambda entry: entry.transaction):
        rows = Rows(account, start, using=using, read=read)
        for entry in transaction:
            project_again(rows, entry)
            if rows.is_full:
                rows.flush()
        rows.flush()


def project_again(rows: Rows, entry: Entry) -> None:
    try:
        project(rows, entry)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Fault(f"entry {entry.index} ({entry.kind}) cannot be replayed: {error}") from error


def advancing(entries: Iterable[Entry], advance: Advance) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        advance()
