"""An agent's conditions and filters: their shape, and what they say in words."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from memory.amounts import plain
from memory.errors import Problem
from memory.inputs import strict_json

MOST_CHECKS = 1000

_READ = {"name", "current_value", "value", "threshold", "operator"}
_YES = ("true", "yes", "pass", "passed")
_NO = ("false", "no", "fail", "failed")
_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    ">": ("above", operator.gt),
    ">=": ("at or above", operator.ge),
    "<": ("below", operator.lt),
    "<=": ("at or below", operator.le),
    "==": ("equal to", operator.eq),
    "=": ("equal to", operator.eq),
    "!=": ("different from", operator.ne),
}


def unpacked(value: Any) -> Any:
    """Programs that log to a table send these as JSON inside a string."""
    if not isinstance(value, str):
        return value
    try:
        return strict_json.loads(value.encode() or b"{}")
    except Problem as problem:
        raise ValueError(f"is a string that does not hold valid JSON ({problem.message.rstrip('.')})") from None


def _flag(sent: Any) -> bool | None:
    """Alert templates and spreadsheets can send only text."""
    if isinstance(sent, str):
        word = sent.strip().lower()
        return True if word in (*_YES, "1") else False if word in (*_NO, "0") else None
    return bool(sent) if sent in (0, 1) else None


def _as_fields(result: Any) -> dict[str, Any]:
    return result if isinstance(result, dict) else {"passed" if isinstance(result, bool) else "value": result}


def _listed(name: str) -> Callable[[Any], Any]:
    def as_list(value: Any) -> Any:
        """A list, a list under its own name, or a map from each check's name to its result."""
        value = unpacked(value)
        if not isinstance(value, dict):
            return value
        if name in value:
            return value[name] or []
        return [{"name": key} | _as_fields(one) for key, one in value.items()]

    return as_list


_Checks = Annotated[
    list[dict[str, Any]],
    Field(max_length=MOST_CHECKS, description="Each with name, passed, current_value, operator and threshold."),
]
Conditions = Annotated[_Checks, BeforeValidator(_listed("conditions"))]
Filters = Annotated[_Checks, BeforeValidator(_listed("filters"))]
Snapshot = Annotated[dict[str, Any], BeforeValidator(unpacked)]


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None
    blocked: bool
    reading: str


def read_checks(content: Any, name: str) -> list[Check]:
    """The conditions or the filters in what an agent sent. What has another shape is left to be shown as it is."""
    sent = content.get(name) or content.get(f"{name}_json") if isinstance(content, dict) else None
    try:
        listed = _listed(name)(sent)
    except ValueError:
        return []
    return [_check(one) for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []


def checks_of_decision(own: Any, context: dict[str, Any], name: str) -> list[Check]:
    """Some clients tuck these into a decision's market context, or one level further down."""
    return [check for place in (own, context, *context.values()) for check in read_checks(place, name)]


def _check(sent: dict[str, Any]) -> Check:
    if sent.keys() == {"name", "value"} and _is_spelt_flag(sent["value"]):
        sent = {"name": sent["name"], "passed": sent["value"]}  # a map from names to results, spelt as text
    flags = {key: _flag(sent.get(key)) for key in ("passed", "blocked")}
    passed, blocked = flags.values()
    value, threshold = sent.get("current_value", sent.get("value")), sent.get("threshold")
    relation, compare = _OPERATORS.get(str(sent.get("operator")), ("", operator.eq))
    if relation and _is_number(value) and _is_number(threshold):
        holds = compare(value, threshold)
        reading = f"{_shown(value)} is {'' if holds else 'not '}{relation} {_shown(threshold)}"
        if passed is not None and passed != holds:
            reading += ", which is not what the agent reported"
    else:
        parts = {"value": value, "operator": sent.get("operator"), "threshold": threshold}
        reading = ", ".join(f"{label} {_shown(part)}" for label, part in parts.items() if part is not None)
    understood = {key for key, flag in flags.items() if flag is not None or sent.get(key) is None}
    others = {key: one for key, one in sent.items() if key not in _READ | understood}
    reading = "; ".join(filter(None, [reading, *(f"{key}: {_shown(one)}" for key, one in others.items())]))
    return Check(str(sent.get("name") or "unnamed"), passed, passed is False if blocked is None else blocked, reading)


def _is_spelt_flag(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() in ("true", "false")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _shown(value: Any) -> str:
    if _is_number(value):
        return format(Decimal(plain(Decimal(str(value)))), ",f")
    return value if isinstance(value, str) else strict_json.dumps(value)
