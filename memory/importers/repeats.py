"""Rows that are already recorded under another id, or with other words."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from memory.executions.requests import NewFill
from memory.facts.rows import chunks
from memory.importers.report import ReadFile
from memory.importers.twins import A_MINUTE, Seen, by_source, twins_of
from memory.importers.venues import ccxt_trades
from memory.journal.facts import Details
from memory.models import Account, CashMovement, Fill, Import, Trade
from memory.recording.statement_lines import CashLine, FillLine, Tally, TradeLine
from memory.recording.statements import Clerk
from memory.words import CashKind, Market

_WORDS = ("strategy", "session", "stop", "target", "reasoning")
_MOST_NAMED = 5
_FILL_COLUMNS = (
    *("symbol", "market", "currency", "mode", "source_account", "venue"),
    *("quantity", "side", "price", "fee", "multiplier"),
)
_ROUNDED_FEE = Decimal("0.01")  # as a share of it
_A_SECOND = timedelta(seconds=1)
_ANY_ZONE = timedelta(days=1)  # a fill that was read in the wrong zone is a conflict, also in another spelling


def _around(listed: list[Seen], margin: timedelta = A_MINUTE) -> tuple[datetime, datetime]:
    return min(one.at for one in listed) - margin, max(one.at for one in listed) + margin


def _seen(key: str, at: datetime, source: str, fill: Any, through_ccxt: set[str]) -> Seen:
    """`fill` has the attributes in `_FILL_COLUMNS`."""
    return Seen(
        id=key,
        at=at,
        source=source,
        symbol=fill.symbol,
        market=fill.market,
        currency=fill.currency,
        scope=(fill.mode, fill.source_account or ""),
        amount=fill.quantity,
        side=fill.side,
        price=fill.price,
        fee=fill.fee,
        multiplier=fill.multiplier,
        venue=fill.venue or "",
        is_ccxt=source in through_ccxt and "/" in fill.symbol,
    )


def fills_as_recorded(
    clerk: Clerk, files: Sequence[ReadFile], lines: list[FillLine], warnings: list[str]
) -> list[FillLine]:
    """A fill that is recorded under another id or spelling takes those, so that it counts as a duplicate."""
    if not lines:
        return lines
    through_ccxt = {file.source.name for file in files if file.source.format == ccxt_trades.FORMAT}
    listed = [_seen(line.fill.fill_id, line.fill.time, line.file, line.fill, through_ccxt) for line in lines]
    stored = clerk.rows.stored(Fill).filter(
        voided=False, at__range=_around(listed, _ANY_ZONE), mode__in={one.fill.mode for one in lines}
    )
    rows = stored.order_by("at", "index").values_list("key", "at", "import_id", *_FILL_COLUMNS, named=True)
    formats = clerk.formats_of(row.import_id for row in rows)
    through_ccxt |= {import_id for import_id, names in formats.items() if ccxt_trades.FORMAT in names}
    known = [_seen(row.key, row.at, row.import_id, row, through_ccxt) for row in rows]
    twins = twins_of(known, listed)
    if renamed := sum(twin.given_id != row.id for row, twin in twins.items()):
        warnings.append(
            f"{renamed:,} fills were taken for ones already recorded under another id: they have the same instrument, "
            "side, size and price, and the same time as far as both files give it."
        )
    warnings += _unmatched(known, listed, twins)
    line_of = dict(zip(listed, lines, strict=True))
    for row, twin in twins.items():
        line, fill = line_of[row], _as_its_twin(line_of[row].fill, row, twin)
        if twin in line_of and (fill.fill_id, fill.symbol) != (row.id, row.symbol):
            # Both are new. Whichever is recorded first must be the one whose id and spelling they share.
            figures = {name: getattr(fill, name) for name in ("time", "quantity", "price", "fee")}
            first = line_of[twin]
            line, fill = replace(first, file=line.file, row=line.row), first.fill.model_copy(update=figures)
        line_of[row] = replace(line, fill=fill)
    return list(line_of.values())


def _as_its_twin(fill: NewFill, row: Seen, twin: Seen) -> NewFill:
    """What two routes only round differently is taken from the twin. Any other difference stays, as a conflict."""
    is_namesake, is_other_route = twin.given_id == row.id, row.is_ccxt != twin.is_ccxt
    same: dict[str, object] = {"fill_id": twin.id, "symbol": twin.symbol, "side": twin.side}
    if is_namesake and not is_other_route and row.symbol == twin.symbol:
        return fill if row.side == twin.side else fill.model_copy(update=same)
    if not is_namesake or abs(row.at - twin.at) < _A_SECOND:
        same["time"] = twin.at
    if row.figures == twin.figures and row.has_size_of(twin):
        same |= {"quantity": twin.amount, "price": twin.price}
    if is_other_route and row.fee and twin.fee and abs(row.fee - twin.fee) <= abs(twin.fee) * _ROUNDED_FEE:
        same["fee"] = twin.fee
    return fill.model_copy(update=same)


def _unmatched(known: list[Seen], listed: list[Seen], twins: dict[Seen, Seen]) -> Iterator[str]:
    """An export may join fills or rename a coin, and then nothing shows which it repeats."""
    sources = by_source(known)
    for file, rows in by_source(listed).items():
        new = [one for one in rows if one.venue and one not in twins]
        markets = {one.market for one in new}
        for source, others in sources.items() if new else ():
            times = [one.at for one in others if one.market in markets and _is_other_format(one, new[0])]
            first, last = (min(times).replace(microsecond=0), max(times)) if times else (None, None)
            if first and last and (count := sum(first <= one.at.replace(microsecond=0) <= last for one in new)):
                yield (
                    f"{file}: {count:,} new fills fall within the period of {source or 'fills that an agent sent'}, "
                    "which came from the same venue in another format. If they are the same executions, they now "
                    "count twice: void this import, and keep to one format."
                )
        sources[file] = rows


def _is_other_format(one: Seen, other: Seen) -> bool:
    return one.company == other.company and (one.is_made, one.is_ccxt) != (other.is_made, other.is_ccxt)


def funding_as_recorded(clerk: Clerk, lines: list[CashLine]) -> list[CashLine]:
    """The same for payments of funding."""
    paid = {
        at: Seen(
            one.movement_id,
            one.at,
            line.file,
            one.symbol,
            Market.PERP,
            one.currency,
            (line.mode, one.currency),
            one.amount,
        )
        for at, line in enumerate(lines)
        if (one := line.transfer).kind == CashKind.FUNDING
    }
    if not (listed := list(paid.values())):
        return lines
    stored = clerk.rows.stored(CashMovement).filter(voided=False, kind=CashKind.FUNDING, at__range=_around(listed))
    columns = ("key", "at", "import_id", "mode", "symbol", "currency", "amount")
    known = [
        Seen(key, at, source, symbol, Market.PERP, currency, (mode, currency), amount)
        for key, at, source, mode, symbol, currency, amount in stored.values_list(*columns)
    ]
    twins, lines = twins_of(known, listed), list(lines)
    for at, row in paid.items():
        if (twin := twins.get(row)) and twin.id != row.id:
            same = {"movement_id": twin.id, "at": twin.at}
            lines[at] = replace(lines[at], transfer=lines[at].transfer.model_copy(update=same))
    return lines


def ignored_edits(clerk: Clerk) -> Iterator[str]:
    """Warns of duplicates whose words differ from those that were recorded."""
    edited = []
    lines = (line for line in clerk.tally.duplicates if isinstance(line, TradeLine) and line.ticket.details)
    for some in chunks(lines):
        clerk.rows.preload(Trade, [line.key for line in some])
        recorded = clerk.tickets([clerk.rows.require(Trade, line.key) for line in some])
        for line in (line for line in some if line.key in recorded):
            old, new = _words(recorded[line.key].details), _words(line.ticket.details)
            if names := sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
                shown = ", ".join(name[:40] for name in names[:_MOST_NAMED] if name.isprintable())
                edited.append(f"{line.key} ({shown})")
    if edited:
        more = f" and {len(edited) - _MOST_NAMED:,} more" * (len(edited) > _MOST_NAMED)
        yield (
            f"Edits to {', '.join(edited[:_MOST_NAMED])}{more} were ignored, and what was recorded stands. Annotate "
            "the trade in Memory settings, or void the import that recorded it and import again."
        )


def _words(details: Details | None) -> dict[str, object]:
    if details and details.source:
        return dict(json.loads(details.source))
    return {name: getattr(details, name, None) for name in _WORDS}


def read_twice(account: Account, files: Iterable[ReadFile], tally: Tally) -> Iterator[str]:
    """A made id depends on a row's words, so the same bytes in another encoding or format can pass for new rows."""
    with_new_rows = {line.file for line in tally.recorded}
    imports = Import.objects.current().filter(account=account, voided=False).exclude(key=tally.import_id)
    for file in (one for one in files if one.source.name in with_new_rows):
        for earlier in imports.filter(files__icontains=file.source.sha256):
            formats = {known["format"] for known in earlier.files if known["sha256"] == file.source.sha256}
            if formats and (file.statement.has_uncertain_text or file.source.format not in formats):
                way = "encoding" if file.source.format in formats else "way"
                yield (
                    f"{file.source.name}: {earlier.key} holds the same file, yet some rows were taken as new. "
                    f"If it was read in another {way}, they count twice until you void one of the two imports."
                )
