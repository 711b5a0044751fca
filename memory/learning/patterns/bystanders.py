"""Telling causes from the segments that only share their trades. Pure; docs/learning.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory.learning.patterns.held_fixed import HeldFixed
from memory.learning.patterns.pattern import ESTABLISHED, Pattern

MOST_FIXED = 4  # causes at once, as each doubles the strata
NEARLY_THE_SAME = 0.7  # a correlation, of either sign
CLEAR_LOSS = 2  # standard errors


def told_apart(found: list[Pattern]) -> list[Pattern]:
    """Return the same patterns, with each bystander tentative and explained. They come in the order of dimensions."""
    passed = [one for one in found if one.status == ESTABLISHED]
    causes = _causes(passed)
    if not causes:
        return found
    # A bystander's own test can outlast its cause's, and it would then be established on that cause's trades.
    retired = [one for one in found if one.is_retired]
    causes = [next((old for old in retired if _outlived(one, old)), one) for one in causes]
    marked = {one.id: one for one in causes}
    for one in found:
        if one.id in marked or one.is_retired:
            continue
        if one.status != ESTABLISHED and not _has_vanished(one, causes):
            continue
        cause = min(_nearest(one, causes), key=lambda other: _given(one, [other]).z)
        marked[one.id] = as_explained(one, cause)
        if one.status == cause.status == ESTABLISHED and _are_one_finding(one, cause):
            marked[one.id] = replace(marked[one.id], same_as=(cause.segment,))
            marked[cause.id] = replace(cause, same_as=(*marked[cause.id].same_as, one.segment))
    return [marked.get(one.id, one) for one in found]


def as_explained(pattern: Pattern, cause: Pattern) -> Pattern:
    finding = replace(pattern.finding, established=None, retired=None, confidence=0)
    return replace(pattern, finding=finding, explained_by=cause.segment)


def _causes(passed: list[Pattern]) -> list[Pattern]:
    """Take the strongest first, and each other one that passes with those held fixed."""
    dimensions = [one.dimension for one in passed]

    def preference(one: Pattern) -> tuple[bool, int, float]:
        return not _needs_a_cut(one), dimensions.index(one.dimension), -_size(one)

    waiting = sorted(passed, key=lambda one: (-round(abs(one.finding.z), 6), one.finding.is_better))
    causes: list[Pattern] = []
    while waiting:
        taken = waiting[0]
        if _holds(taken, causes):
            # Luck decides which of two like segments is the stronger, and a cut must not follow it to and fro.
            alike = [taken, *(one for one in waiting[1:] if _could_stand_for(one, taken) and _holds(one, causes))]
            taken = min(alike, key=preference)
            causes.append(taken)
        waiting = [one for one in waiting if one is not taken]
    # The strongest may be only the place where two weaker causes meet.
    for cause in causes[::-1]:
        others = [one for one in causes if one is not cause]
        if not _holds(cause, others):
            causes = others
    return causes


def _holds(pattern: Pattern, causes: Sequence[Pattern]) -> bool:
    return not causes or _given(pattern, causes).holds


def _could_stand_for(pattern: Pattern, stronger: Pattern) -> bool:
    return _likeness(pattern, stronger) >= NEARLY_THE_SAME and not _holds(stronger, [pattern])


def _are_one_finding(one: Pattern, other: Pattern) -> bool:
    return not _holds(one, [other]) and not _holds(other, [one])


def _outlived(pattern: Pattern, retired: Pattern) -> bool:
    return _given(retired, [pattern]).has_passed and not _holds(pattern, [retired])


def _has_vanished(pattern: Pattern, causes: Sequence[Pattern]) -> bool:
    """A tentative pattern passes no test anyway, so it is explained only if most of its difference goes."""
    return _given(pattern, causes).z < abs(pattern.finding.z) / 2


def _given(pattern: Pattern, causes: Sequence[Pattern]) -> HeldFixed:
    tested, observations = np.flatnonzero(pattern.compared)[pattern.finding.start :], pattern.observations
    return HeldFixed(
        observations.trades["won"].to_numpy()[tested],
        observations.results[tested],
        pattern.inside[tested],
        [cause.inside[tested] for cause in _nearest(pattern, causes)],
        pattern.finding.is_better,
    )


def _nearest(pattern: Pattern, causes: Sequence[Pattern]) -> list[Pattern]:
    return sorted(causes, key=lambda cause: -_likeness(pattern, cause))[:MOST_FIXED]


def _likeness(one: Pattern, other: Pattern) -> float:
    """The correlation of being in one with being in the other. It is 1 for the same trades, and for a mirror image."""
    known = one.compared & other.compared
    masks = (known, known & one.inside, known & other.inside, one.inside & other.inside)
    n, first, second, both = (int(np.count_nonzero(mask)) for mask in masks)
    spread = math.sqrt(first * (n - first) * second * (n - second))
    return abs(n * both - first * second) / spread if spread else 0


def _needs_a_cut(pattern: Pattern) -> bool:
    """Whether it loses money by itself, and not only beside a better segment."""
    results = pattern.observations.results[pattern.inside]
    results = results[~np.isnan(results)]
    if pattern.finding.is_better or not pattern.has_limit or not len(results):
        return False
    return bool(results.mean() * math.sqrt(len(results)) < -CLEAR_LOSS * results.std())


def _size(pattern: Pattern) -> float:
    return abs(float(np.nan_to_num(pattern.observations.results[pattern.inside]).mean()))
