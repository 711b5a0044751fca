from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from audit.errors import Fault
from audit.proofs.entry import Entry
from memory.facts.base import project
from memory.facts.rows import Read, Rows, chunks
from memory.journal.facts import TradeImported
from memory.models import Account, Trade

Advance = Callable[[], None]


def replay(account: Account, entries: Iterable[Entry], *, using: str | None = None, read: Read | None = None) -> None:
    """Project entries into tables that hold nothing of the account yet."""
    for start, transaction in groupby(entries, key=lambda entry: entry.transaction):
        rows = Rows(account, start, using=using, read=read)
        for some in chunks(transaction):
            rows.preload_if_any(Trade, {key for entry in some if (key := _imported_trade(entry))})
            for entry in some:
                project_again(rows, entry)
                if rows.is_full:
                    rows.flush()
        rows.flush()


def _imported_trade(entry: Entry) -> str | None:
    """A forged body may have any shape, and its projector reports that."""
    key = entry.body.get("trade_id") if entry.kind == TradeImported.KIND and isinstance(entry.body, dict) else None
    return key if isinstance(key, str) else None


def project_again(rows: Rows, entry: Entry) -> None:
    try:
        project(rows, entry)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Fault(f"entry {entry.index} ({entry.kind}) cannot be replayed: {error}") from error


def advancing(entries: Iterable[Entry], advance: Advance) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        advance()
