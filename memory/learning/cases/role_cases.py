"""Making a case of each reflected manual trade."""

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.text import Truncator

from memory import sessions
from memory.amounts import money
from memory.facts.actor import RUNNER, Actor, Right
from memory.facts.writing import writing
from memory.journal.derived_context import said
from memory.learning.cases.facts import CaseMade
from memory.learning.cases.roles import OFF, roles_for
from memory.learning.grading import AfterTrade
from memory.learning.lessons import stored_lesson
from memory.models import Account, RoleCase, Trade
from memory.words import Domain, Mode, Origin, Status

NEWEST = 1000  # in each mode
MOST_TEXT = 1000


def eligible(account: Account, mode: str, index: int | None = None) -> QuerySet[Trade]:
    """A trade that nobody wrote a word about teaches nothing that its numbers do not."""
    manual = {"status": Status.CLOSED, "domain": Domain.LEARNING, "origin": Origin.MANUAL}
    trades = Trade.objects.as_of(index).filter(account=account, mode=mode, **manual)
    return trades.exclude(Q(reasoning="") & Q(exit_reasoning="") & Q(lessons=""))


def standing_cases(account: Account, mode: str, index: int | None = None) -> QuerySet[RoleCase]:
    """Those whose trade is still eligible. Late evidence or a void withdraws a case at once."""
    cases = RoleCase.objects.as_of(index).filter(account=account, mode=mode)
    return cases.filter(Exists(eligible(account, mode, index).filter(key=OuterRef("key"))))


def make_cases(account: Account, via: str) -> int:
    """Returns how many were made, or made anew because their trade had changed."""
    if settings.ROLE_MEMORY_MODE == OFF:
        return 0
    trades = [trade for mode in Mode.values for trade in eligible(account, mode).order_by("-at", "key")[:NEWEST]]
    stored = RoleCase.objects.current().filter(account=account, key__in=[trade.key for trade in trades])
    known = {case.key: case for case in stored}
    due = [trade.key for trade in reversed(trades) if _next_version(trade, known.get(trade.key))]
    if not due:
        return 0
    with writing(account, Actor(RUNNER, RUNNER, via), Right.REFLECT) as writer:
        rows, made = writer.rows, 0
        rows.preload(Trade, due)
        rows.preload(RoleCase, due)
        for trade in (rows.require(Trade, key) for key in due):
            is_eligible = AfterTrade(trade).is_due and trade.origin == Origin.MANUAL
            if is_eligible and (fact := _next_version(trade, rows.get(RoleCase, trade.key))):
                writer.record(fact, trade.at)
                made += 1
        return made


def _next_version(trade: Trade, case: RoleCase | None) -> CaseMade | None:
    after = AfterTrade(trade)
    content = {
        "symbol": trade.symbol,
        "mode": trade.mode,
        "roles": roles_for(after),
        "situation": _situation(trade),
        "outcome": _outcome(trade),
        "lesson": " ".join(filter(None, [_short(trade.lessons), *after.lessons])),
        "grade": after.grade or "",
        "assessment": after.assessment,
    }
    # Words that are no longer shown are no reason for a new version, which would lose its judgement.
    case = case and case.replaced(lesson=stored_lesson(case))
    if case and all(getattr(case, name) == value for name, value in content.items()):
        return None
    return CaseMade.model_validate(content | {"trade_id": trade.key, "version": case.version + 1 if case else 1})


def _short(text: str) -> str:
    return Truncator(text.strip()).chars(MOST_TEXT)


def _situation(trade: Trade) -> str:
    session = trade.session and f"{sessions.label(trade.session)} session"
    regime = said(trade, "regime").replace("_", " ")
    setup = [f"{trade.direction.capitalize()} {trade.symbol}", trade.strategy, session, regime]
    timing = "Sealed reasoning" if trade.sealed else "In hindsight"
    reasoning = trade.reasoning and f"{'In a backtest' if trade.own_run else timing}: {_short(trade.reasoning)}"
    return f"{', '.join(filter(None, setup))}. {reasoning}".strip()


def _outcome(trade: Trade) -> str:
    net = (
        "Its P&L is not known" if trade.net_pnl is None else f"Net {money(trade.net_pnl, signed=True)} {trade.currency}"
    )
    return f"{net}{'' if trade.r is None else f', {trade.r:+.2f}R'}. {_short(trade.exit_reasoning)}".strip()
