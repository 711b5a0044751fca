"""What moves an equity curve, in order of time: closed trades, the steps of open positions, and cash."""

from datetime import datetime
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.models import CashMovement
from memory.performance.frames import Floats, Frame, Mask, frame_time, moment_of
from memory.performance.realisations import realisations
from memory.performance.trade_table import closed_trades, unclaimed_trades
from memory.selection.trades import Selection


class AgentsCash(Enum):
    """How much a curve counts of the cash that only a bot or an assistant reported."""

    ALL = auto()
    NONE = auto()
    OPENING = auto()  # its first deposit, if no equity is known without it
    OPENING_AND_OUT = auto()  # and all that it took out


def points_of(selection: Selection, counts: AgentsCash = AgentsCash.ALL, since: datetime | None = None) -> Frame:
    # Steps are cut to `since` here, because those of another selection would be read from the database.
    closed = selection.having(at__gte=since) if since else selection
    points = closes_of(closed, "net_pnl", unclaimed=counts != AgentsCash.ALL)
    realised = realisations(selection)
    nets = realised["net_pnl"].to_numpy()
    is_counted = nets != 0
    if since:
        is_counted &= realised["at"].to_numpy() >= frame_time(since)
    if counts != AgentsCash.ALL:
        is_counted &= ~realised["by_agent"].to_numpy() | ((nets < 0) & (counts == AgentsCash.OPENING_AND_OUT))
    return _with_steps(points, realised, is_counted) if is_counted.any() else points


def _with_steps(closes: Frame, realised: Frame, chosen: Mask) -> Frame:
    """Both are oldest first, so they are merged and not sorted. At one moment a close comes before a step."""
    import pandas as pd

    steps = {name: realised[name].to_numpy()[chosen] for name in ("at", "net_pnl", "trade", "currency")}
    places = closes["at"].to_numpy().searchsorted(steps["at"], "right")
    places += np.arange(len(places))  # each step moves the later ones along
    is_close = np.ones(len(closes) + len(places), bool)
    is_close[places] = False

    def merged(of_closes: Any, of_steps: Any) -> NDArray[Any]:
        column = np.empty(len(is_close), of_closes.dtype)
        column[is_close], column[places] = np.asarray(of_closes), of_steps
        return column

    of_closes: Any = closes["currency"].array
    currencies = pd.Index(list(dict.fromkeys([*of_closes.categories, *steps["currency"]])), dtype=object)
    codes = merged(of_closes.codes.astype(np.int32), currencies.get_indexer(steps["currency"]))
    points = {
        "at": merged(closes["at"], steps["at"]),
        "result": merged(closes["result"], steps["net_pnl"]),
        "trade": merged(closes["trade"], steps["trade"]),
        "closed": is_close,
        "currency": pd.Categorical.from_codes(codes, currencies, validate=False),
    }
    return pd.DataFrame(points, pd.Index(merged(closes.index, realised.index[chosen]), copy=False), copy=False)


def closes_of(selection: Selection, column: str, *, unclaimed: bool = False) -> Frame:
    import pandas as pd

    trades = (unclaimed_trades if unclaimed else closed_trades)(selection, "at", "currency", column)
    results = trades[column].to_numpy()
    points = {"at": trades["at"].array, "result": results, "trade": trades.index.to_numpy()}
    points |= {"closed": np.ones(len(trades), bool), "currency": trades["currency"].array}
    return pd.DataFrame(points, trades.index, copy=False)[~np.isnan(results)]


def counted_cash(
    cash: list[CashMovement], counts: AgentsCash, points: Frame, *, has_balance: bool
) -> list[CashMovement]:
    if counts == AgentsCash.ALL:
        return cash
    first_result = moment_of(points["at"].iloc[0]) if len(points) else None
    paid_in = [one for one in cash if one.amount > 0 and not one.claimed]
    has_equity = has_balance or any(first_result is None or one.at <= first_result for one in paid_in)
    opening = None
    if counts != AgentsCash.NONE and not has_equity:
        # The ledger's order decides, since an agent chooses its own dates.
        opening = min((one.index for one in cash if one.claimed), default=None)
    counts_out = counts == AgentsCash.OPENING_AND_OUT
    return [one for one in cash if not one.by_agent or one.index == opening or (counts_out and one.amount < 0)]


def cash_points(movements: list[CashMovement]) -> "Frame | None":
    """Return them in the shape of points. Most accounts have none, and a frame takes time to make."""
    import pandas as pd

    if not movements:
        return None
    times, amounts = [frame_time(one.at) for one in movements], [float(one.amount) for one in movements]
    return pd.DataFrame({"at": np.array(times), "result": amounts, "currency": [one.currency for one in movements]})


def count_until(points: Frame, end: datetime | None) -> int:
    """Return how many of the points come by the end of a period."""
    if end is None:
        return len(points)
    return int(points["at"].to_numpy().searchsorted(frame_time(end), "right"))


def cash_until(cash: "Frame | None", end: datetime | None) -> float:
    if cash is None:
        return 0
    return float(cash["result"].to_numpy()[: count_until(cash, end)].sum())


def paid_in_by(cash: "Frame | None", moments: NDArray[np.datetime64]) -> Floats:
    """Return the cash moved by each moment. At one time, a deposit comes before a result and a withdrawal after it."""
    if cash is None:
        return np.zeros(len(moments))
    times, amounts = cash["at"].to_numpy(), cash["result"].to_numpy()
    deposits, withdrawals = (np.cumsum([0, *part(amounts, 0)]) for part in (np.maximum, np.minimum))
    return deposits[times.searchsorted(moments, "right")] + withdrawals[times.searchsorted(moments, "left")]
