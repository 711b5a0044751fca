"""Storing candles. Each batch is a fact that holds their digest, and can be voided."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from audit.proofs.entry import Entry
from memory.currencies.facts import void_rates
from memory.errors import Conflict, NotFound, quoted
from memory.evaluation.facts import PricesRecorded, PricesVoided
from memory.facts.actor import Actor, Right
from memory.facts.candles import BAR, read_candles
from memory.facts.rows import insert_plain
from memory.facts.writing import Writer, writing
from memory.inputs.fields import CLOCK_SKEW
from memory.instruments.price_keys import price_key
from memory.models import Account, Candle, PriceBatch
from memory.models.base import past


class Bar(NamedTuple):
    seconds: int
    ends: int
    open: float
    high: float
    low: float
    close: float

    @property
    def starts(self) -> int:
        return self.ends - self.seconds

    @property
    def fault(self) -> str | None:
        if min(self[2:]) <= 0:
            return "a price is not above 0"
        if self.high < self.low:
            return "its high is under its low"
        if not self.low <= min(self.open, self.close) <= max(self.open, self.close) <= self.high:
            return "its open or close is outside its low and high"
        return None


@dataclass
class Stored:
    """Rows are those of the caller's numbering."""

    symbol: str
    entry: Entry | None = None
    candles: int = 0
    duplicates: int = 0
    bad: list[tuple[int, str]] = field(default_factory=list)
    conflicts: list[tuple[int, str]] = field(default_factory=list)
    forming: list[int] = field(default_factory=list)


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def candles_of(account: Account) -> QuerySet[Candle]:
    """In a view of the past, those that had been stored by then. Voided ones are gone from it too."""
    candles = Candle.objects.filter(account=account)
    if not past.get():
        return candles
    return candles.filter(batch__in=PriceBatch.objects.current().filter(account=account).values("key"))


def bars(account: Account, **lookups: Any) -> list[Bar]:
    return list(map(Bar._make, read_candles(account, BAR, **lookups)))


def digest_of(candles: Iterable[Bar]) -> str:
    """SHA-256 over a line for each, in order of end and then length."""
    in_order = sorted(candles, key=lambda bar: (bar.ends, bar.seconds))
    lines = (
        f"{seconds!r},{ends!r},{float(opening)!r},{float(high)!r},{float(low)!r},{float(closing)!r}\n"
        for seconds, ends, opening, high, low, closing in in_order
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def store(writer: Writer, symbol: str, source: str, numbered: Sequence[tuple[int, Bar]]) -> Stored:
    """Store those that are sound and new as one batch, and say what became of the rest."""
    result, ends = Stored(price_key(symbol)), [bar.ends for _, bar in numbered] or [0]
    held = bars(writer.account, symbol=result.symbol, ends__gte=min(ends), ends__lte=max(ends))
    earlier, latest = {bar[:2]: bar for bar in held}, (writer.now + CLOCK_SKEW).timestamp()
    new: dict[tuple[float, ...], tuple[int, Bar]] = {}
    disputed = set()
    for row, bar in numbered:
        known = earlier.get(bar[:2]) or new.get(bar[:2], (row, None))[1]
        if fault := bar.fault:
            result.bad.append((row, fault))
        elif bar.ends > latest:
            result.forming.append(row)
        elif known == bar:
            result.duplicates += 1
        elif bar[:2] in earlier:
            result.conflicts.append((row, "it disagrees with the stored candle of that time"))
        elif known:
            result.bad.append((row, f"it disagrees with row {new[bar[:2]][0]}, which has the same time"))
            disputed.add(bar[:2])
        else:
            new[bar[:2]] = (row, bar)
    # Nothing says which of two is right.
    result.bad += [(new.pop(time)[0], "a later row of the same time disagrees with it") for time in sorted(disputed)]
    if fresh := [bar for _, bar in new.values()]:
        fact = PricesRecorded(
            batch_id=f"P-{writer.log.next_index}",
            symbol=result.symbol,
            spelt=symbol,
            source=source,
            count=len(fresh),
            intervals=sorted({bar.seconds for bar in fresh}),
            first_at=moment(min(bar.starts for bar in fresh)),
            last_at=moment(max(bar.ends for bar in fresh)),
            digest=digest_of(fresh),
        )
        result.entry, result.candles = writer.record(fact), len(fresh)
        shared = {"account_id": writer.account.pk, "batch": fact.batch_id, "symbol": fact.symbol}
        insert_plain(Candle, (shared | bar._asdict() for bar in fresh))
    return result


def void_prices(*, account: Account, actor: Actor, batch_id: str, reason: str) -> tuple[PriceBatch, Entry]:
    """Its candles go. Runs that used them stay in the ledger, stop counting, and are due again."""
    with writing(account, actor, Right.VOID) as writer:
        return withdraw(writer, batch_id, reason)


def withdraw(writer: Writer, batch_id: str, reason: str) -> tuple[PriceBatch, Entry]:
    batch = writer.rows.get(PriceBatch, batch_id.upper())
    if batch is None:
        raise NotFound(f"The account {writer.account} has no batch of prices {quoted(batch_id)}.")
    if batch.voided:
        raise Conflict(f"Batch {batch.key} is already void.")
    Candle.objects.filter(account=writer.account, batch=batch.key).delete()
    void_rates(writer, batch.key)
    return batch, writer.record(PricesVoided(batch_id=batch.key, reason=reason))


def candle_fault(account: Account) -> str | None:
    """The first difference between the stored candles and the digests in the ledger."""
    standing = PriceBatch.objects.current().filter(account=account, voided=False)
    for batch in standing.order_by("index"):
        matches = digest_of(bars(account, batch=batch.key, symbol=batch.symbol)) == batch.digest
        # A batch may be voided while this runs.
        if not matches and standing.filter(key=batch.key).exists():
            return f"the {batch.symbol} candles of batch {batch.key} do not match its digest"
    stray = Candle.objects.filter(account=account).exclude(batch__in=standing.values("key")).first()
    return f"a candle of {stray.symbol} belongs to no batch in the ledger" if stray else None
