"""Finding evaluators: ours, those that a setting names, and those of installed packages."""

import logging
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from django.conf import settings

from memory.errors import Invalid, quoted
from memory.evaluation.evaluators import builtin
from memory.evaluation.evaluators.base import Evaluator

logger = logging.getLogger(__name__)

GROUP = "tradememory.evaluators"
_OURS = (builtin.DirectionalReturn, builtin.ExcessReturn, builtin.BetaAdjustedReturn, builtin.RealisedNet)


@cache
def evaluators() -> dict[str, Evaluator]:
    found: dict[str, Evaluator] = {one.name: one() for one in _OURS}
    for point in (*(EntryPoint(path, path, GROUP) for path in settings.EVALUATORS), *entry_points(group=GROUP)):
        try:
            evaluator = point.load()()
            if not isinstance(evaluator, Evaluator) or type(found.setdefault(evaluator.name, evaluator)) is not type(
                evaluator
            ):
                raise TypeError("it is no Evaluator, or its name is taken")
        except Exception as error:  # someone else's code must not stop ours
            logger.error("The evaluator %s could not be loaded: %s", point.value, error)
    return found


def evaluator_named(name: str) -> Evaluator:
    if name not in evaluators():
        raise Invalid(f"evaluator must be one of {', '.join(evaluators())}, not {quoted(name)}.", field="evaluator")
    return evaluators()[name]
