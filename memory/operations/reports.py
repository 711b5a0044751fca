"""The operations that write and read reflection reports."""

import datetime as dt
import re
from contextlib import suppress
from typing import Annotated, Any, cast

from pydantic import BaseModel, Field

from audit.proofs.entry import Entry
from memory import words
from memory.errors import Invalid, NotFound
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.inputs.schema import Query
from memory.learning.reflection import reports, whole_reflection
from memory.learning.reflection.links import Links
from memory.learning.reflection.periods import Period
from memory.learning.reflection.reports import Reflected, period_of
from memory.learning.scope import Memory
from memory.models import Account
from memory.operations.base import Call, Reply, operation
from memory.operations.patterns import Kind, Standing
from memory.operations.replies import Written, written
from memory.words import ReportType


class _InMode(Query):
    mode: fields.Mode = words.Mode.LIVE


class Day(_InMode):
    date: fields.DateOrTime | None = Field(None, description="Default: today, in the account's time zone.")


class Week(_InMode):
    week_ending: fields.DateOrTime | None = Field(
        None, description="Any day of the ISO week. Default: the last Sunday."
    )


class Month(_InMode):
    year: Annotated[fields.Count, Field(ge=fields.FIRST_YEAR, le=fields.LAST_YEAR)] | None = None
    month: Annotated[fields.Count, Field(ge=1, le=12)] | None = Field(None, description="Default: this one.")


class InsightsQuery(_InMode, AsOf):
    report_type: Annotated[ReportType, fields.any_case()] | None = Field(
        None, description="Default: as the period is given, or else weekly."
    )
    date: fields.DateOrTime | None = Field(None, description="Any day of the period. Default: today.")
    week: fields.Label | None = Field(None, description="An ISO week, such as 2026-W08.")
    month: fields.Label | None = Field(None, description="Such as 2026-02.")
    version: fields.Count | None = Field(None, description="An earlier version of the report.")


class ReportSummary(BaseModel):
    """Counts and ratios are of the trades in memory that closed in the period. Net is as on the Performance page."""

    total_trades: int
    winners: int
    losers: int
    breakeven: int
    net_pnl: float = Field(description="In `currency` alone.")
    currency: str
    net_by_currency: dict[str, float]
    open_net: dict[str, float] | None = Field(description="The part of net that open positions realised.")
    loose_funding: dict[str, float] | None = Field(description="The part of net that is funding in no position.")
    win_rate: float | None
    avg_r: float | None
    grades: dict[str, int]
    left_out: dict[str, int] = Field(description="By domain, the closed trades that memory does not hold.")


class ReportedPattern(BaseModel):
    pattern_id: str
    type: Kind
    status: Standing
    retired: bool
    segment: dict[str, str]
    explained_by: dict[str, str] | None = None
    description: str
    evidence: list[str] = Field(description="At most the last 100.")
    evidence_count: int
    confidence: float
    recommendation: str


class RiskAdjustment(BaseModel):
    adjustment_id: str
    parameter: str
    old_value: float
    new_value: float
    reason: str
    status: str


class Action(BaseModel):
    text: str
    url: str | None = Field(description="The path of the page that it asks for, if there is one.")


class ReflectionReport(BaseModel):
    report_id: str
    title: str = Field(description="Such as Week of 21 December 2026.")
    report_type: ReportType
    version: int | None = Field(description="Null for a draft, which is not in the ledger.")
    overtaken: bool = Field(description="Whether later facts or a change of time zone have outdated this version.")
    notices: list[str] = Field(description="That it is a draft, or what has overtaken it.")
    mode: words.Mode
    timezone: str = Field(description="The zone that it was written in.")
    period_start: dt.datetime
    period_end: dt.datetime
    generated_at: dt.datetime
    summary: ReportSummary
    segments_searched: int
    search: str
    patterns: list[ReportedPattern] = Field(description="In all trades that had closed by the period's end.")
    risk_adjustments: list[RiskAdjustment]
    action_items: list[str]
    actions: list[Action] = Field(description="The action items again, each with its link.")


class Insights(Reply, ReflectionReport):
    pass


class _Run(Written):
    report_id: str
    summary: str = Field(description="The report as plain text.")
    report: ReflectionReport


class DailyRun(_Run):
    date: dt.date


class WeeklyRun(_Run):
    week_ending: dt.date


