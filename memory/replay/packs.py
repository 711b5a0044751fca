"""Making an evidence pack, and checking one."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

from audit import checkpoints, clock, ledger, stamps
from audit.epochs import signing_key
from audit.errors import Fault
from audit.failures import mark_failed, marking
from audit.proofs.entry import Entry, stamp
from audit.proofs.note import Checkpoint, Unproven, VerifierKey
from audit.proofs.pack import Lines, Pack, PackWriter, spelt
from audit.tree import Tree
from memory.errors import Conflict
from memory.facts.rows import chunks
from memory.inputs import fields
from memory.inputs.schema import Query
from memory.models import Account
from memory.replay.damage import Damaged, noticing_damage
from memory.replay.integrity import Integrity
from memory.replay.pack_entries import needed_entries
from memory.replay.pack_rows import Count, count_against_rows
from memory.replay.pack_totals import BOUNDS, Chosen, ResultsByMode, converted_lines_of, lines_of, recount
from memory.replay.row_check import check_row
from memory.selection.dating import DatedBy
from memory.selection.filters import listed_under, period_of

_FOUND_BY = "the making of an evidence pack"
_WHOLE_TRADES = "the result is that of whole trades. Unlike a report's net, it leaves out funding in no position."
_FAILED = "the account had failed a check on its server. This summary is counted from the entries alone."
_MOST_REPLAYED = 20_000  # entries of a log that is replayed whole, to see that a filter leaves no trade out


class PackFilters(Query):
    trade_id: fields.TradeId | None = None
    strategy: fields.Label | None = None
    symbol: fields.Symbol | None = None
    mode: fields.Mode | None = None
    start: fields.DateOrTime | None = None
    end: fields.DateOrTime | None = None
    dated_by: DatedBy = "close"

    def chosen(self, account: Account) -> Chosen:
        period = period_of(self.start, self.end, account.settings)
        values = {name: getattr(self, name) for name in ("trade_id", "symbol", "mode")}
        values["strategy"] = self.strategy and self.strategy.casefold()
        values |= {name: stamp(period[lookup]) for name, lookup in BOUNDS.items() if lookup in period}
        values["dated_by"] = self.dated_by if period else None
        chosen: dict[str, Any] = {name: str(value) for name, value in values.items() if value}
        # The pack names them, so that a checker needs no rules of its own about what is the same thing.
        if self.symbol and (others := listed_under(account, self.symbol) - {self.symbol}):
            chosen["also_spelt"] = sorted(others)
        return Chosen(chosen)


@dataclass(frozen=True)
class Contents:
    checkpoint: Checkpoint
    entries: int
    complete: bool
    tally: ResultsByMode
    summary: Lines
    account_fault: str = ""  # known only to the server that made it


def write_pack(account: Account, file: IO[bytes], filters: PackFilters, earlier: Checkpoint | None = None) -> Contents:
    """The summary is counted from the pack's own entries. Stored rows that differ mark the account as failed."""
    checkpoint, tree = checkpoints.sign(account.log_id, thorough=True), Tree(account.log_id)
    with tempfile.TemporaryFile() as body, marking(account.name, _FOUND_BY), noticing_damage(account):
        chosen = filters.chosen(account)
        writer = PackWriter(body, checkpoint, complete=not chosen.values)
        tally = _add_all(account, writer) if writer.complete else _add_chosen(account, writer, chosen, tree)
        summary = [("Account", account.name), ("Made", stamp(clock.now())), ("Filter", str(chosen))]
        summary += [("Result", line) for line in lines_of(tally)]
        summary += [("Converted", line) for line in converted_lines_of(tally)]
        if not (writer.complete or filters.trade_id):
            summary.append(("Note", _WHOLE_TRADES))
        if fault := Integrity.of(account).fault:
            summary.append(("Warning", _FAILED))
        if earlier and 0 < earlier.size < checkpoint.size:
            summary.append(("Consistency", spelt(earlier.size, tree.consistency_proof(earlier.size, checkpoint.size))))
        summary += stamps.lines_for_pack(account.log, writer)
        _join(file, writer, summary)
    return Contents(checkpoint, writer.count, writer.complete, tally, summary, fault)


