"""Writing a report, reading it back, and saying it in plain text."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from django.db.models import QuerySet

from audit import clock, ledger
from audit.proofs.entry import Entry
from memory.amounts import by_currency, plain
from memory.errors import Invalid
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.learning.reflection.drafting import Draft
from memory.learning.reflection.facts import Content, ReportWritten
from memory.learning.reflection.overtaken import earliest_change
from memory.learning.reflection.periods import Period
from memory.models import Account, AccountSettings, ReflectionReport


@dataclass(frozen=True)
class Reflected:
    """A report, and its entry unless it is only a draft."""

    report_id: str
    content: Content
    seen: int  # the last entry that it took into account
    timezone: str  # the account's at that entry, which its days are in
    version: int = 0
    entry: Entry | None = None
    is_new: bool = False

    @classmethod
    def in_entry(cls, account: Account, entry: Entry, *, is_new: bool = False) -> "Reflected":
        fact = ReportWritten.model_validate(entry.body)
        timezone = AccountSettings.objects.as_of(fact.seen).get(account=account).timezone
        return cls(fact.report_id, fact.content, fact.seen, timezone, fact.version, entry, is_new)

    @property
    def period(self) -> Period:
        return Period.of_report(self.report_id)

    @property
    def generated_at(self) -> datetime:
        return self.entry.recorded_at if self.entry else clock.now()

    @property
    def in_words(self) -> str:
        content, summary = self.content, self.content.summary
        lines = [
            f"{self.period.title} ({self.report_id}, {content.report_type}, version {self.version})",
            f"Trades: {summary.total_trades:,} ({summary.winners:,} won, {summary.losers:,} lost)",
            f"Net P&L: {by_currency(summary.net_by_currency, signed=True)}",
        ]
        if summary.open_net:
            lines.append(f"Of that, realised by open positions: {by_currency(summary.open_net, signed=True)}")
        if summary.loose_funding:
            lines.append(f"Of that, funding in no position: {by_currency(summary.loose_funding, signed=True)}")
        if summary.exact_win_rate is not None:
            lines.append(f"Win rate: {summary.exact_win_rate:.1%}")
        if summary.avg_r is not None:
            lines.append(f"Average R: {float(summary.avg_r):+.2f}")
        lines += [f"Left out, {domain}: {count:,}" for domain, count in summary.left_out.items()]
        changes = [
            f"{one.adjustment_id}, {one.status}: {one.parameter} {plain(one.old_value)} -> {plain(one.new_value)}. "
            + one.reason
            for one in content.risk_adjustments
        ]
        lines += [
            "",
            f"Patterns. {content.search}",
            *(f"- [{one.status}] {one.description}" for one in content.patterns),
        ]
        for heading, items in {"Limit changes": changes, "To do": content.action_items}.items():
            lines += ["", heading, *(f"- {item}" for item in items)] if items else []
        return "\n".join(lines)


class Standing(NamedTuple):
    """What a reader must know before relying on a report."""

    is_overtaken: bool
    notices: list[str]


def today(account: Account) -> date:
    return clock.now().astimezone(account.settings.zone).date()


def period_of(account: Account, report_type: str, day: date | datetime | None, field: str = "date") -> Period:
    """The one that holds a day, by default today. It must have begun."""
    if isinstance(day, datetime):
        day = day.astimezone(account.settings.zone).date()
    period = Period.around(report_type, day or today(account))
    if period.first > today(account):
        raise Invalid(f"{period.name} has not begun in the account's time zone.", field=field)
    return period


def write_report(*, account: Account, actor: Actor, period: Period, mode: str) -> Reflected:
    """It appends a version only if the report now says something else."""
    actor.require(Right.REFLECT, account)
    draft, key = Draft.of(account, period, mode), period.report_id(mode)
    digest = draft.content.digest
    with writing(account, actor, Right.REFLECT) as writer:
        last = writer.rows.get(ReflectionReport, key)
        # One that was written while we drafted may know more than we do.
        if last and (last.digest == digest or writer.log.entry(last.index).body["seen"] > draft.memory.index):
            return Reflected.in_entry(account, writer.log.entry(last.index))
        version = last.version + 1 if last else 1
        fact = ReportWritten(
            report_id=key, version=version, seen=draft.memory.index, digest=digest, content=draft.content
        )
        return Reflected.in_entry(account, writer.record(fact), is_new=True)


def read_report(account: Account, period: Period, mode: str, version: int | None = None) -> Reflected | None:
    """A version, or else what a report would say now: the last one if that still stands, and otherwise a draft."""
    key = period.report_id(mode)
    rows = versions_of(account, key)
    row = (rows if version is None else rows.filter(version=version)).first()
    if version is None:
        draft = Draft.of(account, period, mode)
        if not row or row.digest != draft.content.digest:
            return Reflected(key, draft.content, draft.memory.index, draft.memory.selection.settings.timezone)
    return Reflected.in_entry(account, ledger.read(account.log_id, [row.index])[0]) if row else None


def versions_of(account: Account, report_id: str) -> QuerySet[ReflectionReport]:
    """Newest first."""
    return ReflectionReport.objects.so_far().filter(account=account, key=report_id).order_by("-version")


def standing_of(account: Account, report: Reflected) -> Standing:
    period, content, notices = report.period, report.content, []
    is_running = clock.now() <= content.period_end
    if is_running:
        notices.append(f"This is a draft: the {period.unit} has not ended.")
    if report.entry is None:
        if not is_running:
            last = versions_of(account, report.report_id).first()
            replaces = f"It restates version {last.version}." if last else "No version has been written."
            notices.append(f"This is a draft, from the record as it is now. {replaces}")
        return Standing(False, notices)

    now, zone = Draft.of(account, period, content.mode), account.settings.zone
    if (content.period_start, content.period_end) != (period.start(zone), period.end(zone)):
        notices.append(
            f"It was written in {report.timezone} time, and the account is now in {account.settings.timezone}, "
            f"so a neighbouring report may count some of the same trades. {_as_it_is_now(now)}"
        )
        return Standing(True, notices)
    changed_from = earliest_change(account, content.mode, report.seen)
    if changed_from and changed_from <= content.period_end and now.content.digest != content.digest:
        figures, others = _as_it_is_now(now), "Its count and net stand, and something else in it has changed."
        then, summary = content.summary, now.content.summary
        stand = (then.total_trades, then.net_by_currency) == (summary.total_trades, summary.net_by_currency)
        return Standing(True, [*notices, f"Later facts have overtaken this version. {others if stand else figures}"])
    return Standing(False, notices)


def _as_it_is_now(draft: Draft) -> str:
    summary = draft.content.summary
    trades = f"{summary.total_trades or 'no'} closed trade{'s' * (summary.total_trades != 1)}"
    net = f", and a net of {by_currency(summary.net_by_currency, signed=True)}" if summary.net_by_currency else ""
    return f"The {draft.period.unit} now has {trades}{net}."
