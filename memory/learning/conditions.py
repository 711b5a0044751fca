"""A plan's conditions. Pure. What cannot be evaluated is never met."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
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
_OWN = ("price", "atr", "atr_d1")

IN_WORDS = "in_words"  # the key under which plain words are kept


@dataclass(frozen=True)
class Reading:
    """The market now, as far as the caller has said."""

    symbol: str = ""
    price: Decimal | None = None
    atr: Decimal | None = None
    regime: str = ""
    session: str = ""
    indicators: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Test:
    text: str
    met: bool | None  # None where it cannot be told
    why: str = ""
    understood: bool = True
    indicator: str = ""  # the one that it reads
    is_in_words: bool = False


def tests_of(condition: dict[str, Any], reading: Reading, *, reads_indicators: bool) -> list[Test]:
    """One for each demand. `symbol` says what a plan is about, and demands nothing."""
    tests: list[Test] = []
    for name, wanted in condition.items():
        if name == IN_WORDS and isinstance(wanted, str):
            tests.append(Test(wanted, None, "plain words are never evaluated", understood=False, is_in_words=True))
        elif _names_indicator(name, wanted) and not reads_indicators:
            tests.append(_unknown(name, "this plan was saved before plans read indicators, so save it again"))
        elif name == "indicators" and isinstance(wanted, dict) and wanted:
            tests += (test for key, level in wanted.items() for test in _of_indicator(key, level, reading))
        elif _names_indicator(name, wanted):
            tests += _of_indicator(name, wanted, reading)
        elif name != "symbol":
            tests += _tests(name, wanted, reading)
    return tests or [Test("no condition", None, "it names nothing to wait for", understood=False)]


def all_met(tests: list[Test]) -> bool:
    return bool(tests) and all(test.met for test in tests)


def _tests(name: str, wanted: Any, reading: Reading) -> Iterator[Test]:
    if name in ("regime", "session"):
        yield _among(name, wanted if isinstance(wanted, list) else [wanted], getattr(reading, name))
    elif not (named := _NUMBER.fullmatch(name)):
        yield _unknown(name, "it is not price, atr_d1, regime, session or a level of an indicator")
    else:
        shown = "ATR" if named[1] == "atr" else named[1]
        for relation, level in _levels(named[2] or "", wanted):
            yield _compared(shown, relation, level, getattr(reading, named[1]))


def _levels(relation: str, wanted: Any) -> list[tuple[str, Any]]:
    """A relation ends the key, or else each key of the object under it is one."""
    return list(wanted.items()) if isinstance(wanted, dict) and wanted and not relation else [(relation, wanted)]


def _parted(key: str, wanted: Any) -> tuple[str, str]:
    """Return a key's name and its relation. Over an object it is all name, as that of bb_max is."""
    name, _, relation = key.rpartition("_")
    return (name, relation) if name and relation in _RELATIONS and not isinstance(wanted, dict) else (key, "")


def _names_indicator(key: str, wanted: Any) -> bool:
    name, relation = _parted(key, wanted)
    return name not in (*_OWN, "symbol", "regime", "session") and bool(relation or isinstance(wanted, dict))


def _of_indicator(key: str, wanted: Any, reading: Reading) -> Iterator[Test]:
    name, ending = _parted(key, wanted)
    in_any_case = {one.casefold(): value for one, value in reading.indicators.items()}
    given = reading.indicators.get(name, in_any_case.get(name.casefold()))
    try:
        seen, fault = None if given is None else fields.number(given), ""
    except ValueError as error:
        seen, fault = None, f"{name} {error}"
    for relation, level in _levels(ending, wanted):
        test = _compared(name, relation, level, seen)
        yield replace(test, why=fault or test.why, indicator=name) if test.understood else test


def _among(name: str, wanted: list[Any], seen: str) -> Test:
    if not wanted or not all(isinstance(one, str) and one.strip() for one in wanted):
        return _unknown(name, "it must be a name or a list of names")
    options = [sessions.fold(one) if name == "session" else label("regime", one) for one in wanted]
    text = f"{name} is {' or '.join(options)}"
    if not seen:
        return Test(text, None, f"no {name} was given")
    # A plan for "trending" takes either direction. One for "trending_up" needs its own.
    return Test(text, seen in options or (name == "regime" and regime_parts(seen)[0] in options), f"it is {seen}")


def _compared(name: str, relation: str, level: Any, seen: Decimal | None) -> Test:
    if relation not in _RELATIONS:
        return _unknown(f"{name} {relation}".strip(), "it needs one of above, below, min and max")
    try:
        threshold = fields.number(level)
    except ValueError:
        return _unknown(f"{name} {relation}", f"{quoted(level)} is not a number")
    words, holds = _RELATIONS[relation]
    text = f"{name} is {words} {plain(threshold)}"
    if seen is None:
        return Test(text, None, f"no {name} was given")
    return Test(text, holds(seen, threshold), f"it is {plain(seen)}")


def _unknown(name: str, why: str) -> Test:
    return Test(quoted(name), None, why, understood=False)
