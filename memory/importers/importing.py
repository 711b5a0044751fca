"""Importing files: detect the format, read them whole, then record them in one transaction."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from memory.amounts import exactly
from memory.errors import Invalid, Problem
from memory.facts.actor import Actor
from memory.importers import cautions, double_counts, earlier_readings, formats, repeats
from memory.importers.alpaca.late_fees import with_late_fees
from memory.importers.broker_accounts import kept_apart
from memory.importers.cancellations import without_cancelled
from memory.importers.closing import close
from memory.importers.given_files import ReadingOptions
from memory.importers.hedged_funding import paid_for_both_sides
from memory.importers.metatrader.deal_overlaps import counted_once
from memory.importers.multipliers import own_multiplier
from memory.importers.report import ReadFile, report_of
from memory.importers.table.columns import DECIMAL_MARKS, SETTINGS, parse_map
from memory.importers.venues import binance, ccxt_cash, freqtrade, hyperliquid_funding, hyperliquid_names
from memory.inputs import fields, strict_json
from memory.instruments.doubts import Doubt, Guess
from memory.instruments.resolver import instrument_of
from memory.journal.facts import SourceFile
from memory.models import Account
from memory.recording.replacing import replace_voided
from memory.recording.statement_lines import CashLine, FillLine, SplitLine, Tally, TradeLine
from memory.recording.statements import importing
from memory.words import Mode


class ImportOptions(ReadingOptions):
    currency: fields.Currency | None = None
    market: fields.Market | None = None
    map: Annotated[dict[str, str], BeforeValidator(parse_map)] = {}
    origin: Annotated[Literal["manual"], fields.any_case()] | None = None
    mode: fields.Mode | None = None
    source_account: fields.Label | None = None
    dry_run: bool = False


def parse_statement(name: str, data: bytes, account: Account, options: ImportOptions) -> ReadFile:
    settings = account.settings
    hints = replace(
        options.hints(options.currency or settings.currency),
        columns={name: heading for name, heading in options.map.items() if name not in SETTINGS},
        decimal_mark=DECIMAL_MARKS.get(options.map.get("decimal", "").lower()),
        clock=options.map.get("clock"),
        takes_map=True,
        market=options.market,
        given_currency=options.currency,
        source_account=options.source_account,
        settings=settings,
        account_zone=settings.zone,
    )
    try:
        with exactly():
            statement = formats.read(data, hints)
        if statement.mode == Mode.SHADOW and options.mode not in (None, Mode.SHADOW):
            raise Invalid(
                "its entries were observed, missed or on paper, so --mode cannot make them trades", field="mode"
            )
    except Problem as problem:
        raise problem.reworded(f"{name}: {problem.message.rstrip('.')}. Nothing was imported.") from None
    header = None if statement.header is None else strict_json.dumps(statement.header)
    source = SourceFile(
        name=name,
        format=statement.format,
        sha256=hashlib.sha256(data).hexdigest(),
        header=header,
        account=statement.account or None,
    )
    return ReadFile(source, statement)


def import_statements(
    *,
    account: Account,
    actor: Actor,
    files: Sequence[ReadFile],
    options: ImportOptions,
    attested_by: str = "",
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Returns the report that `import_trades --json` prints."""
    files = [replace(file, statement=binance.in_zone_of_name(file.statement, file.source.name)) for file in files]
    files, trades, cash, fills, splits = kept_apart(account, _named_apart(files)), [], [], [], []
    for file in files:
        name, statement, mode = file.source.name, file.statement, options.mode or file.statement.mode
        trades += [
            TradeLine(name, one.row, one.ticket, mode, one.evidence, one.rows, is_reckoned=one.is_reckoned)
            for one in statement.trades
        ]
        cash += [CashLine(name, row, transfer, mode) for row, transfer in statement.cash]
        fills += [
            FillLine(
                name,
                one.row,
                one.fill.model_copy(update={"mode": mode}),
                one.evidence,
                one.inferred,
                one.in_contracts,
                one.underlying,
            )
            for one in statement.fills
        ]
        splits += [SplitLine(name, row, split.model_copy(update={"mode": mode})) for row, split in statement.splits]
    with importing(
        account=account,
        actor=actor,
        files=[file.source for file in files],
        timezone=options.timezone or "",
        attest_manual=options.origin == "manual",
        attested_by=attested_by,
        dry_run=options.dry_run,
        advance=advance,
    ) as clerk:
        warnings: list[str] = []
        with exactly():
            trades = freqtrade.with_new_sizes(clerk, counted_once(clerk, trades))
            fills = hyperliquid_names.as_recorded(clerk, without_cancelled(clerk, files, fills))
            fills = with_late_fees(clerk, files, fills)
            cash = ccxt_cash.transfers_as_recorded(clerk, cash)
            cash = hyperliquid_funding.in_settlement_coins(clerk, cash, fills)
            cash = hyperliquid_funding.days_counted_once(clerk, repeats.funding_as_recorded(clerk, cash))
        clerk.record(
            earlier_readings.trades_as_recorded(clerk, trades),
            cash,
            repeats.fills_as_recorded(clerk, files, earlier_readings.options_as_recorded(clerk, fills), warnings),
            earlier_readings.splits_to_record(clerk, splits),
        )
        warnings += repeats.ignored_edits(clerk)
        warnings += double_counts.counted_twice(clerk, files)
        replaced = replace_voided(clerk)
        clerk.writer.flush()
        warnings += paid_for_both_sides(clerk)
        closing = close(clerk, replaced, dry_run=True) if options.dry_run else None
    closing = closing or close(clerk, replaced, dry_run=False)
    warnings += repeats.read_twice(account, files, clerk.tally)
    report = report_of(files, clerk.tally, settings=account.settings, mode=options.mode, dry_run=options.dry_run)
    report["warnings"] += cautions.about_guesses(_open_doubts(account, files, clerk.tally))
    report["warnings"] += [*cautions.about_trades(clerk.tally), *warnings, *clerk.tally.warnings]
    return closing.added_to(report)


def _open_doubts(account: Account, files: Sequence[ReadFile], tally: Tally) -> dict[tuple[str, Guess], Doubt]:
    """Return the doubts that the account's own multipliers do not settle, and that no other doubt includes."""
    doubts = dict(tally.doubts)
    for file in files:
        doubts |= file.statement.doubts
    for symbol, guess in list(doubts):
        is_of_size = guess in (Guess.MULTIPLIER, Guess.STOCK)
        is_settled = is_of_size and own_multiplier(account.settings, symbol, instrument_of(symbol))
        if is_settled or (guess == Guess.CURRENCY and (symbol, Guess.PENCE) in doubts):
            del doubts[symbol, guess]
    return doubts


def _named_apart(files: Sequence[ReadFile]) -> list[ReadFile]:
    """Two folders may each hold a report.html."""
    names = [file.source.name for file in files]
    return [
        replace(file, source=file.source.model_copy(update={"name": f"{name} ({earlier + 1})"})) if earlier else file
        for at, (file, name) in enumerate(zip(files, names, strict=True))
        for earlier in [names[:at].count(name)]
    ]
