"""What a report on one period says. It reads only the trades that had closed by that period's end."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from django.db.models import Q

from memory.amounts import ZERO, counted
from memory.learning.edge.results import edges
from memory.learning.grading import AfterTrade
from memory.learning.lessons import REVIEW_THE_EDGE, recommendation_for, verdict_in_words
from memory.learning.patterns.behaviour import Behaviour, behaviours
from memory.learning.patterns.search import ESTABLISHED, NEGATIVE, Pattern, Search, search
from memory.learning.reflection.facts import Content, ReportedAdjustment, ReportedPattern, Summary
from memory.learning.reflection.periods import Period
from memory.learning.scope import Memory
from memory.models import Account, Adjustment, Trade
from memory.performance.totals import by_domain
from memory.performance.trade_table import trade_ids
from memory.words import Status

MOST_TENTATIVE = 10
MOST_EVIDENCE = 100
_PLACES = 10  # enough that rounding a stored ratio again for display cannot move a digit

UNGRADED = "ungraded"
# Stored reports hold these words, and their links are found by them.
TO_MEND = {
    "broke-a-rule": "Review the {} that broke a limit at entry.",
    "no-stop": "Name a stop with each decision: {} had none.",
    "stop-overrun": "Find out why {} closed well past the stop.",
    "hindsight": "Record the reasoning before the entry: for {} it came later.",
    UNGRADED: "Record each decision before its entry: {} had no process to grade.",
}
APPROVE = "Approve or reject {} in Memory settings."
SET_A_LIMIT = "Set a size limit, so that {} can apply."
ESTABLISH_ORIGIN = "Establish the origin of {} in quarantine, under Audit."


def _figure(value: float | None, places: int) -> Decimal | None:
    return None if value is None else Decimal(f"{value:.{places}f}")


@dataclass(frozen=True)
class Draft:
    period: Period
    memory: Memory

    @classmethod
    def of(cls, account: Account, period: Period, mode: str, index: int | None = None) -> "Draft":
        return cls(period, Memory.of(account, index, mode=mode, start=period.first, end=period.last))

    @cached_property
    def content(self) -> Content:
        zone = self.memory.selection.settings.zone
        return Content(
            report_type=self.period.report_type,
            mode=self.memory.selection.filters.mode,
            period_start=self.period.start(zone),
            period_end=self.period.end(zone),
            summary=self._summary,
            segments_searched=self._search.segments_searched,
            search=self._search.in_words,
            patterns=[self._reported(one) for one in self._findings],
            risk_adjustments=list(self._changes()),
            action_items=list(self._action_items()),
        )

    def trades_with(self, fault: str) -> list[Trade]:
        """Return the period's trades that an action item counts, newest first."""
        closed = self.memory.selection.trades().filter(status=Status.CLOSED).order_by("-at", "key")
        graded = map(AfterTrade, closed.iterator())
        return [one.trade for one in graded if (one.grade is None if fault == UNGRADED else fault in one.faults)]

    @cached_property
    def _search(self) -> Search:
        return search(self.memory.history)

    @cached_property
    def _findings(self) -> list[Pattern | Behaviour]:
        tested = [one for one in self._search.patterns if one.finding.established is not None]
        others = self._search.patterns[len(tested) :][:MOST_TENTATIVE]
        return [*tested, *others, *(one for one in behaviours(self.memory.history) if one.is_reported)]

    @cached_property
    def _process(self) -> tuple[Counter[str], Counter[str]]:
        """How many trades had each grade, and each fault."""
        grades: Counter[str] = Counter()
        faults: Counter[str] = Counter()
        closed = self.memory.selection.trades().filter(status__in=[Status.CLOSED])
        for trade in closed.filter(decided_at__isnull=False).iterator():
            after = AfterTrade(trade)
            grades.update(after.grade or "")
            faults.update(after.faults)
        return grades, faults

    @cached_property
    def _summary(self) -> Summary:
        figures, hidden = by_domain(self.memory.selection)
        currency = figures.main_currency(self.memory.selection.settings.currency)
        return Summary(
            total_trades=figures.closed,
            winners=figures.wins,
            losers=figures.losses,
            breakeven=figures.breakeven,
            net_pnl=figures.net.get(currency, ZERO),
            currency=currency,
            net_by_currency=figures.net,
            open_net=figures.open_net or None,
            loose_funding=figures.loose_funding or None,
            win_rate=_figure(figures.win_rate.value, _PLACES),
            avg_r=_figure(figures.average_r.value, _PLACES),
            grades=dict(sorted(self._process[0].items())),
            left_out={domain: part.closed for domain, part in hidden.items() if part.closed},
        )

    @cached_property
    def _adjustments(self) -> list[Adjustment]:
        """Those that the period's trades called for, or that stood during it."""
        selection = self.memory.selection
        start, end = selection.period["at__gte"], selection.period["at__lte"]
        stood = Q(lifted_at=None) | Q(lifted_at__gte=start)
        rows = Adjustment.objects.as_of(self.memory.index).filter(
            account=selection.account, mode=selection.filters.mode
        )
        return list(rows.filter(Q(at__gte=start) | (stood & Q(created_at__lte=end)), at__lte=end).order_by("index"))

    def _changes(self) -> Iterator[ReportedAdjustment]:
        end = self.memory.selection.period["at__lte"]
        for row in self._adjustments:
            about = {"adjustment_id": row.key, "parameter": row.parameter}
            yield ReportedAdjustment(
                **about, old_value=row.old_value, new_value=row.new_value, reason=row.reason, status=row.status
            )
            if row.applied_at and row.lifted_at and row.lifted_at <= end:
                yield ReportedAdjustment(
                    **about, old_value=row.new_value, new_value=row.old_value, reason=row.lift_reason, status="lifted"
                )

    def _action_items(self) -> Iterator[str]:
        summary, faults, end = self._summary, self._process[1], self.memory.selection.period["at__lte"]
        if not summary.total_trades:
            yield "No trade in memory closed in this period."
        faults = faults + Counter({UNGRADED: summary.total_trades - sum(summary.grades.values())})
        yield from (advice.format(counted(faults[tag], "trade")) for tag, advice in TO_MEND.items() if faults[tag])
        for row in self._adjustments:
            is_open = not (row.lifted_at and row.lifted_at <= end) and not row.is_rejected
            if is_open and row.waits_for_person:
                yield APPROVE.format(row.key)
            elif is_open and row.parameter == Adjustment.NO_LIMIT:
                yield SET_A_LIMIT.format(row.key)
        for one in self._findings:
            if one.status == ESTABLISHED and one.kind == NEGATIVE:
                yield f"{one.name}: {recommendation_for(one, edges(self.memory.history))}"
            elif isinstance(one, Behaviour):
                yield one.recommendation
        yield from self._losing_edges()
        if quarantined := summary.left_out.get("quarantine"):
            yield ESTABLISH_ORIGIN.format(counted(quarantined, "trade"))

    def _losing_edges(self) -> Iterator[str]:
        """Those that no pattern has named, as when an account has one strategy."""
        named = [one.segment for one in self._search.established if one.kind == NEGATIVE]
        whole, by_strategy, _ = edges(self.memory.history)
        losing = {name: edge for name, edge in by_strategy.items() if edge.verdict == NEGATIVE}
        if not losing and whole.verdict == NEGATIVE:
            yield f"{verdict_in_words('The account', whole)} {REVIEW_THE_EDGE}"
        for name, edge in losing.items():
            if {"strategy": name} not in named:
                yield f"{verdict_in_words(name, edge)} {REVIEW_THE_EDGE}"

    def _reported(self, found: Pattern | Behaviour) -> ReportedPattern:
        rows = found.evidence.index
        return ReportedPattern(
            pattern_id=found.id,
            type=found.kind,
            status=found.status,
            retired=found.is_retired,
            segment=found.segment,
            explained_by=found.explained_by,
            description=found.description,
            evidence=trade_ids(self.memory.account, rows[-MOST_EVIDENCE:]),
            evidence_count=len(rows),
            confidence=_figure(found.confidence, 4),
            recommendation=recommendation_for(found, edges(self.memory.history)),
        )
