"""Limits in the words that people read."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from memory import sessions
from memory.amounts import money

NAMES = {
    "max_lot_size": "Largest lot size",
    "risk_per_trade_percent": "Most risk per trade",
    "max_daily_loss": "Most loss in a day",
    "max_open_trades": "Most open trades",
    "allowed_sessions": "Allowed sessions",
    "restricted_strategies": "Restricted strategies",
    "session_constraints": "Session limits",
    "strategy_constraints": "Strategy limits",
    "max_trades_per_session": "Most trades a day",
    "min_confidence": "Least confidence",
}


@dataclass(frozen=True)
class Rule:
    name: str
    value: str
    stored: Any


def rule_name(limit: str) -> str:
    """For a path such as session_constraints.london.max_lot_size."""
    group, _, rest = limit.partition(".")
    subject, _, name = rest.rpartition(".")
    if not rest:
        return NAMES[limit]
    return f"{NAMES[name]}, {sessions.label(subject) + ' session' if group == 'session_constraints' else subject}"


def rules(limits: dict[str, Any]) -> dict[str, Rule]:
    """Each single limit of a stored set, by its path."""
    values: dict[str, Any] = {}
    for name in (name for name in NAMES if name in limits):
        if isinstance(limits[name], dict):
            for subject, own in sorted(limits[name].items()):
                values |= {f"{name}.{subject}.{inner}": own[inner] for inner in NAMES if inner in own}
        else:
            values[name] = limits[name]
    return {path: Rule(rule_name(path), _value(path, value), value) for path, value in values.items()}


def changes(before: dict[str, Any], after: dict[str, Any], *, only_loosened: bool = False) -> list[str]:
    old, new = rules(before), rules(after)
    changed = [
        f"{rule.name}: {f'{old[path].value} → ' if path in old else ''}{rule.value}"
        for path, rule in new.items()
        if old.get(path) != rule and (not only_loosened or (path in old and _allows_more(path, old[path], rule)))
    ]
    return changed + [f"{rule.name}: removed (was {rule.value})" for path, rule in old.items() if path not in new]


def _allows_more(path: str, old: Rule, new: Rule) -> bool:
    if isinstance(old.stored, list):
        was, now = ({name.casefold() for name in rule.stored} for rule in (old, new))
        return bool(now - was if path == "allowed_sessions" else was - now)
    rise = Decimal(new.stored) - Decimal(old.stored)
    return rise < 0 if path.endswith("min_confidence") else rise > 0


def _value(name: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(sessions.label, value) if name == "allowed_sessions" else value)
    if name == "max_daily_loss":
        return money(Decimal(value))
    return f"{value}% of equity" if name == "risk_per_trade_percent" else str(value)
