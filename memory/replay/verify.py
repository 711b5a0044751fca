"""Comparing an account's rows, old versions included, with what its ledger implies.

Each transaction is replayed over the stored rows from before it, which have just been checked. So it needs
no scratch copy, takes no lock, and writers carry on past the pinned size.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from django.db import connection
from django.db.models import F, Q

from audit import clock, triggers
from audit.models import Log, Verification
from audit.verification import Fault
from memory.errors import quoted
from memory.evaluation.prices.store import candle_fault
from memory.facts.rows import CHUNK, Rows
from memory.models import Account, Projection
from memory.replay.projectors import projection_models
from memory.replay.transactions import Advance, replay


def verify(account: Account, advance: Advance = lambda: None) -> Verification:
    """Check the account, and keep the result for the pages. Its `fault` names the first difference."""
    log = Log.objects.get(pk=account.log_id)
    try:
        _compare(account, log, advance)
        if changed := candle_fault(account):
            raise Fault(changed)
        if absent := triggers.missing(connection):
            raise Fault(f"the database trigger {absent[0]} is missing or changed; `tradememory migrate` restores it")
        fault = ""
    except Fault as found:
        fault = str(found)
    result = {"checked_at": clock.now(), "size": log.size, "fault": fault}
    return Verification.objects.update_or_create(log=log, defaults=result)[0]


class _Stream:
    """One table's rows in the order in which they began, or ended."""

    def __init__(self, model: type[Projection], account: Account, edge: str, size: int) -> None:
        rows = model.objects.filter(account=account, **{f"{edge}__lt": size}).order_by(edge)
        self.edge = edge
        self._groups: Iterator[tuple[int, Iterator[Projection]]] = groupby(rows.iterator(CHUNK), attrgetter(edge))
        self._next = next(self._groups, None)

    def take(self, index: int) -> dict[str, Projection]:
        """The rows whose edge is at `index`. Any before it belong to no transaction."""
        if self._next is None or self._next[0] > index:
            return {}
        if self._next[0] < index:
            raise _unexplained(next(self._next[1]), self.edge)
        taken: dict[str, Projection] = {}
        for row in self._next[1]:
            if taken.setdefault(row.key, row) is not row:
                raise _unexplained(row, self.edge)
        self._next = next(self._groups, None)
        return taken


def _compare(account: Account, log: Log, advance: Advance) -> None:
    if account.name != log.name:
        raise Fault(f"the account {account.name} holds the log of {log.name}")
    if log.size < 1:
        raise Fault("entry 0 is missing: the log is empty")
    streams = {
        model: (_Stream(model, account, "valid_from", log.size), _Stream(model, account, "valid_to", log.size))
        for model in projection_models()
    }
    for rows in replay(account, log, advance, write=False):
        for model, (beginning, ending) in streams.items():
            _compare_transaction(model, rows, beginning.take(rows.start), ending.take(rows.start))
    for model, both in streams.items():
        for stream in both:
            stream.take(log.size)
        # One statement with the log's size, so that a write made since the pin is not taken for a fault.
        for edge in ("valid_from", "valid_to"):
            beyond = Q(**{f"{edge}__gte": F("account__log__size")})
            if stray := model.objects.filter(beyond, account=account).first():
                raise _unexplained(stray, edge)


def _compare_transaction(
    model: type[Projection], rows: Rows, began: dict[str, Projection], ended: dict[str, Projection]
) -> None:
    for replaced, expected in rows.changes():
        if not isinstance(expected, model):
            continue
        stored = began.pop(expected.key, None)
        if stored is None:
            raise Fault(f"{_name(expected)} is missing, though entry {rows.start} implies it")
        for field in model.content_fields():
            shown, logged = getattr(stored, field), getattr(expected, field)
            if shown != logged:
                raise Fault(f"{_name(stored)}: {field} is {quoted(shown)}, but the ledger gives {quoted(logged)}")
        if replaced and ended.pop(replaced.key, None) is None:
            raise Fault(f"{_name(replaced)} has a version that entry {rows.start} should have replaced")
    for edge, left in (("valid_from", began), ("valid_to", ended)):
        for row in left.values():
            raise _unexplained(row, edge)


def _name(row: Projection) -> str:
    return f"{row._meta.verbose_name} {quoted(row.key)}"


def _unexplained(row: Projection, edge: str) -> Fault:
    verb = "adds" if edge == "valid_from" else "replaces"
    return Fault(f"{_name(row)} has {edge} {getattr(row, edge)}, but no entry there {verb} it")
