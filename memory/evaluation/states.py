"""A trade's market outcome as Activity shows it: a result, or why there is none."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from operator import attrgetter
from typing import Literal

from django.conf import settings
from django.db import Error as DatabaseError

from audit import clock
from memory.amounts import plain
from memory.currencies.wording import money_in
from memory.evaluation.evaluators import Prices, Waiting
from memory.evaluation.profiles import active_profiles, chosen
from memory.evaluation.runs import ScoringTask
from memory.facts.rows import Rows
from memory.models import Account, Run, Trade
from memory.words import Domain, Quality, Status


@dataclass(frozen=True)
class OutcomeState:
    state: Literal["pending", "scored", "not_scored"]
    label: str
    reason: str
    run: Run | None = None


def in_unit(value: float | Decimal, unit: str) -> str:
    if unit != "%":
        return f"{money_in(value, unit)} {unit}".strip()
    return f"{value:+.2f}%" if round(value, 2) else "0.00%"


def result_label(value: float | Decimal, unit: str, horizon_hours: Decimal) -> str:
    return f"{in_unit(value, unit)} in {plain(horizon_hours)}h"


def outcome_states(account: Account, trades: Iterable[Trade], index: int | None = None) -> dict[str, OutcomeState]:
    return Outcomes(account, index).of(trades)


class Outcomes:
    """Saying why a trade is not scored yet reads its candles, so an export leaves out `says_why_pending`."""

    def __init__(self, account: Account, index: int | None, *, says_why_pending: bool = True) -> None:
        self.account, self.index, self.says_why_pending = account, index, says_why_pending
        self.prices, self.profiles = Prices(account), active_profiles(account, index)
        # A streamed export outlives its view of the past, so this is read at once.
        self.doubtful = set(self.prices.doubtful)

    def of(self, trades: Iterable[Trade]) -> dict[str, OutcomeState]:
        """By trade id. The run shown is the promoted one, which statistics count, or else the newest primary one."""
        by_id = {trade.key: trade for trade in trades}
        runs = Rows.as_of(self.account, self.index).select(Run, subject__in=by_id, primary=True)
        runs.sort(key=attrgetter("promoted", "index"))
        shown = {run.subject: run for run in runs if still_holds(run, by_id[run.subject])}
        return {key: self._state(trade, shown.get(key)) for key, trade in by_id.items()}

    def _state(self, trade: Trade, run: Run | None) -> OutcomeState:
        if reason := _never(trade):
            return OutcomeState("not_scored", "Not scored", reason)
        if run:
            caveat = f"Partial: {run.caveat}." if run.quality == Quality.PARTIAL else ""
            if doubtful := sorted(self.doubtful.intersection(run.batches)):
                caveat = f"Doubtful: the candles of batch {doubtful[0]} may be another symbol's. {caveat}".strip()
            return OutcomeState("scored", result_label(run.value, run.unit, run.horizon_hours), caveat, run)
        primaries = (profile for profile, primary in chosen(self.profiles, trade.symbol, trade.market) if primary)
        task = next((ScoringTask(trade, profile, primary=True) for profile in primaries), None)
        off = "" if settings.BACKTEST_ENABLED else " The runner is off on this server."
        try:
            if task is None or not task.applies:
                why = (
                    "Its entry price is unknown." if trade.entry_price is None else "No primary profile applies to it."
                )
                return OutcomeState("not_scored", "Not scored", why)
            if not self.says_why_pending:
                return OutcomeState("pending", "Not scored yet", "")
            task.snapshot(self.prices, clock.now())
            reason = off.strip() or "It is due, and the runner's next pass will score it."
        except Waiting as waiting:
            reason = f"{waiting}{off}"
        except DatabaseError:
            raise
        except Exception as error:  # someone's evaluator must not take the page down
            reason = f"Its evaluator fails: {error}"
        return OutcomeState("pending", "Not scored yet", reason)


def still_holds(run: Run, trade: Trade) -> bool:
    """Say of one of a trade's runs whether `standing_runs` would give it."""
    return not (_never(trade) or run.stale) and run.basis in (trade.entry_basis, trade.result_basis)


def _never(trade: Trade) -> str:
    if trade.status == Status.TRANSFER:
        return "A transfer has no direction."
    if trade.status not in (Status.OPEN, Status.CLOSED):
        return "No execution stands for it."
    if not trade.timed:
        return "Its time of entry was not recorded."
    return f"It is in the {trade.domain} domain." if trade.domain != Domain.LEARNING else ""
