"""How far the price went for and against a trade while it was held."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.evaluation.prices.reading import Prices
from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.models import Account, AccountSettings, PriceBatch, Trade
from memory.risk.stops import stop_fault
from memory.words import Direction

MOST_KEPT = 5000


@dataclass(frozen=True)
class Excursion:
    name: str
    price: float
    percent: float
    r: float | None


@dataclass(frozen=True)
class Path:
    best: Excursion
    worst: Excursion
    exit: Excursion
    interval: str


def path_of(prices: Prices, trade: Trade, until: datetime) -> Path | None:
    found = prices.excursions(trade.symbol, trade.opened_at, until, trade.market) if trade.entry_price else None
    if not trade.entry_price or found is None:
        return None
    entry, sign = float(trade.entry_price), 1 if trade.direction == Direction.LONG else -1
    has_risk = trade.stop is not None and not stop_fault(trade.direction, trade.entry_price, trade.stop)
    risk, exit_price = abs(entry - float(trade.stop or 0)) * has_risk, float(trade.exit_price or entry)
    seen = sorted([found.highest, found.lowest, entry, exit_price], key=lambda price: sign * price)

    def at(name: str, price: float) -> Excursion:
        return Excursion(name, price, sign * (price / entry - 1) * 100, sign * (price - entry) / risk if risk else None)

    return Path(at("Best", seen[-1]), at("Worst", seen[0]), at("Exit", exit_price), found.interval)


class _KeptPaths(LedgerCache[None, dict[int, Path | None]]):
    """Each path takes a query. They go by their trade's row id, and hold until candles or their aliases change."""

    def load(self, account: Account, question: None, index: int) -> dict[int, Path | None]:
        return {}

    def advance(self, paths: Any, account: Account, question: None, since: int, index: int) -> Any:
        rows = Rows.as_of(account, None)
        if len(paths) > MOST_KEPT or rows.begun(since, PriceBatch, AccountSettings):
            return None
        return paths


_kept_paths = _KeptPaths()


def paths_of(prices: Prices, closed: list[Trade]) -> list[tuple[Trade, Path]]:
    """Return the paths of the trades that have candles."""
    paths = _kept_paths.get(prices.account, None, prices.account.last_index)
    for trade in closed:
        if trade.pk not in paths:
            paths[trade.pk] = path_of(prices, trade, trade.at)
    return [(trade, path) for trade in closed if (path := paths[trade.pk])]
