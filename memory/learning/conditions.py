"""A plan's conditions. Pure. What cannot be evaluated is never met."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from memory import sessions
from memory.amounts import plain
from memory.errors import quoted
from memory.inputs import fields
from memory.journal.setups import label, regime_parts

_Compare = tuple[str, Callable[[Decimal, Decimal], bool]]

_ABOVE: _Compare = ("above", operator.gt)
_BELOW: _Compare = ("below", operator.lt)
_LEAST: _Compare = ("at least", operator.ge)
_MOST: _Compare = ("at most", operator.le)
_RELATIONS = {
    **dict.fromkeys(["above", "gt", ">"], _ABOVE),
    **dict.fromkeys(["below", "lt", "<"], _BELOW),
    **dict.fromkeys(["min", "gte", ">="], _LEAST),
    **dict.fromkeys(["max", "lte", "<="], _MOST),
}
_NUMBER = re.compile(r"(price|atr)(?:_d1)?(?:_(.+))?")


@dataclass(frozen=True)
class Reading:
    """The market now, as far as the caller has said."""

    symbol: str = ""
    price: Decimal | None = None
    atr: Decimal | None = None
    regime: str = ""
    session: str = ""


@dataclass(frozen=True)
class Test:
    text: str
    met: bool | None  # None where it cannot be told
    why: str = ""
    understood: bool = True


def tests_of(condition: dict[str, Any], reading: Reading) -> list[Test]:
    """One for each demand. `symbol` says what a plan is about, and demands nothing."""
    tests = [test for name, wanted in condition.items() if name != "symbol" for test in _tests(name, wanted, reading)]
    return tests or [Test("no condition", None, "it names nothing to wait for", understood=False)]


def all_met(tests: list[Test]) -> bool:
    return bool(tests) and all(test.met for test in tests)


def _tests(name: str, wanted: Any, reading: Reading) -> Iterator[Test]:
    if name in ("regime", "session"):
        yield _among(name, wanted if isinstance(wanted, list) else [wanted], getattr(reading, name))
    elif not (named := _NUMBER.fullmatch(name)):
        yield _unknown(name, "only price, atr_d1, regime and session can be evaluated")
    elif named[2] or not isinstance(wanted, dict) or not wanted:
        yield _compared(named[1], named[2] or "", wanted, reading)
    else:
        yield from (_compared(named[1], relation, level, reading) for relation, level in wanted.items())


def _among(name: str, wanted: list[Any], seen: str) -> Test:
    if not wanted or not all(isinstance(one, str) and one.strip() for one in wanted):
        return _unknown(name, "it must be a name or a list of names")
    options = [sessions.fold(one) if name == "session" else label("regime", one) for one in wanted]
    text = f"{name} is {' or '.join(options)}"
    if not seen:
        return Test(text, None, f"no {name} was given")
    # A plan for "trending" takes either direction. One for "trending_up" needs its own.
    return Test(text, seen in options or (name == "regime" and regime_parts(seen)[0] in options), f"it is {seen}")


def _compared(name: str, relation: str, level: Any, reading: Reading) -> Test:
    if relation not in _RELATIONS:
        return _unknown(f"{name} {relation}".strip(), "it needs one of above, below, min and max")
    try:
        threshold = fields.number(level)
    except ValueError:
        return _unknown(f"{name} {relation}", f"{quoted(level)} is not a number")
    (words, holds), seen = _RELATIONS[relation], getattr(reading, name)
    text = f"{'ATR' if name == 'atr' else name} is {words} {plain(threshold)}"
    if seen is None:
        return Test(text, None, f"no {'ATR' if name == 'atr' else name} was given")
    return Test(text, holds(seen, threshold), f"it is {plain(seen)}")


def _unknown(name: str, why: str) -> Test:
    return Test(quoted(name), None, why, understood=False)
