"""After a trade: a grade for how it was decided, tags and lessons. Pure. P&L never moves the grade."""

from dataclasses import dataclass

from memory.journal.derived_context import said
from memory.journal.trade import SEALING_TIME
from memory.learning.procedural import STOP_TOLERANCE
from memory.models import Trade
from memory.risk import wording
from memory.risk.adaptive import SIZE_LIMITS
from memory.words import Direction, Domain, Result, Status

GRADES = {"A": 90, "B": 75, "C": 60, "D": 40, "F": 0}
SOUND = ("A", "B")


@dataclass(frozen=True)
class Criterion:
    name: str
    worth: int
    tag: str  # of a trade that misses it
    fault: str  # empty if it is met
    praise: str

    @property
    def points(self) -> int:
        return 0 if self.fault else self.worth

    @property
    def finding(self) -> str:
        return self.fault or self.praise


@dataclass(frozen=True)
class AfterTrade:
    trade: Trade

    @property
    def is_due(self) -> bool:
        return self.trade.status == Status.CLOSED and self.trade.domain == Domain.LEARNING

    @property
    def no_grade_reason(self) -> str:
        trade = self.trade
        if not self.is_due:
            return "it is kept out of memory" if trade.status == Status.CLOSED else "it has not closed"
        if trade.decided_at is None:
            return "no decision was recorded, only its execution"
        if trade.contradiction:
            return "its reported P&L contradicts its own prices"
        return "it was told after its close, so its process is not on record" if self._was_told_late else ""

    @property
    def rubric(self) -> list[Criterion]:
        return [] if self.no_grade_reason else self._criteria

    @property
    def _was_told_late(self) -> bool:
        """Whether the result was known when the decision reached the server."""
        trade = self.trade
        if trade.own_run:
            return trade.remembered
        if trade.remembered or trade.came_with_result:
            return True
        if trade.reasoned_at is None or trade.closed_at is None:
            return False
        # An outcome that gives no time closes the trade as it arrives, which is just after a decision sent with it.
        return trade.reasoned_at > (trade.closed_at if trade.sealed else trade.closed_at - SEALING_TIME)

    @property
    def _criteria(self) -> list[Criterion]:
        """A decision that was sent late loses its grade, and keeps its faults."""
        trade = self.trade
        if not self.is_due or trade.decided_at is None or trade.contradiction or trade.remembered:
            return []
        has_stop = trade.stop is not None and "stop" not in trade.annotated
        stop_fault = "" if has_stop else "The decision named no stop."
        return [
            Criterion("Rules kept", 35, "broke-a-rule", self._rules_fault, "The entry broke no limit."),
            Criterion("Stop set", 25, "no-stop", stop_fault, "The decision named its stop."),
            Criterion("Size", 20, "size-not-kept", self._size_fault, "The size was known, and within the limits."),
            self._reasoning,
        ]

    @property
    def _reasoning(self) -> Criterion:
        if self.trade.own_run:
            return Criterion("Backtest reasoning", 20, "", "", "The reasoning is dated by the run's own clock.")
        late = "" if self.trade.sealed else "The reasoning reached the server after the entry, so it is hindsight."
        return Criterion("Sealed reasoning", 20, "hindsight", late, "The reasoning was on record by the entry.")

    @property
    def points(self) -> int | None:
        return None if self.no_grade_reason else sum(one.points for one in self.rubric)

    @property
    def grade(self) -> str | None:
        points = self.points
        return None if points is None else next(grade for grade, least in GRADES.items() if points >= least)

    @property
    def assessment(self) -> str:
        """The process against the result, such as sound_process_loss."""
        process = "unknown" if self.grade is None else "sound" if self._is_sound else "flawed"
        return f"{process}_process_{self.trade.result or 'unknown'}"

    @property
    def tags(self) -> list[str]:
        if not self.is_due:
            return []
        trade = self.trade
        regime, volatility = said(trade, "regime"), said(trade, "volatility")
        setup = [trade.strategy, trade.session, regime, volatility and f"{volatility}-volatility"]
        return [tag for tag in (*setup, trade.result, *self.faults) if tag]

    @property
    def faults(self) -> list[str]:
        return [one.tag for one in self._criteria if one.fault] + ["stop-overrun"] * self._overran_stop

    @property
    def lessons(self) -> list[str]:
        """About process only. One trade says nothing of an edge."""
        if not self.is_due:
            return []
        lessons = [one.fault for one in self._criteria if one.fault]
        lessons += ["It was closed well past its stop, so it lost more than was planned."] * self._overran_stop
        if self.grade and self.trade.result == Result.WIN and not self._is_sound:
            lessons.append("It won in spite of that, which is no reason to repeat it.")
        if self.grade and not lessons:
            lessons.append("The process was kept.")
        return lessons

    @property
    def _is_sound(self) -> bool:
        return self.grade in SOUND

    @property
    def _rules_fault(self) -> str:
        rules = self.trade.broken_rules
        faults = ["The entry was made in spite of a halt."] if wording.HALTED in rules else []
        if limits := ", ".join(wording.NAMES[rule].lower() for rule in rules if rule != wording.HALTED):
            faults.append(f"The entry broke a limit: {limits}.")
        return " ".join(faults)

    @property
    def _size_fault(self) -> str:
        trade = self.trade
        if set(SIZE_LIMITS) & set(trade.broken_rules):
            return "The size was over a limit."
        if trade.mismatch:
            return f"The fills differ from the decision: {trade.mismatch}."
        return "" if trade.quantity else "No size was recorded."

    @property
    def _overran_stop(self) -> bool:
        trade = self.trade
        if trade.stop is None or trade.entry_price is None or trade.exit_price is None:
            return False
        side = -1 if trade.direction == Direction.SHORT else 1
        risk, past = side * (trade.entry_price - trade.stop), side * (trade.stop - trade.exit_price)
        return risk > 0 and float(past / risk) > STOP_TOLERANCE + 1e-9
