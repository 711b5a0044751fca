"""Importing files: detect the format, read them whole, then record them in one transaction."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from memory.amounts import exactly, money
from memory.errors import Invalid, Problem
from memory.evaluation.prices.zone_check import zone_warnings
from memory.facts.actor import Actor
from memory.importers import mt4, mt5_positions
from memory.importers.reading.rows import read_rows
from memory.importers.reading.tables import Options
from memory.importers.statement import Statement
from memory.inputs import fields
from memory.inputs.files import read_file
from memory.inputs.schema import Input
from memory.inputs.zones import zone
from memory.journal.facts import SourceFile, Ticket
from memory.journal.statements import CashLine, Tally, TradeLine, record_statement
from memory.models import Account

MAX_FILE_BYTES = 256 * 2**20
READERS = (mt4, mt5_positions)


class ReadingOptions(Input):
    timezone: fields.ZoneName | None = None
    date_order: Annotated[Literal["dmy", "mdy"], fields.any_case()] | None = None
    symbol: fields.Symbol | None = None

    def hints(self, currency: str) -> Options:
        return Options(currency, zone(self.timezone) if self.timezone else None, self.date_order, self.symbol)


class ImportOptions(ReadingOptions):
    currency: fields.Currency | None = None
    origin: Annotated[Literal["manual"], fields.any_case()] | None = None
    mode: fields.Mode | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class ReadFile:
    source: SourceFile
    statement: Statement

    @property
    def lines(self) -> int:
        return len(self.statement.trades) + len(self.statement.cash)


def named_bytes(path: Path) -> tuple[str, bytes]:
    """A file's name, as it is safe to store and print, and its content."""
    return re.sub("[\x00-\x1f\x7f\ud800-\udfff]", "?", path.name), read_file(path, MAX_FILE_BYTES)


def parse_statement(name: str, data: bytes, account: Account, options: ImportOptions) -> ReadFile:
    hints = options.hints(options.currency or account.settings.currency)
    try:
        rows = read_rows(data)
        with exactly():
            statement = next(filter(None, (reader.read(rows, hints) for reader in READERS)), None)
        if statement is None:
            known = " and ".join(reader.DESCRIPTION for reader in READERS)
            raise Invalid(f"it is {'in no known format' if rows else 'empty'}. These are read: {known}")
    except Problem as problem:
        raise type(problem)(f"{name}: {problem.message}. Nothing was imported.", field=problem.field) from None
    return ReadFile(SourceFile(name=name, format=statement.format, sha256=hashlib.sha256(data).hexdigest()), statement)


def import_statements(
    *,
    account: Account,
    actor: Actor,
    files: Sequence[ReadFile],
    options: ImportOptions,
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Returns the report that `import_trades --json` prints."""
    trades, cash = [], []
    for file in files:
        name, mode = file.source.name, options.mode or file.statement.mode
        trades += [TradeLine(name, one.row, one.ticket, mode, one.evidence) for one in file.statement.trades]
        cash += [CashLine(name, row, transfer, mode) for row, transfer in file.statement.cash]
    tally = record_statement(
        account=account,
        actor=actor,
        files=[file.source for file in files],
        timezone=options.timezone or "",
        trades=trades,
        cash=cash,
        attest_manual=options.origin == "manual",
        dry_run=options.dry_run,
        advance=advance,
    )
    report = _report(account, files, options, tally)
    report["warnings"] += zone_warnings(account, report["import_id"]) if report["import_id"] else []
    return report


def _report(account: Account, files: Sequence[ReadFile], options: ImportOptions, tally: Tally) -> dict[str, Any]:
    skipped = [(file.source.name, row, reason) for file in files for row, reason in file.statement.skipped]
    skipped += [(line.file, line.row, reason) for line, reason in tally.conflicts]
    recorded = [line.ticket for line in tally.recorded if isinstance(line, TradeLine)]
    held = [line.ticket for line in tally.duplicates if isinstance(line, TradeLine)] + recorded
    matches = [_matches_its_total(file.statement) for file in files]
    return {
        "import_id": None if options.dry_run else tally.import_id,
        "dry_run": options.dry_run,
        "format": ", ".join(dict.fromkeys(file.source.format for file in files)),
        "mode": options.mode or files[0].statement.mode,
        "rows_read": len(tally.recorded) + len(tally.duplicates) + len(skipped),
        "recorded": len(tally.recorded),
        "duplicates": len(tally.duplicates),
        "skipped": [{"file": file, "row": row, "reason": reason} for file, row, reason in sorted(skipped)],
        "conflicts": len(tally.conflicts),
        "closed_trades": sum(ticket.closed_at is not None for ticket in recorded),
        "open_trades": sum(ticket.closed_at is None for ticket in recorded),
        "cash_movements": len(tally.recorded) - len(recorded),
        "breaches": len(tally.breached),
        "attested": tally.attested,
        "realized_net": _net(held),
        "reconciled": False if tally.conflicts or False in matches else None if None in matches else True,
        "warnings": [f"{file.source.name}: {text}." for file in files for text in _warnings(account, file.statement)],
    }


def _net(tickets: Iterable[Ticket]) -> dict[str, Decimal]:
    """By currency. A trade that is listed twice counts once, as it was last seen."""
    net: dict[str, Decimal] = defaultdict(Decimal)
    latest = {ticket.trade_id: ticket for ticket in sorted(tickets, key=lambda one: one.closed_at is not None)}
    with exactly():
        for ticket in latest.values():
            net[ticket.currency] += ticket.net_pnl or 0
    return dict(net)


def _own_net(statement: Statement) -> Decimal:
    return _net(one.ticket for one in statement.trades).get(statement.currency, Decimal(0))


def _matches_its_total(statement: Statement) -> bool | None:
    if statement.stated_net is None:
        return None
    return abs(_own_net(statement) - statement.stated_net) <= Decimal("0.005")


def _warnings(account: Account, statement: Statement) -> list[str]:
    warnings = list(dict.fromkeys(statement.warnings))
    if statement.stated_net is not None and not _matches_its_total(statement):
        warnings.append(f"its trades net {money(_own_net(statement))}, but it states {money(statement.stated_net)}")
    if statement.currency != account.settings.currency:
        warnings.append(
            f"it is in {statement.currency} and the account is in {account.settings.currency}. "
            "The two are totalled apart, and the account's money limits do not count these trades"
        )
    return warnings