def _add_all(account: Account, writer: PackWriter) -> ResultsByMode:
    for stored in ledger.scan(account.log_id, 0, writer.checkpoint.size):
        writer.add(stored.content)
    count = _count(account, writer, Chosen())
    if count.difference:
        mark_failed(account.name, count.difference, _FOUND_BY)
    return count.tally


def _add_chosen(account: Account, writer: PackWriter, chosen: Chosen, tree: Tree) -> ResultsByMode:
    """The stored rows choose its entries, so they are checked first, and an account that has failed gets none."""
    size = writer.checkpoint.size
    _refuse_if_failed(account)
    if trade_id := chosen.values.get("trade_id"):
        check_row(account, trade_id, _FOUND_BY)
    elif size <= _MOST_REPLAYED:
        _check_choice(account, chosen, size)
    _refuse_if_failed(account)
    for part in chunks(sorted(needed_entries(account, chosen, size - 1))):
        for entry in ledger.read(account.log_id, part):
            writer.add(entry.data, tree.inclusion_proof(entry.index, size))
    try:
        count = _count(account, writer, chosen)
    except Fault as fault:
        count = Count({}, str(fault))
    if count.difference:
        # The pack may only lack an entry, so it takes the whole log to show that a row is wrong.
        _check_choice(account, chosen, size)
        _refuse_if_failed(account)
        raise Conflict(
            f"This pack would not verify: {count.difference}. Run `tradememory verify`, or export a complete one."
        )
    return count.tally


def _check_choice(account: Account, chosen: Chosen, size: int) -> None:
    entries = (Entry.from_bytes(stored.content) for stored in ledger.scan(account.log_id, 0, size))
    count = count_against_rows(account, chosen, size - 1, entries, partial(ledger.read, account.log_id))
    if count.difference:
        mark_failed(account.name, count.difference, _FOUND_BY)


def _refuse_if_failed(account: Account) -> None:
    if fault := Integrity.of(account).fault:
        raise Damaged(
            f"The account {account.name} failed its last check: {fault}. A filter goes by the stored rows, so no "
            "filtered pack is signed. A pack with no filter is counted from the entries alone."
        )


def _count(account: Account, writer: PackWriter, chosen: Chosen) -> Count:
    """Open a draft as a checker would, so that what is counted is what the checkpoint signs."""
    checkpoint = writer.checkpoint
    with tempfile.TemporaryFile() as draft:
        _join(draft, writer, [])
        draft.seek(0)
        try:
            pack = Pack(draft, VerifierKey(checkpoint.origin, signing_key().public))
        except Unproven as error:
            raise Fault(f"the pack would not verify: {error}") from None
        return count_against_rows(account, chosen, checkpoint.size - 1, pack, pack.read)


def _join(file: IO[bytes], writer: PackWriter, summary: Lines) -> None:
    file.write(writer.head(signing_key(), summary))
    writer.body.seek(0)
    shutil.copyfileobj(writer.body, file)


def check_pack(file: IO[bytes], key: VerifierKey, earlier: Checkpoint | None = None) -> Contents:
    """Raises Unproven at the first thing that is wrong."""
    pack = Pack(file, key, earlier)
    try:
        (chosen,) = map(Chosen.parse, pack.values("Filter"))
        tally = recount(pack, pack.read, chosen)
    except (Fault, TypeError, ValueError) as error:
        raise Unproven(f"its entries cannot be recounted ({error})") from None
    if pack.complete == bool(chosen.values):
        raise Unproven("its filter does not agree with its coverage")
    if not pack.values("Converted"):  # release 0.1.0 recorded no rates, and claimed no such total
        tally = {mode: replace(result, converted=None) for mode, result in tally.items()}
    for name, lines in (("Result", lines_of(tally)), ("Converted", converted_lines_of(tally))):
        if pack.values(name) != lines:
            raise Unproven(f"its summary says {'; '.join(pack.values(name))}, and its entries give {'; '.join(lines)}")
    return Contents(pack.checkpoint, len(pack), pack.complete, tally, pack.summary)
