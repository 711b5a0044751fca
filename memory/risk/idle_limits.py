"""Warnings about limits that are saved and yet bind nobody, or less than they seem to."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches

from memory import sessions
from memory.amounts import ZERO, money
from memory.errors import quoted
from memory.instruments.matching import covers
from memory.instruments.traded import spellings
from memory.models import Account, CashMovement, LimitSet
from memory.risk import names, wording
from memory.risk.gauges import DAILY
from memory.risk.limits import Limits
from memory.risk.wording import NAMES
from memory.spelling import each_once, name_key
from memory.words import CashKind, DrawdownFrom

_OF_EQUITY = (
    "risk_per_trade_percent",
    "max_open_risk_percent",
    "max_daily_loss_percent",
    "max_drawdown_percent",
    "drawdown_stops_at",
)


def limit_warnings(account: Account, row: LimitSet) -> list[str]:
    """Return all that whoever saves a set of limits should hear."""
    return [
        *unknown_names(account, row),
        *_idle_settings(row),
        *_floor_warnings(account, row),
        *_equity_warnings(account, row),
    ]


def unknown_names(account: Account, row: LimitSet) -> list[str]:
    """Return a sentence for each agent, symbol, session and strategy in a set that the account does not know."""
    if not row.limits:
        return []
    limits = Limits.parse(row.limits)
    found = [*_unknown_agent(account, row.agent), *_unknown_symbol(account, row.symbol)]
    for session in each_once([*(limits.allowed_sessions or ()), *limits.session_constraints], sessions.key):
        found += _unknown_session(account, session)
    for strategy in each_once([*(limits.restricted_strategies or ()), *limits.strategy_constraints], name_key):
        found += _unknown_strategy(account, strategy)
    return found


def _unknown_agent(account: Account, agent: str) -> Iterator[str]:
    if agent and agent.casefold() not in map(str.casefold, known := names.known_agents(account)):
        hint = _nearest(agent, known)
        yield f"No token or recent trade has the agent {quoted(agent)}, so these limits bind nobody yet.{hint}"


def _unknown_symbol(account: Account, symbol: str) -> Iterator[str]:
    if not symbol or not spellings(account, symbol, covers).isdisjoint(known := names.known_symbols(account)):
        return
    yield f"This account has not traded {quoted(symbol)}, so these limits bind nothing yet." + _nearest(symbol, known)


def _unknown_session(account: Account, session: str) -> Iterator[str]:
    key = sessions.key(session)
    if key in sessions.STANDARD or key in map(sessions.key, known := names.known_sessions(account)):
        return
    words = set(map(sessions.key, session.split()))
    within = [one for one in sessions.STANDARD if one in key or one in words]
    hint = _nearest(session, known, sessions.key)
    if len(within) > 1:
        hint = f" Did you mean {' and '.join(map(quoted, within))}, with a comma between them?"
    yield f"The session {quoted(session)} is not a standard one, and no recent trade has it.{hint}"


def _unknown_strategy(account: Account, strategy: str) -> Iterator[str]:
    if name_key(strategy) not in map(name_key, known := names.known_strategies(account)):
        yield f"No recent trade has the strategy {quoted(strategy)}." + _nearest(strategy, known)


def _nearest(name: str, known: list[str], key: Callable[[str], str] = name_key) -> str:
    by_key = {key(one): one for one in known}
    near = get_close_matches(key(name), by_key, 1)
    return f" Did you mean {quoted(by_key[near[0]])}?" if near else ""


def _idle_settings(row: LimitSet) -> Iterator[str]:
    stored = row.limits
    has_drawdown = not wording.DRAWDOWNS.isdisjoint(stored)
    lacks = {
        "drawdown_from": "" if has_drawdown else "a drawdown limit",
        "drawdown_stops_at": "" if has_drawdown else "a drawdown limit",
        "count_open_risk": "" if has_drawdown or stored.keys() & DAILY else "a daily loss or drawdown limit",
        "day_starts": "" if wording.counts_days(wording.rules(stored)) else "a limit that counts by the day",
    }
    for setting, lacking in lacks.items():
        if lacking and setting in stored:
            yield f"“{NAMES[setting]}” has no effect without {lacking} in the same set."


def _floor_warnings(account: Account, row: LimitSet) -> Iterator[str]:
    limits, name = Limits.parse(row.limits), f"“{NAMES['drawdown_stops_at']}”"
    if not limits.drawdown_stops_at or wording.DRAWDOWNS.isdisjoint(row.limits):
        return
    balance = account.settings.starting_balance or ZERO
    falls = (limits.max_drawdown, balance * (limits.max_drawdown_percent or 0) / 100)
    first_floor = balance - min(filter(None, falls), default=ZERO)
    if limits.drawdown_stops_at < first_floor:
        yield f"{name} is under the floor that the account starts with, which so stays at {money(first_floor)}."
    elif limits.drawdown_from == DrawdownFrom.START:
        yield f"{name} has no effect without a drawdown that trails."


def _equity_warnings(account: Account, row: LimitSet) -> Iterator[str]:
    balance, stored = account.settings.starting_balance, row.limits
    needing = [f"“{NAMES[name]}”" for name in _OF_EQUITY if name in stored]
    if needing and balance is None and not _has_deposit(account):
        yield f"{' and '.join(needing)} cannot be checked until the account has a starting balance or a deposit."


def _has_deposit(account: Account) -> bool:
    paid_in = CashMovement.objects.current().filter(account=account, kind__in=(CashKind.DEPOSIT, CashKind.TRANSFER))
    return paid_in.filter(voided=False).exists()
