"""Closed trades as independent observations, and what was known of each at its entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from memory import sessions
from memory.performance.figures import COLUMNS, coded
from memory.performance.frames import Floats, Frame, Mask, local_times
from memory.selection.entry_time import WEEKDAYS
from memory.words import Direction

UNKNOWN = -1
BANDS = ("low", "medium", "high")
OBSERVED = (
    *(*COLUMNS, "at", "opened_at", "timed", "won", "lost", "net_pnl", "currency", "confidence", "sealed", "relabelled"),
    *("strategy", "strategy_key", "session", "product", "direction", "regime", "volatility", "derived"),
)

Codes = NDArray[np.integer]
Segment = dict[str, str]


@dataclass(frozen=True)
class Dimension:
    name: str
    codes: Codes  # for each observation, a key of `segments` or UNKNOWN
    segments: dict[int, Segment]


def first_of_overlaps(trades: Frame, ids: NDArray[Any]) -> Mask:
    """Trades in one symbol and direction that were all open at once are a group, for which the first entered stands.

    A group ends when any of it closes, so one long position does not swallow all that was traded around it.
    """
    return _overlaps(trades, ids)[0]


def overlap_groups(trades: Frame, ids: NDArray[Any]) -> Codes:
    """Number those groups from 0, and return each trade's."""
    first, order = _overlaps(trades, ids)
    groups = np.empty(len(trades), int)
    groups[order] = first[order].cumsum() - 1
    return groups


def _overlaps(trades: Frame, ids: NDArray[Any]) -> tuple[Mask, Codes]:
    """Return which trades begin a group, and an order in which each group's trades are together."""
    first, opened, closed = np.zeros(len(trades), bool), _times(trades, "opened_at"), _times(trades, "at")
    products, directions = coded(trades["product"]), coded(trades["direction"])
    is_long = np.array([label != Direction.SHORT for label in directions.labels], bool).take(directions.codes)
    books = products.codes.astype(np.min_scalar_type(2 * len(products.labels))) * 2 + is_long  # narrow, to sort fast
    order = _by_book_and_entry(books, opened, lambda some: ids[trades.index.to_numpy()[some]])
    for book in np.split(order, np.flatnonzero(np.diff(books[order])) + 1):
        entered, ends = opened[book], np.minimum.accumulate(closed[book][::-1])[::-1]
        following, starts, at = entered.searchsorted(np.maximum(ends, entered + 1)).data, [], 0
        while at < len(following):
            starts.append(at)
            at = following[at]
        first[book[starts]] = True
    return first, order


def _by_book_and_entry(books: Codes, opened: NDArray[np.int64], ids_of: Callable[[Codes], NDArray[Any]]) -> Codes:
    """Among equal entries the id decides, since the order of closing would pick by the result."""
    by_entry = opened.argsort(kind="stable")
    order = by_entry[books[by_entry].argsort(kind="stable")]
    same = np.diff(opened[order]) == 0
    if not same.any():
        return order
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
    by_id = order[tied][ids_of(order[tied]).argsort()]
    order[tied] = by_id[np.lexsort((opened[by_id], books[by_id]))]
    return order


def bands(confidence: Floats) -> Codes:
    """Positions in BANDS: under 0.5, up to 0.7, and above."""
    return np.where(np.isnan(confidence), UNKNOWN, (confidence >= 0.5).astype(int) + (confidence > 0.7))


def previous(trades: Frame) -> Codes:
    """For each trade, the position of the last one that had closed by its entry, or UNKNOWN."""
    last = (
        np.minimum(_times(trades, "at").searchsorted(_times(trades, "opened_at"), "right"), np.arange(len(trades))) - 1
    )
    return np.where(trades["timed"], last, UNKNOWN)


