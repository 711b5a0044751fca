"""A trade's lessons, beside what the record has established about trades like it.

Findings come and go, so they are added when a lesson is read, and are never stored with it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from memory.learning.edge.results import Edges, edges
from memory.learning.edge.verdict import NEGATIVE, POSITIVE, UNDECIDED, Edge
from memory.learning.grading import AfterTrade
from memory.learning.patterns.behaviour import Behaviour
from memory.learning.patterns.search import ESTABLISHED, Pattern, search
from memory.learning.scope import Memory
from memory.models import Account, RoleCase, Trade
from memory.performance.trade_table import TradeTable, table_of
from memory.selection.trades import Selection
from memory.words import Result

REVIEW_THE_EDGE = "Review its limits, and how its trades are decided."
_KEPT = "The process was kept."
# Release 0.1.0 stored this in cases, whatever the strategy's record.
_EXCUSED = f"{_KEPT} One loss is no reason to change it."
_COMPARED = {POSITIVE: "better", NEGATIVE: "worse"}
_AGAINST_THE_VERDICT = {
    (NEGATIVE, Result.WIN.value): " One win does not change that.",
    (POSITIVE, Result.LOSS.value): " One loss does not change that.",
}


def lessons_of(account: Account, trade: Trade) -> list[str]:
    after = AfterTrade(trade)
    if not after.is_due:
        return []
    return [*after.lessons, *_Findings(Memory.of(account, mode=trade.mode, run=trade.own_run).history).about(trade)]


def stored_lesson(case: RoleCase) -> str:
    return case.lesson.removesuffix(_EXCUSED) + _KEPT if case.lesson.endswith(_EXCUSED) else case.lesson


def with_findings(cases: Iterable[RoleCase], history: Selection) -> list[RoleCase]:
    """Return copies of standing cases, to show or to recall."""
    cases = list(cases)
    own = Trade.objects.as_of(history.index).filter(account=history.account, key__in=[case.key for case in cases])
    found = _Findings(history)
    findings = {trade.key: found.about(trade) for trade in own}
    return [
        case.replaced(lesson=" ".join([stored_lesson(case), *findings.get(case.key, [])]).strip()) for case in cases
    ]


def recommendation_for(finding: Pattern | Behaviour, found: Edges) -> str:
    """A pattern only compares with the rest, so by itself it could tell a losing strategy to carry on."""
    if isinstance(finding, Behaviour):
        return finding.recommendation
    strategy, is_established = finding.segment.get("strategy", ""), finding.status == ESTABLISHED
    edge, is_a_warning = edge_of(strategy, found), is_established and finding.kind == NEGATIVE
    verdict, is_of_strategy = verdict_in_words(strategy or "The account", edge), finding.dimension == "strategy"
    if edge.verdict == NEGATIVE and not is_a_warning and (is_of_strategy or (is_established and finding.mean < 0)):
        return f"{verdict} {REVIEW_THE_EDGE}"
    if edge.verdict == POSITIVE and is_a_warning and is_of_strategy:
        return f"{verdict} It only earns less than the rest."
    return finding.recommendation


def edge_of(strategy: str, found: Edges) -> Edge:
    """Return the edge of a strategy in any letter case, or the account's if no strategy is named."""
    if not strategy:
        return found.whole
    named = (edge for name, edge in found.by_strategy.items() if name.casefold() == strategy.casefold())
    return next(named, Edge(found.whole.unit))


def verdict_in_words(subject: str, edge: Edge) -> str:
    return f"{subject} has a {edge.verdict} edge, established over {edge.n:,} trades."


@dataclass(frozen=True)
class _Findings:
    history: Selection

    def about(self, trade: Trade) -> list[str]:
        findings = []
        edge = edge_of(trade.strategy, self._edges)
        if edge.verdict != UNDECIDED:
            verdict = verdict_in_words(trade.strategy or "The account", edge)
            findings.append(verdict + _AGAINST_THE_VERDICT.get((edge.verdict, trade.result), ""))
        for pattern in self._patterns:
            repeats_verdict = pattern.dimension == "strategy" and pattern.kind == edge.verdict
            if pattern.kind in _COMPARED and not repeats_verdict and self._is_among(trade, pattern):
                findings.append(f"{pattern.name} do {_COMPARED[pattern.kind]} than the rest, an established pattern.")
        return findings

    def _is_among(self, trade: Trade, pattern: Pattern) -> bool:
        labels = {name: getattr(trade, name) for name in ("strategy", "session", "direction", "regime", "volatility")}
        labels["symbol"] = self._table.product(trade.symbol)
        if pattern.segment.keys() <= labels.keys():
            return all(labels[name].casefold() == value.casefold() for name, value in pattern.segment.items())
        # Only the search knows a segment such as the trades after a loss.
        return trade.key in self._table.columns["key"][pattern.observations.trades.index[pattern.inside]]

    @cached_property
    def _edges(self) -> Edges:
        return edges(self.history)

    @cached_property
    def _patterns(self) -> list[Pattern]:
        return search(self.history).established

    @cached_property
    def _table(self) -> TradeTable:
        return table_of(self.history.account)
