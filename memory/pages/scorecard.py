"""The filter scorecard as an interval plot, whose rows open the signals that each rule stopped."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from memory.amounts import counted, plain
from memory.evaluation.scorecard import Measure, RuleScore, scorecard
from memory.evaluation.states import in_unit
from memory.models import Account
from memory.models.base import past
from memory.pages.intervals import Estimate, Plot, Row
from memory.performance.estimates import FEWEST_USES

_REACH = 2  # times the narrowest interval or the largest mean. Wider intervals are cut, so that they hide no other
_VERDICTS = {"saved": ("Saved", "win"), "cost": ("Cost", "loss"), "unclear": ("Cannot tell", "")}
_FINDINGS = {"saved": "stopped signals that would have lost", "cost": "stopped signals that would have gained"}
_CAPTION = (
    "The dot is the mean move of the market after the signals that a rule stopped, had they been traded, before costs. "
    "The bar is its 95% interval. Left of zero the rule saved you a loss, and right of zero it cost you a gain. "
    f"Signals that overlap count once. A verdict takes {FEWEST_USES} of them and a bar on one side of zero."
)


def scorecard_section(account: Account, mode: str, most: int | None = None) -> dict[str, Any] | None:
    rules = scorecard(account, mode)
    if not rules:
        return None
    scored: list[tuple[RuleScore, Measure | None]] = []
    for rule in rules:
        scored += [(rule, measure) for measure in rule.measures] or [(rule, None)]
    # Rules with a verdict come first, so that a shortened plot keeps them.
    scored.sort(key=lambda pair: pair[1] is None or pair[1].verdict == "unclear")
    shown = scored[:most]
    units = [measure.unit for _, measure in shown if measure]
    unit = "%" if "%" in units or not units else units[0]
    rows = [_row(rule, measure, unit, _url(account, mode, rule)) for rule, measure in shown]
    reach = _reach([row.estimate for row in rows if row.estimate])
    plot = Plot(rows, _CAPTION, -reach, reach, reference=0, suffix="%" if unit == "%" else "")
    return {"rules": rules, "headline": _headline(scored), "plot": plot, "more": len(scored) - len(shown)}


def _headline(scored: list[tuple[RuleScore, Measure | None]]) -> str:
    clauses = []
    for verdict, finding in _FINDINGS.items():
        decided = {(rule.kind, rule.label) for rule, measure in scored if measure and measure.verdict == verdict}
        if decided:
            subject = min(decided)[1] if len(decided) == 1 else counted(len(decided), "rule")
            clauses.append(f"{subject} {finding}")
    return ", and ".join(clauses) or "No filter or limit has yet shown that it saves or costs"


def _url(account: Account, mode: str, rule: RuleScore) -> str:
    query = {"account": account.name, "mode": mode, "section": "signals", "kind": rule.kind, "rule": rule.name}
    if view := past.get():
        query["as_of"] = view.asked
    return f"{reverse('audit')}?{urlencode(query)}"


def _row(rule: RuleScore, measure: Measure | None, unit: str, url: str) -> Row:
    unscored = {"not scorable": rule.not_scorable, "waiting": rule.waiting}
    remarks = [f"{count:,} {why}" for why, count in unscored.items() if count]
    verdict, tone = _VERDICTS[measure.verdict if measure else "unclear"]
    if measure and measure.estimate.n != len(rule.signals):
        remarks.insert(0, f"{measure.estimate.n:,} counted")
    if measure and measure.estimate.n < FEWEST_USES:
        remarks.append(f"a verdict takes {FEWEST_USES}")
    row = Row(rule.label, url, f"{len(rule.signals):,} stopped", verdict=verdict, tone=tone, remark=", ".join(remarks))
    if measure is None:
        return replace(row, why_not_drawn="No signal is scored")
    mean = measure.estimate.mean
    figure = f"{in_unit(mean, measure.unit)} in {plain(measure.horizon_hours)}h"
    if measure.estimate.mean_interval is None:
        return replace(row, why_not_drawn=f"{figure}, from one signal")
    low, high = measure.estimate.mean_interval
    row = replace(row, figure=figure, bounds=f"{in_unit(low, measure.unit)} to {in_unit(high, measure.unit)}")
    if measure.unit != unit:
        return replace(row, why_not_drawn="Not on this scale")
    return replace(row, estimate=Estimate(low, mean, high))


def _reach(drawn: list[Estimate]) -> float:
    """The scale runs this far to each side of zero."""
    narrowest = min((max(-one.low, one.high) for one in drawn), default=1)
    return float(f"{_REACH * max([narrowest, *(abs(one.value) for one in drawn)]):.2g}") or 1
