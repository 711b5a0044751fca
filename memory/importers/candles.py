"""Files of candles: tables with a header, Binance's kline dumps, and JSON from ccxt, Freqtrade or Hyperliquid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from memory.errors import Invalid, Problem
from memory.evaluation.prices.intervals import DAY, infer_lengths, seconds_in
from memory.evaluation.prices.recording import open_time
from memory.evaluation.prices.store import Bar
from memory.importers.reading import times
from memory.importers.reading.rows import Cell, Row
from memory.importers.reading.source import SQLITE, Source, unzipped
from memory.importers.reading.tables import Options, Section, Table
from memory.inputs import strict_json

PRICES = ("open", "high", "low", "close")
_HEADINGS: dict[str, Sequence[str]] = {
    "date": ["date", "day"],
    "open_time": ["time", "timestamp", "datetime", "opentime", "unix", "gmttime", "t"],
    **{name: [name, name[0], f"{name}price"] for name in PRICES},
    "symbol": ["symbol", "ticker", "s"],
    "interval": ["interval", "i"],
}
_ROWS_TRIED = 5
# A journal may note each trade's candle, but only trades have one of these.
_OF_TRADES = {"side", "direction", "action", "buysell", "bs", "pnl", "pl", "profit", "entry", "entryprice"}
# 202603020100 would otherwise pass for milliseconds in 1976.
_COMPACT = re.compile(r"(19\d\d|20\d\d)(\d\d)(\d\d)(?: ?(\d\d)(\d\d)(\d\d)?)?(?:\.0)?", re.ASCII)
_EPOCH = re.compile(r"[0-9]{9,19}(\.0)?")
_NAMED_FILE = re.compile(
    r"(?P<symbol>[A-Za-z0-9][\w.#+-]*?)[-_ ,]+([0-9]{1,3}[smhdw]|[MHDW][0-9]{1,2}|Daily)(?![A-Za-z0-9])"
)


@dataclass
class CandleFile:
    symbol: str | None
    candles: list[tuple[int, Bar]] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_candles(name: str, data: bytes, options: Options, interval: str | None) -> CandleFile:
    """A row that cannot be read is reported and left out. One price does not depend on another, as trades do."""
    source = Source(unzipped(data), options.encoding)
    section = _section(_rows(source))
    result = CandleFile(options.symbol, warnings=source.warnings)
    table = Table(section, section.columns(_HEADINGS), options, result.warnings)
    _join_date_and_time(table)
    read = []
    for row in section.rows:
        try:
            table.check_shape(row)
            read.append((row.number, _start(table, row), [float(table.number(row, price)) for price in PRICES]))
        except Invalid as problem:
            if problem.field == "timezone" or "--date-order" in problem.message:
                raise
            result.skipped.append((row.number, re.sub(r"^row \d+:? ", "", problem.message)))
    if not read:
        first = "".join(f" (row {row}: {reason})" for row, reason in result.skipped[:1])
        raise Invalid(f"it has no candle that can be read{first}")

    named = _NAMED_FILE.match(name)
    result.symbol = result.symbol or _only(table, "symbol") or (named["symbol"] if named else None)
    starts = sorted({start for _, start, _ in read})
    if stated := interval or _only(table, "interval") or (named[2] if named and len(starts) == 1 else None):
        try:
            lengths = dict.fromkeys(starts, seconds_in(stated))
        except ValueError as error:
            raise Invalid(f"its interval {error}") from None
        inferred = infer_lengths(starts) if len(starts) > 1 else []
        if longer := sum(length >= DAY > lengths[starts[0]] for length in inferred):
            result.warnings.append(f"{longer:,} candles are spaced like daily ones, and were stored as {stated}")
    elif len(starts) > 1:
        lengths = dict(zip(starts, infer_lengths(starts), strict=True))
    else:
        raise Invalid("one candle does not show its length; give --interval")
    result.candles = [(number, Bar(lengths[start], start + lengths[start], *prices)) for number, start, prices in read]
    return result


def holds_candles(data: bytes, encoding: str | None) -> bool:
    """A file that cannot be read is left to the readers of trades, which say why."""
    try:
        source = Source(unzipped(data), encoding)
        if source.data.startswith(SQLITE) or source.is_flex or source.text.startswith("{"):
            return False
        section = _section(_rows(source))
    except Problem:
        return False
    if section.header.number:
        return _OF_TRADES.isdisjoint(section.headings.values())
    # With no header in the file, only the prices show it.
    columns = section.columns(_HEADINGS)
    return any(_is_candle([row[columns[price]] for price in PRICES]) for row in section.rows[:_ROWS_TRIED])


def _is_candle(cells: list[Cell]) -> bool:
    try:
        opening, high, low, closing = (float(str(cell).replace(",", ".")) for cell in cells)
    except ValueError:
        return False
    return 0 < low <= min(opening, closing) <= max(opening, closing) <= high


def _rows(source: Source) -> list[Row]:
    if not source.text.startswith("["):
        return source.rows()
    items = strict_json.loads(source.text.encode())
    if items and isinstance(items[0], dict):
        # Hyperliquid's T, the end, would fold into its t, the start.
        keys = [key for key in items[0] if key != "T"]
        items = [keys] + [[item.get(key) for key in keys] if isinstance(item, dict) else [] for item in items]
        return [Row(number, list(map(_cell, item))) for number, item in enumerate(items)]
    lists = (item if isinstance(item, list) else [item] for item in items)
    return [Row(number, list(map(_cell, item))) for number, item in enumerate(lists, 1)]


def _cell(value: Any) -> Cell:
    return float(value) if isinstance(value, Decimal) else "" if value is None else str(value)


def _section(rows: list[Row]) -> Section:
    for at, row in enumerate(rows[:50]):
        found = Section(row).columns(_HEADINGS)
        if found.keys() >= set(PRICES) and {"date", "open_time"} & found.keys():
            return Section(row, [one for one in rows[at + 1 :] if one.cells != row.cells and len(one.filled) > 1])
    first = rows[0] if rows else Row(0, [])
    if len(first.cells) >= 5 and (_is_epoch(first[0]) or times.looks_like_date(first[0])):
        # With no header, the order is the one that every exchange uses. MetaTrader 4 splits the date from the time.
        split = bool(re.fullmatch(r"[0-9]{1,2}:[0-9:]+", str(first[1])))
        headings: list[Cell] = [*(["date"] if split else []), "time", *PRICES]
        return Section(Row(0, headings + ["other"] * (len(first.cells) - len(headings))), rows)
    raise Invalid("it is in no known format: candles need a time and columns named open, high, low and close")


def _is_epoch(cell: Cell) -> bool:
    return bool(_EPOCH.fullmatch(str(cell)))


def _join_date_and_time(table: Table) -> None:
    columns = table.columns
    if "date" not in columns:
        return
    columns.setdefault("open_time", columns["date"])
    for row in table.section.rows:
        date, time = row[columns["date"]], row[columns["open_time"]]
        if re.fullmatch(r"[0-9]{1,2}:[0-9:]+( ?[APap][Mm])?", str(time)):
            row.cells[columns["open_time"]] = f"{f'{date:%Y-%m-%d}' if isinstance(date, datetime) else date} {time}"


def _start(table: Table, row: Row) -> int:
    cell = table.cell(row, "open_time")
    if compact := _COMPACT.fullmatch(str(cell)):
        cell = row.cells[table.columns["open_time"]] = "{}-{}-{} {}:{}:{}".format(*compact.groups("00"))
    if _is_epoch(cell):
        return table.read(row, "open_time", open_time)
    if isinstance(cell, str) and ":" not in cell and times.looks_like_date(cell):
        row.cells[table.columns["open_time"]] = f"{cell} 00:00"
    return int(table.time(row, "open_time").timestamp())


def _only(table: Table, column: str) -> str | None:
    values = {table.text(row, column) for row in table.section.rows} - {""} if column in table.columns else set()
    if len(values) > 1:
        raise Invalid(f"it holds more than one {column}; split it into a file for each")
    return next(iter(values), None)
