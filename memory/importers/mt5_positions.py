"""MetaTrader 5 history reports that have a Positions table, and that table saved alone."""

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

from memory.amounts import money, rounded, total
from memory.errors import Invalid
from memory.importers import metatrader
from memory.importers.reading.rows import Row
from memory.importers.reading.tables import Options, Section, Table, sections
from memory.importers.statement import Listed, Statement

FORMAT = "mt5-positions"
DESCRIPTION = "MetaTrader 5 history reports with a Positions table"

_START = "open_time ticket symbol type volume open_price stop target"
_CLOSED = f"{_START} close_time close_price commission swap profit"
_OPEN = f"{_START} market_price swap profit comment"
_DEALS = "open_time ticket symbol type direction volume open_price order commission {}swap profit balance comment"
# 10000001 (USD, Broker-Server, demo, Hedge)
_ACCOUNT = re.compile(r"[0-9]+\s*\((?P<currency>[A-Z]{3,5}),(?P<rest>.*)\)")


def read(rows: list[Row], options: Options) -> Statement | None:
    statement = Statement(FORMAT, options.currency)
    tables = [
        Table(section, _columns(section), options, statement.warnings)
        for section in sections(rows, metatrader.HEADINGS)
    ]
    deals = [table for table in tables if "direction" in table.columns]
    positions = [table for table in tables if table.columns and "direction" not in table.columns]
    if not any("close_time" in table.columns for table in positions):
        if deals:
            raise Invalid("this MetaTrader 5 report lists deals and has no Positions table, which is what is read")
        return None

    _read_account(statement, rows)
    statement.stated_net = metatrader.stated_total(rows, "Total Net Profit:")
    entries = {order: found for table in deals for order, found in _read_deals(statement, table).items()}
    parts: dict[str, list[Listed]] = defaultdict(list)
    for table in positions:
        metatrader.check_unread_columns(statement, table)
        for row in table.section.rows:
            if metatrader.is_record(table, row) and (listed := _read_row(statement, table, row, entries)):
                parts[listed.ticket.trade_id].append(listed)
    statement.trades = [listed for same_id in parts.values() for listed in _joined(statement, same_id)]
    return statement


def _columns(section: Section) -> dict[str, int]:
    columns = section.columns(metatrader.HEADINGS)
    if columns.keys() >= metatrader.CLOSED_POSITION:
        return {name: at for name, at in columns.items() if name != "direction"}
    if columns.keys() >= metatrader.POSITION:
        return columns if {"direction", "market_price"} & columns.keys() else {}
    if found := metatrader.in_order(section, _CLOSED):
        return found
    for layout, telling, value in [
        (_DEALS.format("fee "), "direction", "in|out|"),
        (_DEALS.format(""), "direction", "in|out|"),
        (_OPEN, "volume", "[0-9.,]+"),
    ]:
        found = metatrader.in_order(section, layout)
        if found and re.fullmatch(value, str(section.rows[0][found[telling]])):
            return found
    return {}


def _read_account(statement: Statement, rows: list[Row]) -> None:
    accounts = (_ACCOUNT.fullmatch(str(cell)) for row in rows[:20] for cell in row.filled)
    if account := next(filter(None, accounts), None):
        statement.currency = account["currency"]
        if "demo" in account["rest"].lower():
            statement.warnings.append("this is a broker's demo account; --mode paper keeps it apart from live trades")


Entries = dict[str, tuple[str, Decimal | None]]


def _read_deals(statement: Statement, table: Table) -> Entries:
    """Take the transfers. Returns the comment and commission of each opening order, which names its position."""
    entries: Entries = {}
    deals = [row for row in table.section.rows if metatrader.is_record(table, row)]
    for row in deals:
        if table.word(row, "type") not in metatrader.SIDES:
            metatrader.add_other(statement, table, row, table.text(row, "comment"))
        elif table.word(row, "direction") == "in" and table.cell(row, "order") != "":
            order, fees = table.id(row, "order"), metatrader.paid(table, row, "commission", "fee")
            entries[order] = (table.text(row, "comment"), total([fees, entries.get(order, ("", None))[1]]))
    if deals and (balance := table.optional_number(deals[0], "balance")) is not None:
        booked = (table.optional_number(deals[0], name) for name in ("commission", "fee", "swap", "profit"))
        if opening := balance - total(booked):
            statement.warnings.append(
                f"the report opens with a balance of {money(opening)} {statement.currency}. If this is the account's "
                "first history, set that as its starting balance, so that drawdown can be measured"
            )
    return entries


def _read_row(statement: Statement, table: Table, row: Row, entries: Entries) -> Listed | None:
    comment = table.text(row, "comment") or row.hidden[:1000]
    if table.word(row, "type") not in metatrader.SIDES:
        metatrader.add_other(statement, table, row, comment)
        return None
    table.check_shape(row)
    entry_comment, entry_fees = entries.get(table.id(row, "ticket"), ("", None))
    closed, magic = "close_time" in table.columns, table.text(row, "magic")
    listed = metatrader.position(statement, table, row, closed=closed, comment=comment or entry_comment, magic=magic)
    if not closed and entry_fees:
        return replace(listed, ticket=listed.ticket.model_copy(update={"fees": entry_fees, "net_pnl": -entry_fees}))
    return listed


def _joined(statement: Statement, parts: list[Listed]) -> list[Listed]:
    """The rows of one position that was closed in steps, as one trade. Repeats stay apart, to be reported."""
    tickets = [part.ticket for part in parts]
    one_position = len({(one.symbol, one.direction, one.opened_at) for one in tickets}) == 1
    if len(parts) == 1 or not one_position or len({one.closed_at for one in tickets}) < len(parts):
        return parts
    exits = [one for one in tickets if one.closed_at]
    whole: dict[str, object] = {
        "quantity": total(one.quantity for one in tickets),
        "closed_at": None,
        "exit_price": None,
    }
    for name in ("net_pnl", "fees", "funding"):
        amounts = [getattr(one, name) for one in exits if getattr(one, name) is not None]
        whole[name] = total(amounts) if amounts else None
    if len(exits) == len(tickets):
        sold_for = total(one.quantity * (one.exit_price or 0) for one in exits)
        whole["exit_price"] = rounded(sold_for / total(one.quantity for one in exits), 10)
        whole["closed_at"] = max(one.closed_at for one in exits if one.closed_at)
    statement.skipped += [(part.row, f"counted as part of {part.ticket.trade_id}") for part in parts[1:]]
    return [replace(parts[0], ticket=tickets[0].model_copy(update=whole))]
