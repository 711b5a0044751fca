"""How much of a query's terms each episode covers, and which episodes say the contrary."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.journal.meanings import contrary, is_telling, related
from memory.learning.episodes import Episodes
from memory.performance.frames import Mask

TELLING_WEIGHT = 2
# In thirds, since small integers are quick to add.
_SAME, _RELATED = 3, 1


class Coverage(NamedTuple):
    """Each episode's share is its part of the whole. Dividing them all would take longer than counting them."""

    parts: NDArray[Any]
    whole: int


def contradicting(episodes: Episodes, hits: dict[str, Mask], sources: Sequence[str]) -> Mask:
    """Say which deny a telling term of the query, or have one that the query denies."""
    found = np.zeros(len(episodes), bool)
    for term, hit in hits.items():
        if is_telling(term) and contrary(term) not in hits:
            found |= episodes.with_word(contrary(term), sources) & ~hit
    return found


def coverage(episodes: Episodes, hits: dict[str, Mask], contradicts: Mask, sources: Sequence[str]) -> Coverage:
    """A weighted mean over the terms: 1 for one that the episode has, and a third if it only has a related one."""
    thirds, most = np.zeros(len(episodes), np.int16), 0
    for term, hit in hits.items():
        weight = TELLING_WEIGHT if is_telling(term) else 1
        thirds += hit.view(np.int8) * np.int8(weight * _SAME)
        if related(term):
            only_near = episodes.near_word(term, sources) & ~(hit | contradicts)
            thirds += only_near.view(np.int8) * np.int8(weight * _RELATED)
        most += weight * _SAME
    return Coverage(thirds, most)
