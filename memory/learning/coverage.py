"""How much of a query's terms each episode covers. It ranks, and has no say in a base rate."""

from collections.abc import Sequence

import numpy as np

from memory.journal.meanings import is_telling, related
from memory.learning.episodes import Episodes
from memory.performance.frames import Floats, Mask

TELLING_WEIGHT = 2
# In thirds, since small integers are quick to add.
_SAME, _RELATED = 3, 1


def coverage(episodes: Episodes, hits: dict[str, Mask], sources: Sequence[str]) -> Floats:
    """A weighted mean over the terms: 1 for one that the episode has, and a third if it only has a related one."""
    thirds, most = np.zeros(len(episodes), np.int16), 0
    for term, hit in hits.items():
        weight = TELLING_WEIGHT if is_telling(term) else 1
        thirds += hit.view(np.int8) * np.int8(weight * _SAME)
        if related(term):
            only_near = episodes.near_word(term, sources) & ~hit
            thirds += only_near.view(np.int8) * np.int8(weight * _RELATED)
        most += weight * _SAME
    return thirds / most
