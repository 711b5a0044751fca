"""Telling the columns of a table that no known platform wrote."""

import re
from dataclasses import replace
from datetime import datetime

from memory.errors import Invalid, quoted
from memory.importers.reading.finding import Names, find_table
from memory.importers.reading.rows import Row
from memory.importers.reading.tables import Options, Table, heading_of

_HEADINGS = {
    "id": "id tradeid fillid executionid execid ticket",
    "symbol": "symbol ticker instrument pair market asset contract",
    "side": "side direction action type buysell longshort bs",
    "quantity": "quantity qty size volume lots lotsize shares units contracts amount positionsize filledqty",
    "date": "date tradedate opendate entrydate datum fecha",
    "time": "time timestamp datetime opentime entrytime openedat opened executiontime filltime executedat zeit hora",
    "price": "price entry entryprice openprice fillprice avgprice averageprice executionprice preis precio prix",
    "close_date": "closedate exitdate",
    "close_time": "closetime exittime closedat closed exittimestamp",
    "close_price": "exit exitprice closeprice",
    "net": "net netpnl netpl netprofit",
    "gross": "gross grosspnl grosspl grossprofit",
    "pnl": "pnl pl profit profitloss realizedpnl realizedpl realisedpnl",
    "fee": "fee fees",
    "commission": "commission commissions comm",
    "fee_currency": "feecurrency feecoin feeasset commissionasset",
    "funding": "funding",
    "swap": "swap",
    "currency": "currency ccy",
    "multiplier": "multiplier pointvalue",
    "strategy": "strategy setup",
    "session": "session",
    "stop": "stop initialstop",
    "target": "target",
    "r": "r rmultiple",
    "reasoning": "notes note reasoning reason comment",
    "magic": "magic magicnumber",
}
FIELDS = tuple(_HEADINGS)
COSTS = ("fee", "commission", "funding", "swap")
# The names that the API and the reports use.
_OTHER_NAMES = {
    **dict.fromkeys(["open_time", "entry_time", "opened_at", "timestamp"], "time"),
    **dict.fromkeys(["exit_time", "closed_at"], "close_time"),
    **dict.fromkeys(["entry_price", "open_price"], "price"),
    **dict.fromkeys(["size", "lot_size", "qty"], "quantity"),
    **dict.fromkeys(["trade_id", "fill_id"], "id"),
    **{"exit_price": "close_price", "direction": "side", "fees": "fee", "net_pnl": "net", "notes": "reasoning"},
}


def parse_map(pairs: list[str]) -> dict[str, str]:
    """From texts such as "time=When,price=Px". A field with no heading is left out, and `ignore` may be repeated."""
    columns: dict[str, str] = {}
    for pair in (one for text in pairs for one in re.split(r"[,\n](?=\s*\w+\s*=)", text) if one.strip()):
        name, equals, heading = (part.strip() for part in pair.partition("="))
        name = _OTHER_NAMES.get(name.lower(), name.lower())
        if not equals or name not in (*FIELDS, "ignore"):
            raise ValueError(
                f"must be FIELD=HEADING, not {quoted(pair)}. The fields are {', '.join(FIELDS)} and ignore"
            )
        columns[f"ignore {heading}" if name == "ignore" else name] = heading
    return columns


def _is_enough(found: set[str]) -> bool:
    return (
        "price" in found and bool(found & {"time", "date"}) and bool(found & {"quantity", "close_price", "close_time"})
    )


def find_columns(rows: list[Row], options: Options) -> Table | None:
    mapped = {name: [heading_of(heading)] for name, heading in options.columns.items()}
    taken = {heading for (heading,) in mapped.values()}
    usual: Names = {name: [one for one in words.split() if one not in taken] for name, words in _HEADINGS.items()}
    wanted = {name for name in mapped if options.columns[name]}
    table = find_table(rows, usual | mapped, lambda found: found >= wanted and _is_enough(found), options)
    if table is None and mapped:
        raise Invalid(
            "no row has the headings that --map names, along with a time, a price and a quantity", field="map"
        )
    if table is None:
        return None
    _check_unread(table, usual | mapped)
    for day, time in (("date", "time"), ("close_date", "close_time")):
        _join(table, day, time)
    return table


def _check_unread(table: Table, names: Names) -> None:
    header, unread = table.section.header, [at for at in table.section.headings if at not in table.columns.values()]
    for at in unread:
        heading = table.section.headings[at]
        if rival := next((name for name in table.columns if heading in names[name] and name != "reasoning"), None):
            both = f"{quoted(header[table.columns[rival]])} and {quoted(header[at])}"
            raise Invalid(f"{both} could each be the {rival}; say which with --map {rival}=HEADING", field="map")
        if re.search("comm[is]|swap|fee|tax", heading):
            raise Invalid(
                f"the column {quoted(header[at])} looks like a cost; give --map fee=HEADING or ignore=HEADING"
            )
    if unread:
        table.warnings.append(f"these columns were not read: {', '.join(quoted(header[at]) for at in unread)}")


def _join(table: Table, day: str, time: str) -> None:
    """A date and a time in two columns become one."""
    if day not in table.columns:
        return
    at, rows = table.columns.pop(day), table.section.rows
    clock, table.columns[time] = table.columns.get(time), at
    for number, row in enumerate(rows if clock is not None else []):
        date = f"{row[at]:%Y-%m-%d}" if isinstance(row[at], datetime) else row[at]
        joined = f"{date} {row[clock]}".strip() if re.match(r"\d\d?:|$", str(row[clock])) else row[clock]
        rows[number] = replace(row, cells=[joined if place == at else cell for place, cell in enumerate(row.cells)])
