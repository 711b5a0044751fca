"""Which established patterns are about a trade that is being considered."""

from dataclasses import dataclass

from memory import sessions
from memory.instruments.matching import is_same_product
from memory.learning.patterns.pattern import Pattern
from memory.learning.patterns.search import search
from memory.selection.trades import Selection

Known = dict[str, str]  # by dimension. One that is empty or missing is unknown


@dataclass(frozen=True)
class Applying:
    patterns: list[Pattern]
    undecided: list[Pattern]  # they agree with all that is known, and rest on something that is not
    lacking: list[str]  # the dimensions that would decide them


def applying_to(history: Selection, known: Known) -> Applying:
    patterns, undecided, lacking = [], [], set()
    for pattern in search(history).established:
        unknown = {name for name in pattern.segment if not known.get(name)}
        if not all(_agrees(name, pattern.segment[name], known[name]) for name in pattern.segment.keys() - unknown):
            continue
        if unknown:
            undecided.append(pattern)
            lacking |= unknown
        else:
            patterns.append(pattern)
    return Applying(patterns, undecided, sorted(lacking))


def _agrees(dimension: str, of_pattern: str, stated: str) -> bool:
    if dimension == "symbol":
        return is_same_product(stated, of_pattern)
    if dimension == "session":
        return sessions.key(stated) == sessions.key(of_pattern)
    if dimension == "regime":
        return of_pattern in (stated, stated.removesuffix("_up").removesuffix("_down"))
    return stated.casefold() == of_pattern.casefold()