@dataclass(frozen=True)
class Observations:
    trades: Frame  # oldest close first, with `at`, `won`, `derived` and the columns that figures need
    overlapping: int  # how many more trades they stand for
    in_r: bool
    results: Floats  # R, or if most trades have none, P&L over its median size in the same currency
    dimensions: list[Dimension]
    relabelled: Dimension  # strategies that were given afterwards, by someone who knew how the trades had ended

    @classmethod
    def of(cls, history: Frame, ids: NDArray[Any], zone: tzinfo) -> Self:
        """`history` is every trade with a result, oldest close first, with OBSERVED. Its index is into `ids`."""
        counted = first_of_overlaps(history, ids)
        last = previous(history)[counted]
        after_loss = np.where(last == UNKNOWN, UNKNOWN, history["lost"].to_numpy()[last])
        trades = history[counted]
        in_r = bool(trades["r"].count() * 2 >= len(trades))
        return cls(
            trades.filter(["at", "won", "derived", *COLUMNS]),  # simulated trades have no `derived`
            len(history) - len(trades),
            in_r,
            trades["r"].to_numpy() if in_r else _relative_pnl(trades),
            _dimensions(trades, after_loss, zone) if len(trades) else [],
            _labelled(trades, "strategy", trades["relabelled"].to_numpy()),
        )


def _relative_pnl(trades: Frame) -> Floats:
    sizes = trades["net_pnl"].abs().replace(0, np.nan)
    usual = sizes.groupby(trades["currency"], observed=True).transform("median")
    return (trades["net_pnl"] / usual.fillna(1)).to_numpy()


def _dimensions(trades: Frame, after_loss: Codes, zone: tzinfo) -> list[Dimension]:
    strategy = _labelled(trades, "strategy", ~trades["relabelled"].to_numpy())
    session, *others = (_labelled(trades, name) for name in ("session", "symbol", "direction", "regime", "volatility"))
    weekdays = np.where(trades["timed"], local_times(trades["opened_at"], zone).dt.day_of_week, UNKNOWN)
    sealed = np.where(trades["sealed"], bands(trades["confidence"].to_numpy()), UNKNOWN)
    return [
        *(strategy, session, *others),
        _dimension("weekday", weekdays, WEEKDAYS),
        _dimension("confidence", sealed, BANDS),
        _dimension("after_loss", after_loss, ("no", "yes")),
        _crossed(strategy, session),
    ]


def _labelled(trades: Frame, name: str, among: Mask | bool = True) -> Dimension:
    column = {"strategy": "strategy_key", "symbol": "product"}.get(name, name)
    codes, labels = coded(trades[column])
    is_known = np.array([label != "" for label in labels], bool).take(codes)
    if name == "strategy":
        names = {spelt.casefold(): spelt for spelt in reversed(trades["strategy"].unique().tolist())}
        labels = [names.get(key, key) for key in labels]
    return _dimension(name, np.where(is_known & among, codes, UNKNOWN), labels)


def _times(trades: Frame, column: str) -> NDArray[np.int64]:
    return trades[column].to_numpy().view(np.int64)


def _dimension(name: str, codes: Codes, values: Sequence[str]) -> Dimension:
    found = np.flatnonzero(np.bincount(codes[codes != UNKNOWN])).tolist()
    narrow = codes.astype(np.min_scalar_type(-len(values) - 1))
    return Dimension(name, narrow, {code: {name: values[code]} for code in found})


def _crossed(strategy: Dimension, session: Dimension) -> Dimension:
    """With one strategy or one session, it would only repeat the other."""
    width = int(session.codes.max()) + 1
    is_known = (strategy.codes >= 0) & (session.codes >= 0) & (min(len(strategy.segments), len(session.segments)) > 1)
    codes = np.where(is_known, strategy.codes.astype(np.int64) * width + session.codes, UNKNOWN)
    found = np.unique(codes[is_known]).tolist()
    return Dimension(
        "strategy_session",
        codes,
        {code: strategy.segments[code // width] | session.segments[code % width] for code in found},
    )


def segment_name(segment: Segment) -> str:
    """Such as "Breakout trades in the London session"."""
    before, after = [], []
    for dimension, value in segment.items():
        phrases = {
            "session": f"in the {sessions.label(value)} session",
            "regime": f"in a {value.replace('_', ' ')} regime",
            "volatility": f"in {value} volatility",
            "weekday": f"entered on a {value.capitalize()}",
            "confidence": f"with {value} sealed confidence",
            "after_loss": "after a loss",
        }
        if dimension in phrases:
            after.append(phrases[dimension])
        else:
            before.append(value.capitalize() if dimension == "direction" else value)
    return " ".join([*before, "trades" if before else "Trades", *after])
