"""Checking the entries since the last check, and the rows that they made. Older rows are taken as they stand."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from audit import checkpoint_files
from audit.checkpoints import TreeCheck, witnesses
from audit.errors import Fault
from audit.models import Log
from audit.proofs.entry import Entry
from audit.verification import checked_entries
from memory.facts.rows import CHUNK, Address, Rows, chunks
from memory.models import Account, Projection
from memory.replay.differences import differing, named
from memory.replay.transactions import Advance, advancing, project_again


def check_new_entries(account: Account, since: int, root: str, advance: Advance) -> tuple[int, str]:
    """Go on from the first `since` entries, whose tree had `root`. Return the size and root reached, or raise Fault."""
    kept = checkpoint_files.kept(account.name)
    log = Log.objects.get(pk=account.log_id)
    if log.size < since:
        raise Fault(f"{log.size} of the {since} entries that were verified are present")
    tree, expected = (
        TreeCheck(log, witnesses(log, [one for one in kept if one.size > since]), since),
        _Expected(log.size),
    )
    if tree.frontier.root.hex() != root:
        raise Fault(f"an entry from 0 to {since - 1} is not the one that was verified")
    for start, entries in groupby(advancing(checked_entries(log, since), advance), attrgetter("transaction")):
        if start < since:
            raise Fault(f"entry {since} names transaction {start}, which had ended")
        expected.replay(Rows(account, start, replaying=True), entries, tree)
        if len(expected.unread) >= CHUNK:
            expected.compare(account)
    expected.compare(account)
    tree.finish()
    expected.finish()
    return log.size, tree.frontier.root.hex()


class _Expected:
    """The rows that a replay made, until they are held against those that are stored."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.unread: list[Projection] = []
        self._replaced: set[tuple[Address, int]] = set()  # by the replay, each with the transaction that did it
        self._ended: set[tuple[Address, int]] = set()  # the same, as the stored versions have it

    def replay(self, rows: Rows, entries: Iterable[Entry], tree: TreeCheck) -> None:
        for entry in entries:
            tree.add(bytes.fromhex(entry.receipt.leaf_hash))
            project_again(rows, entry)
        for before, after in rows.changes():
            address = type(after), after.key
            if before and before.valid_to != rows.start:
                raise Fault(f"{named(*address)} has a version that entry {rows.start} should have replaced")
            self._replaced.add((address, rows.start))
            self.unread.append(after)

    def compare(self, account: Account) -> None:
        by_model: dict[type[Projection], list[Projection]] = defaultdict(list)
        for row in self.unread:
            by_model[type(row)].append(row)
        self.unread = []
        for model, made in by_model.items():
            for part in chunks(made):
                near = {"key__in": {row.key for row in part}, "valid_from__in": {row.valid_from for row in part}}
                stored = {(row.key, row.valid_from): row for row in model.objects.filter(account=account, **near)}
                for logged in part:
                    self._hold(stored.get((logged.key, logged.valid_from)), logged)

    def finish(self) -> None:
        for address, at in self._ended - self._replaced:
            raise Fault(f"{named(*address)} has valid_to {at}, but no entry there replaces it")

    def _hold(self, shown: Projection | None, logged: Projection) -> None:
        model = type(logged)
        if shown is None:
            raise Fault(f"{named(model, logged.key)} is missing, though entry {logged.valid_from} implies it")
        for name in logged.content_fields():
            if getattr(shown, name) != getattr(logged, name):
                raise Fault(differing(model, logged.key, name, getattr(shown, name), getattr(logged, name)))
        if shown.valid_to is not None and shown.valid_to < self.size:
            self._ended.add(((model, shown.key), shown.valid_to))