class MonthlyRun(_Run):
    year: int
    month: int


def described(account: Account, report: Reflected) -> ReflectionReport:
    standing = reports.standing_of(account, report)
    about = {"report_id": report.report_id, "version": report.version or None, "generated_at": report.generated_at}
    about |= {"title": report.period.title, "timezone": report.timezone}
    content = report.content.model_dump()
    content.update(overtaken=standing.is_overtaken, notices=standing.notices)
    content["actions"] = [action._asdict() for action in Links(account, report).actions]
    content["summary"]["win_rate"] = report.content.summary.exact_win_rate
    return ReflectionReport.model_validate(content | about)


def _warnings(call: Call, request: _InMode | InsightsQuery) -> list[str]:
    has_runs = request.mode == words.Mode.BACKTEST and Memory.of(call.account, mode=request.mode).runs_left_out
    return request.unknown_fields("ignored") + ["A report leaves out the trades of backtest runs."] * bool(has_runs)


def _run(call: Call, request: _InMode, period: Period) -> dict[str, Any]:
    report = whole_reflection.reflect(period=period, mode=request.mode, **call.by)
    reply = written(cast("Entry", report.entry), not report.is_new, _warnings(call, request))
    return reply | {
        "report_id": report.report_id,
        "summary": report.in_words,
        "report": described(call.account, report),
    }


@operation(Right.REFLECT, keyed=False)
def run_daily(call: Call, request: Day) -> DailyRun:
    """Reflect on a day: adapt the limits, make the cases and write its report. An unchanged report is a duplicate."""
    period = period_of(call.account, ReportType.DAILY, request.date)
    return DailyRun(**_run(call, request, period), date=period.first)


@operation(Right.REFLECT, keyed=False)
def run_weekly(call: Call, request: Week) -> WeeklyRun:
    """Reflect on a week, from Monday to Sunday."""
    today = reports.today(call.account)
    day = request.week_ending or today - dt.timedelta(days=today.isoweekday() % 7)
    period = period_of(call.account, ReportType.WEEKLY, day, "week_ending")
    return WeeklyRun(**_run(call, request, period), week_ending=period.last)


@operation(Right.REFLECT, keyed=False)
def run_monthly(call: Call, request: Month) -> MonthlyRun:
    """Reflect on a calendar month."""
    today = reports.today(call.account)
    first = dt.date(request.year or today.year, request.month or today.month, 1)
    period = period_of(call.account, ReportType.MONTHLY, first, "month")
    return MonthlyRun(**_run(call, request, period), year=first.year, month=first.month)


@operation()
def get_insights(call: Call, request: InsightsQuery) -> Insights:
    """The report on a day, week or month: results, patterns, limit changes and what to mend in the process.

    Do not act on a tentative pattern. It records nothing: if no written report is up to date, the reply is a draft.
    """
    period = _period(call, request)
    report = reports.read_report(call.account, period, request.mode, request.version)
    if report is None:
        raise NotFound(f"{period.report_id(request.mode)} has no version {request.version}.", field="version")
    return Insights(**dict(described(call.account, report)), warnings=_warnings(call, request))


def _period(call: Call, request: InsightsQuery) -> Period:
    given = [name for name in ("week", "month", "date") if getattr(request, name)]
    if len(given) > 1:
        raise Invalid(f"Give only one of {' and '.join(given)}.", field=given[1])
    name = given[0] if given else ""
    implied = {"month": ReportType.MONTHLY, "date": ReportType.DAILY}.get(name, ReportType.WEEKLY)
    if name in ("", "date"):
        return period_of(call.account, request.report_type or implied, request.date)
    if request.report_type not in (None, implied):
        raise Invalid(f"{name} is for a {implied} report, not a {request.report_type} one.", field=name)
    with suppress(ValueError):
        found = re.fullmatch(
            r"(\d{4})-?W(\d\d?)" if name == "week" else r"(\d{4})-(\d\d?)", getattr(request, name).upper()
        )
        if found and fields.FIRST_YEAR <= (year := int(found[1])) <= fields.LAST_YEAR:
            number = int(found[2])
            first = dt.date.fromisocalendar(year, number, 1) if name == "week" else dt.date(year, number, 1)
            return period_of(call.account, implied, first, name)
    raise Invalid(f"{name} must be one such as {'2026-W08' if name == 'week' else '2026-02'}.", field=name)
