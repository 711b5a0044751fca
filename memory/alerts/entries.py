"""The alerts in a stretch of an account's ledger. The cost goes by its length, and little of it is held at once."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from django.db.models import QuerySet

from memory.alerts.kinds import Alert, Kind, in_mode, page_path
from memory.amounts import money, plain
from memory.connections.facts import VenueCompared
from memory.desks.loosening import Loosening, loosenings
from memory.facts.base import Fact
from memory.learning.reflection.facts import ReportWritten
from memory.models import Account, Breach, Comparison, Halt, LimitSet, Projection, ReflectionReport, Trade
from memory.risk import wording
from memory.risk.facts import LimitsSet
from memory.risk.halts import TradingHalted, TradingResumed
from memory.words import ReportType

P = TypeVar("P", bound=Projection)

_AT_ONCE = 500  # entries


def alerts_in(account: Account, indexes: range) -> Iterator[Alert]:
    for start in range(0, len(indexes), _AT_ONCE):
        yield from _verdicts(account, indexes[start : start + _AT_ONCE])
    for source in (_halts, _loosened, _disagreements, _reports):
        yield from source(account, indexes)


def _verdicts(account: Account, indexes: range) -> Iterator[Alert]:
    """One alert for each entry that went over limits, however many."""
    breaches = Breach.objects.as_of(indexes[-1]).filter(account=account)
    # Breaches have no database index by entry, but the key of an entry's first is known.
    firsts = breaches.filter(key__in=[f"{index}.0" for index in indexes])
    if not (trade_ids := set(firsts.values_list("trade_id", flat=True))):
        return
    trades = Trade.objects.as_of(indexes[-1]).filter(account=account, key__in=trade_ids).select_related("account")
    by_id = {trade.key: trade for trade in trades}
    found = breaches.filter(trade_id__in=trade_ids, index__range=(indexes[0], indexes[-1])).order_by("index", "key")
    for _, of_entry in groupby(found, attrgetter("index")):
        own = list(of_entry)
        trade_id = own[0].trade_id
        # A row that was tampered away must not stop the cursor for good.
        yield _verdict(by_id.get(trade_id) or Trade(account=account, key=trade_id, symbol=trade_id), own)


def _verdict(trade: Trade, breaches: list[Breach]) -> Alert:
    first = breaches[0]
    subject = f"{trade.symbol} by {trade.agent}" if trade.agent else trade.symbol
    text = in_mode(f"{subject}: {' '.join(one.message for one in breaches)}", first.mode)
    limits = [
        {
            "limit": one.limit,
            "allowed": None if one.allowed is None else plain(one.allowed),
            "actual": None if one.actual is None else plain(one.actual),
        }
        for one in breaches
    ]
    details = {"trade_id": trade.key, "symbol": trade.symbol, "agent": trade.agent, "mode": first.mode}
    kind, title = (Kind.REFUSAL, "A decision was refused") if first.refused else (Kind.BREACH, "A limit was breached")
    return Alert(kind, title, text, trade.get_absolute_url(), first.at, details | {"limits": limits})


def _halts(account: Account, indexes: range) -> Iterator[Alert]:
    audit = page_path("audit", account.name)
    for halt in _versions(Halt, account, indexes, TradingHalted, TradingResumed).iterator():
        if halt.resumed_at:
            event, by, reason, at = "resumed", halt.resumed_by, halt.resume_reason, halt.resumed_at
            title, text = "A halt was lifted", f"{by} lifted the halt of {halt}: {reason}"
        else:
            event, by, reason, at = "halted", halt.halted_by, halt.reason, halt.halted_at
            title, text = "Trading was halted", f"{by} halted {halt}: {reason}"
        details = {"event": event, "agent": halt.agent, "desk": halt.desk, "by": by, "reason": reason}
        yield Alert(Kind.HALT, title, text, audit, at, details)


def _loosened(account: Account, indexes: range) -> Iterator[Alert]:
    for edit in _versions(LimitSet, account, indexes, LimitsSet).iterator():
        before = _version_before(edit)
        if before and (changes := wording.changes(before.limits, edit.limits, only_loosened=True)):
            yield _loosening(account, edit, changes, agent=edit.agent, symbol=edit.symbol)
    for one in loosenings(account, indexes):
        yield _loosening(account, one, one.changes, desk=one.desk)


def _loosening(account: Account, edit: LimitSet | Loosening, changes: list[str], **scope: str) -> Alert:
    text = f"{edit.changed_by} loosened the limits of {edit}. {'; '.join(changes)}."
    text += f" Reason: {edit.reason}" if edit.reason else ""
    details = {"agent": "", "symbol": "", "desk": "", **scope, "by": edit.changed_by, "changes": changes}
    path = page_path("audit", account.name) + "&section=loosened"
    return Alert(Kind.LOOSENED, "A limit was loosened", text, path, edit.changed_at, details)


def _disagreements(account: Account, indexes: range) -> Iterator[Alert]:
    for comparison in _versions(Comparison, account, indexes, VenueCompared).iterator():
        if comparison.agrees or ((before := _version_before(comparison)) and not before.agrees):
            continue
        text = f"The ledger differs from what {comparison.key} reports. {' '.join(comparison.differences)}"
        details = {"event": "disagrees", "connection": comparison.key}
        path = page_path("audit", account.name)
        yield Alert(Kind.SYNC, "A connection disagrees", text, path, comparison.recorded_at, details)


def _reports(account: Account, indexes: range) -> Iterator[Alert]:
    """A week is told when it is first written, and once more if that was before it ended."""
    written = _versions(ReflectionReport, account, indexes, ReportWritten).filter(report_type=ReportType.WEEKLY)
    for report in written.select_related("account").iterator():
        before, is_whole = _version_before(report), report.generated_at > report.period_end
        if before and (before.generated_at > before.period_end or not is_whole):
            continue
        monday = report.period_start.astimezone(account.settings.zone)
        text = (
            f"Week of {monday.day} {monday:%B %Y}{'' if is_whole else ', so far'}. "
            f"Trades: {report.total_trades:,}, of which {report.winners:,} won. "
            f"Net in {report.currency}, without any other currency: {money(report.net_pnl, signed=True)}."
        )
        details = {"report_id": report.key, "mode": report.mode}
        path = report.get_absolute_url()
        yield Alert(Kind.REPORT, "The weekly report", in_mode(text, report.mode), path, report.generated_at, details)


def _versions(model: type[P], account: Account, indexes: range, *facts: type[Fact]) -> QuerySet[P]:
    """The versions of rows that these facts made. The ledger says at less cost whether there are any."""
    span, kinds = (indexes.start, indexes.stop - 1), [fact.KIND for fact in facts]
    if not account.log.entries.filter(kind__in=kinds, index__range=span).exists():
        return model.objects.none()
    return model.objects.filter(account=account, valid_from__range=span).order_by("valid_from", "key")


def _version_before(row: P) -> P | None:
    earlier = type(row).objects.filter(account_id=row.account_id, key=row.key, valid_from__lt=row.valid_from)
    return earlier.order_by("-valid_from").first()
