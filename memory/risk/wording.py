"""Limits in the words that people read."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from memory import sessions
from memory.amounts import money
from memory.spelling import name_key
from memory.words import DrawdownFrom

HALTED = "halted"
NAMES = {
    "max_lot_size": "Max lot size",
    "max_notional": "Max notional",
    "risk_per_trade_percent": "Max risk per trade",
    "require_stop": "Stop required",
    "max_open_trades": "Max open trades",
    "max_open_risk_percent": "Max open risk",
    "max_daily_loss": "Max daily loss",
    "max_daily_loss_percent": "Max daily loss in percent",
    "max_drawdown": "Max drawdown",
    "max_drawdown_percent": "Max drawdown in percent",
    "drawdown_from": "Drawdown counts from",
    "drawdown_stops_at": "Floor stops trailing at",
    "count_open_risk": "Open risk counts as loss",
    "day_starts": "Trading day starts",
    "allowed_sessions": "Allowed sessions",
    "restricted_strategies": "Restricted strategies",
    "session_constraints": "Session limits",
    "strategy_constraints": "Strategy limits",
    "max_trades_per_session": "Max trades a day",
    "min_confidence": "Min confidence",
    "size_multiple": "Size multiple",
    HALTED: "Halt",
}
# These say how other limits are measured, and no trade can go over them.
SETTINGS = ("drawdown_from", "drawdown_stops_at", "count_open_risk", "day_starts")

DRAWDOWNS = frozenset({"max_drawdown", "max_drawdown_percent"})
# For the limits that name sessions or strategies, what is equal for two spellings of one.
NAME_KEYS: dict[str, Callable[[str], str]] = {
    "allowed_sessions": sessions.key,
    "session_constraints": sessions.key,
    "restricted_strategies": name_key,
    "strategy_constraints": name_key,
}

_IN_MONEY = ("max_notional", "max_daily_loss", "max_drawdown", "drawdown_stops_at")
_PERCENT_OF = {
    "risk_per_trade_percent": " of equity",
    "max_open_risk_percent": " of equity",
    "max_daily_loss_percent": " of the day's opening equity",
    "max_drawdown_percent": "",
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
    old, new = _however_spelt(rules(before)), _however_spelt(rules(after))
    changed = {
        path: f"{rule.name}: {f'{old[path].value} → ' if path in old else ''}{rule.value}"
        for path, rule in new.items()
        if path not in old or old[path].stored != rule.stored
    }
    changed |= {path: f"{rule.name}: removed (was {rule.value})" for path, rule in old.items() if path not in new}
    return [text for path, text in changed.items() if not only_loosened or _allows_more(path, old, new)]


def counts_days(rules_by_path: dict[str, Rule]) -> bool:
    """Whether any of these limits depends on when the day starts."""
    if any(path.startswith("max_daily_loss") or path.endswith("max_trades_per_session") for path in rules_by_path):
        return True
    return "drawdown_from" in rules_by_path and rules_by_path["drawdown_from"].stored == DrawdownFrom.DAILY_CLOSE


def _however_spelt(rules_by_path: dict[str, Rule]) -> dict[str, Rule]:
    """The same, under paths that do not depend on spelling. Of two spellings, the stricter is kept."""
    kept: dict[str, Rule] = {}
    for spelt, rule in rules_by_path.items():
        group, _, rest = spelt.partition(".")
        subject, _, name = rest.rpartition(".")
        path = f"{group}.{NAME_KEYS[group](subject)}.{name}" if rest else spelt
        if path not in kept or _is_looser(path, rule.stored, kept[path].stored):
            kept[path] = rule
    return kept


def _allows_more(path: str, old: dict[str, Rule], new: dict[str, Rule]) -> bool:
    was, now = (rules_by_path[path].stored if path in rules_by_path else None for rules_by_path in (old, new))
    if path == "day_starts":  # any move can leave a loss in the day before
        return counts_days(old) and (was or "00:00") != (now or "00:00")
    # A setting may come with the first drawdown limit. Set earlier, it would weaken one that a person adds later.
    if path.startswith("drawdown_") and DRAWDOWNS.isdisjoint(old) and not DRAWDOWNS.isdisjoint(new):
        return False
    if path == "drawdown_from":
        return DrawdownFrom.values.index(now or DrawdownFrom.PEAK) < DrawdownFrom.values.index(was or DrawdownFrom.PEAK)
    if path == "drawdown_stops_at":
        return now is not None and (was is None or Decimal(now) < Decimal(was))
    if path.endswith(".size_multiple"):
        return Decimal(now or 1) > Decimal(was or 1)
    if was is None or now is None:
        return now is None
    return _is_looser(path, was, now)


def _is_looser(path: str, was: Any, now: Any) -> bool:
    if isinstance(was, list):
        listed_before, listed_now = (set(map(NAME_KEYS[path], names)) for names in (was, now))
        return bool(listed_now - listed_before if path == "allowed_sessions" else listed_before - listed_now)
    rise = Decimal(now) - Decimal(was)
    return rise < 0 if path.endswith("min_confidence") else rise > 0


def _value(name: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(sessions.label, value) if name == "allowed_sessions" else value)
    if value is True:
        return "Yes"
    if name == "drawdown_from":
        return str(DrawdownFrom(value).label)
    if name.endswith(".size_multiple"):
        return f"{value} times the shared size limits"
    if name in _IN_MONEY:
        return money(Decimal(value))
    return f"{value}%{_PERCENT_OF[name]}" if name in _PERCENT_OF else str(value)
