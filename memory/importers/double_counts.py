"""Trades that two kinds of export both list, such as a platform's fills and its closed trades.

Nothing joins them, since each export cuts the executions up in its own way. So the report says that they count twice.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from memory.importers.cautions import few
from memory.importers.report import ReadFile
from memory.instruments.resolver import instrument_of
from memory.journal.facts import Ticket
from memory.models import Fill, Trade
from memory.recording.statement_lines import FillLine, Line, TradeLine
from memory.recording.statements import Clerk
from memory.words import Direction, Mode, Side, Status

_QUARTER_HOUR = timedelta(minutes=15)  # any two time zones are a multiple of it apart
_FURTHEST_ZONES = timedelta(hours=26)
_MODES = (Mode.LIVE, Mode.PAPER)  # two backtests may well share their executions
_OF_A_FILL = ("import_id", "symbol", "mode", "side", "at", "price", "venue")
_OF_A_TRADE = ("import_id", "symbol", "mode", "direction", "opened_at", "entry_price", "closed_at", "exit_price")


class _Execution(NamedTuple):
    kind: Literal["fill", "entry", "exit"]
    source: str  # its import or its file
    symbol: str
    mode: str
    side: str
    at: datetime
    price: Decimal | None
    venue: str = ""

    @property
    def key(self) -> tuple[object, ...]:
        """What two records of it share, even if one was read in the wrong zone or has no seconds."""
        return instrument_of(self.symbol).id, self.mode, self.side, self.at.minute % 15


def counted_twice(clerk: Clerk, files: Sequence[ReadFile]) -> Iterator[str]:
    """Warn where what was just recorded happened at the same moments as the rows of another file."""
    # A second broker account has a warning of its own.
    new: dict[str, list[_Execution]] = {file.source.name: [] for file in files if not file.source.is_apart}
    for line in (line for line in clerk.tally.recorded if line.file in new):
        new[line.file] += [one for one in _executions_of(line) if one.mode in _MODES]
    if not (times := [one.at for listed in new.values() for one in listed]):
        return
    known = defaultdict(list)
    for one in _stored(clerk, min(times) - _FURTHEST_ZONES, max(times) + _FURTHEST_ZONES):
        known[one.source].append(one)
    formats = clerk.formats_of(known) | {file.source.name: {file.source.format} for file in files}
    for file, listed in new.items():
        for source, others in known.items():
            if symbols := _shared(listed, others, formats[file] | formats.get(source, {""})):
                yield (
                    f"{file}: it lists trades in {few(symbols)} that {source or 'an agent'} has already given in "
                    "another form, so they now count twice. Unless they are another account's, void this import, and "
                    "keep to one kind of export for each period."
                )
        known[file] = listed


def _executions_of(line: Line) -> list[_Execution]:
    if isinstance(line, FillLine):
        fill = line.fill
        return [
            _Execution(
                "fill", line.file, fill.symbol, fill.mode or "", fill.side, fill.time, fill.price, fill.venue or ""
            )
        ]
    return _ends(line.ticket, line.file, line.mode) if isinstance(line, TradeLine) else []


def _ends(trade: Ticket | Trade, source: str, mode: str) -> list[_Execution]:
    if trade.closed_at is None:
        return []
    opening, closing = (Side.BUY, Side.SELL) if trade.direction == Direction.LONG else (Side.SELL, Side.BUY)
    return [
        _Execution("entry", source, trade.symbol, mode, opening, trade.opened_at, trade.entry_price),
        _Execution("exit", source, trade.symbol, mode, closing, trade.closed_at, trade.exit_price),
    ]


def _stored(clerk: Clerk, start: datetime, end: datetime) -> Iterator[_Execution]:
    own = clerk.tally.import_id
    # A fill that cites a decision belongs to that decision's trade, and a listed trade is linked to it.
    fills = clerk.rows.stored(Fill).filter(voided=False, at__range=(start, end), cites="").exclude(import_id=own)
    yield from (_Execution("fill", *figures) for figures in fills.values_list(*_OF_A_FILL))
    trades = clerk.rows.stored(Trade).filter(status=Status.CLOSED, book="", at__gte=start, opened_at__lte=end)
    for trade in trades.exclude(import_id__in=("", own)).only(*_OF_A_TRADE):
        yield from _ends(trade, trade.import_id, trade.mode)


def _shared(listed: list[_Execution], known: list[_Execution], formats: set[str]) -> list[str]:
    """Return the symbols that both have. One match across time zones may be chance, so that takes two."""
    if all(name.startswith("mt") for name in formats):
        return []  # MetaTrader's reports are joined by their tickets
    by_day = defaultdict(list)
    for one in known:
        by_day[one.key, one.at.toordinal()].append(one)
    matches: Counter[tuple[str, int]] = Counter()
    for one in listed:
        key, day = one.key, one.at.toordinal()
        near = (other for days in range(-2, 3) for other in by_day.get((key, day + days), ()))
        gaps = {_gap(one, other) for other in near if _may_repeat(one, other, is_same_format=len(formats) == 1)}
        matches.update((one.symbol, gap) for gap in gaps if gap is not None)
    return [symbol for (symbol, gap), count in sorted(matches.items()) if gap == 0 or count > 1]


def _may_repeat(one: _Execution, other: _Execution, *, is_same_format: bool) -> bool:
    if one.kind == other.kind == "fill":
        # Those of one format, or of one venue, are matched in `repeats`.
        return not (is_same_format or (one.venue and one.venue == other.venue))
    if "fill" in (one.kind, other.kind):
        return True
    # Several trades may share an entry. One format repeats a trade only when it is saved with other columns.
    is_telling = not is_same_format or bool(one.at.second)
    return one.kind == other.kind == "exit" and one.price == other.price and is_telling


def _gap(one: _Execution, other: _Execution) -> int | None:
    """Return how many quarter hours apart their clocks are, if they can be one execution."""
    apart = one.at.replace(second=0, microsecond=0) - other.at.replace(second=0, microsecond=0)
    is_same_price = one.price == other.price
    if not (one.at.second and other.at.second):
        return 0 if is_same_price and not apart else None
    # The price of an order that was filled in parts is their average, so it may match none of them.
    if one.at.second == other.at.second and (not apart or (is_same_price and abs(apart) <= _FURTHEST_ZONES)):
        return apart // _QUARTER_HOUR
    return None
