"""What each filter and limit saved or cost, by scoring the signals that it stopped. All of it is hypothetical."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import QuerySet

from memory.evaluation.overlaps import side_of
from memory.evaluation.runs import signal_basis
from memory.evaluation.scope import not_traded
from memory.evaluation.states import in_unit
from memory.facts.rows import Rows
from memory.models import Account, DecisionEvent, Run, Signal, Trade
from memory.performance.estimates import FEWEST_USES, Estimate, estimate
from memory.risk.wording import rule_name


@dataclass
class RuleScore:
    kind: str  # filter, limit or skip
    name: str
    signals: list[tuple[Signal, Run | None]] = field(default_factory=list)  # newest first

    @property
    def label(self) -> str:
        return rule_name(self.name) if self.kind == "limit" else self.name or "Skipped by the agent"

    @property
    def not_scorable(self) -> int:
        return sum(not _is_scorable(signal) for signal, _ in self.signals)

    @property
    def waiting(self) -> int:
        return sum(run is None for _, run in self.signals) - self.not_scorable

    @property
    def measures(self) -> list["Measure"]:
        """Signals in one symbol and direction whose horizons overlap saw one move, so only the first counts."""
        results, free_from = defaultdict(list), dict[tuple[str, str], datetime]()
        for signal, run in reversed(self.signals):
            side = side_of(signal.symbol, signal.direction)
            if run and signal.at >= free_from.get(side, signal.at):
                results[run.unit, run.horizon_hours].append((run.value, run.won))
                free_from[side] = signal.at + timedelta(hours=float(run.horizon_hours))
        return [Measure(*measure, estimate(values)) for measure, values in sorted(results.items())]


@dataclass(frozen=True)
class Measure:
    unit: str
    horizon_hours: Decimal
    estimate: Estimate

    @property
    def verdict(self) -> str:
        """A rule saved if what it stopped would have lost."""
        low, high = self.estimate.mean_interval or (0, 0)
        if self.estimate.n < FEWEST_USES or low <= 0 <= high:
            return "unclear"
        return "saved" if high < 0 else "cost"


@dataclass(frozen=True)
class Stopped:
    """One signal, as its own page shows it."""

    signal: Signal
    run: Run | None

    @property
    def rules(self) -> list[RuleScore]:
        return [RuleScore(kind, name) for kind, name in self.signal.rules]

    @property
    def is_scorable(self) -> bool:
        return _is_scorable(self.signal)

    @property
    def effect(self) -> str:
        """Such as: Saved 2.00%."""
        if self.run is None:
            return ""
        if not round(self.run.value, 2):
            return "Neither saved nor cost"
        amount = in_unit(abs(self.run.value), self.run.unit).removeprefix("+")
        return f"{'Saved' if self.run.value < 0 else 'Cost'} {amount}"


def stopped_signal(about: Trade | DecisionEvent) -> Stopped | None:
    """Return None if nothing stopped it, or it was traded after all."""
    key = f"{'trade' if isinstance(about, Trade) else 'event'}:{about.key}"
    if not Rows.as_of(about.account, None).peek(Signal, key):
        return None
    signal = not_traded(Signal.objects.current().filter(account=about.account, key=key), about.account).first()
    if signal is None:
        return None
    return Stopped(signal, _runs(about.account).filter(basis=signal_basis(signal)).last())


def _is_scorable(signal: Signal) -> bool:
    return bool(signal.symbol and signal.direction and signal.price)


def _runs(account: Account) -> QuerySet[Run]:
    return Run.objects.current().filter(account=account, hypothetical=True, stale=False).order_by("index")


def scorecard(account: Account, mode: str) -> list[RuleScore]:
    """A signal that several rules stopped counts under each."""
    newest = {run.basis: run for run in _runs(account)}
    scores: dict[tuple[str, str], RuleScore] = {}
    signals = not_traded(Signal.objects.current().filter(account=account, mode=mode), account)
    for signal in signals.order_by("-at", "key"):
        run = newest.get(signal_basis(signal))
        for kind, name in signal.rules:
            scores.setdefault((kind, name), RuleScore(kind, name)).signals.append((signal, run))
    return sorted(scores.values(), key=lambda score: (-len(score.signals), score.kind, score.name))
