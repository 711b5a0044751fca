"""The evidence for an edge as it stood after more and more of the trades had closed."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from memory.learning.edge.results import Basis, Results, edges, measured
from memory.learning.edge.verdict import Edge
from memory.performance.answers import until_results_change
from memory.performance.frames import moment_of
from memory.selection.trades import Selection

FEWEST = 5
STEPS = 12


class Step(NamedTuple):
    edge: Edge
    trade_id: str  # the last that it counts
    closed_at: datetime


class Growth(NamedTuple):
    steps: list[Step]
    basis: Basis


@until_results_change
def growth(selection: Selection, *, earlier: Growth | None = None) -> Growth:
    """The last step is the whole selection. The others are spaced by a ratio, so all cost little more than it does."""
    whole, _, basis = edges(selection)
    if whole.n <= FEWEST:
        return Growth([], basis)
    results = Results.of(selection)
    drawn = earlier.steps[:-1] if earlier and results.only_add_to(earlier.basis) else []
    kept = {step.edge.n: step for step in drawn if step.edge.unit == whole.unit}
    known, steps = measured(results.trades, whole.unit), []
    for count in np.unique(np.geomspace(FEWEST, whole.n, STEPS).round().astype(int)).tolist():
        if count in kept:
            steps.append(kept[count])
            continue
        edge = whole if count == whole.n else Edge.of(known[:count], results.ids, whole.unit)
        steps.append(Step(edge, results.ids[known.index[count - 1]], moment_of(known["at"].to_numpy()[count - 1])))
    return Growth(steps, basis)
