"""Making an evidence pack, and checking one."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from typing import IO, Any

from audit import checkpoints, clock, ledger, stamps
from audit.epochs import signing_key
from audit.errors import Fault
from audit.proofs.entry import stamp
from audit.proofs.note import Checkpoint, Unproven, VerifierKey
from audit.proofs.pack import Lines, Pack, PackWriter, spelt
from audit.tree import Tree
from memory.errors import Conflict
from memory.facts.rows import chunks
from memory.inputs import fields
from memory.inputs.schema import Query
from memory.models import Account
from memory.replay.pack_entries import needed_entries
from memory.replay.pack_totals import BOUNDS, Chosen, ResultsByMode, converted_lines_of, lines_of, recount, tally_of
from memory.selection.dating import DatedBy
from memory.selection.filters import listed_under, period_of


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


def write_pack(account: Account, file: IO[bytes], filters: PackFilters, earlier: Checkpoint | None = None) -> Contents:
    checkpoint, tree = checkpoints.sign(account.log_id, thorough=True), Tree(account.log_id)
    chosen, index = filters.chosen(account), checkpoint.size - 1
    tally = tally_of(account, chosen, index)
    summary = [("Account", account.name), ("Made", stamp(clock.now())), ("Filter", str(chosen))]
    summary += [("Result", line) for line in lines_of(tally)]
    summary += [("Converted", line) for line in converted_lines_of(tally)]
    if earlier and 0 < earlier.size < checkpoint.size:
        summary.append(("Consistency", spelt(earlier.size, tree.consistency_proof(earlier.size, checkpoint.size))))
    with tempfile.TemporaryFile() as body:
        writer = PackWriter(body, checkpoint, complete=not chosen.values)
        if writer.complete:
            for stored in ledger.scan(account.log_id, 0, checkpoint.size):
                writer.add(stored.content)
        for part in () if writer.complete else chunks(sorted(needed_entries(account, chosen, index))):
            for entry in ledger.read(account.log_id, part):
                writer.add(entry.data, tree.inclusion_proof(entry.index, checkpoint.size))
        summary += stamps.lines_for_pack(account.log, writer)
        file.write(writer.head(signing_key(), summary))
        body.seek(0)
        shutil.copyfileobj(body, file)
    if not writer.complete:
        _check_own(file, checkpoint)
    return Contents(checkpoint, writer.count, writer.complete, tally, summary)


def _check_own(file: IO[bytes], checkpoint: Checkpoint) -> None:
    file.seek(0)
    try:
        check_pack(file, VerifierKey(checkpoint.origin, signing_key().public))
    except Unproven as error:
        raise Conflict(
            f"This pack would not verify: {error}. Run `tradememory verify`, or export a complete one."
        ) from None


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
