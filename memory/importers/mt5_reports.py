"""What MetaTrader 5 reports share: their tables, in any language, and the account that they are of."""

import re

from memory.amounts import money, total
from memory.importers import metatrader
from memory.importers.reading.rows import Row
from memory.importers.reading.tables import Options, Section, Table, sections
from memory.importers.statement import Statement

_START = "open_time ticket symbol type volume open_price stop target"
_CLOSED = f"{_START} close_time close_price commission swap profit"
_OPEN = f"{_START} market_price swap profit comment"
_DEALS = "open_time ticket symbol type direction volume open_price order commission {}swap profit balance comment"
# 10000001 (USD, Broker-Server, demo, Hedge)
_ACCOUNT = re.compile(r"[0-9]+\s*\((?P<currency>[A-Z]{3,5}),(?P<rest>.*)\)")
_HEADINGS = metatrader.HEADINGS | {"position": ["position", "positionid"]}


def tables_in(rows: list[Row], options: Options, statement: Statement) -> tuple[list[Table], list[Table]]:
    """Those of positions, and those of deals."""
    found = (Table(one, _columns(one), options, statement.warnings) for one in sections(rows, metatrader.HEADINGS))
    tables = [table for table in found if table.columns and metatrader.is_its_own(table.section, table.columns)]
    deals = [table for table in tables if "direction" in table.columns]
    return [table for table in tables if "direction" not in table.columns], deals


def _columns(section: Section) -> dict[str, int]:
    columns = section.columns(metatrader.HEADINGS)
    if columns.keys() >= metatrader.CLOSED_POSITION:
        return {name: at for name, at in columns.items() if name != "direction"}
    if columns.keys() >= metatrader.POSITION and "direction" in columns:
        return section.columns(_HEADINGS | {"ticket": ["deal", "ticket"]})
    if columns.keys() >= metatrader.POSITION:
        return columns if "market_price" in columns else {}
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


def read_account(statement: Statement, rows: list[Row]) -> str:
    """Takes its currency, and returns the rest of what it says."""
    accounts = (_ACCOUNT.fullmatch(str(cell)[:300]) for row in rows[:20] for cell in row.filled)
    if (account := next(filter(None, accounts), None)) is None:
        return ""
    statement.currency = account["currency"]
    if "demo" in account["rest"].lower():
        statement.warnings.append("this is a broker's demo account; --mode paper keeps it apart from live trades")
    return account["rest"].lower()


def note_opening_balance(statement: Statement, table: Table, first: Row) -> None:
    booked = (table.optional_number(first, name) for name in ("commission", "fee", "swap", "profit"))
    if (balance := table.optional_number(first, "balance")) is not None and (opening := balance - total(booked)):
        statement.warnings.append(
            f"the report opens with a balance of {money(opening)} {statement.currency}. If this is the account's "
            "first history, set that as its starting balance, so that drawdown can be measured"
        )
