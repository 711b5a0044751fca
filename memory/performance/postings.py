"""Which rows of the trade table have each term. The glossary is applied here, so nothing stored depends on it."""

import json
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from memory.journal.meanings import keys_in
from memory.journal.setups import texts_of
from memory.performance.frames import Mask
from memory.performance.trade_columns import Chunk
from memory.words import Status

ENTRY, LESSONS, TAGS = "entry", "lessons", "tags"

_COLUMNS = ("status", "market_context", "reasoning", "lessons", "exit_reasoning", "tag_keys")
_LABELS = ("strategy", "session", "regime", "volatility", "trend")


class Postings:
    """It only grows, so the tables of all moments share one."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[str, array[int]]] = {
            source: defaultdict(lambda: array("i")) for source in (ENTRY, LESSONS, TAGS)
        }

    def add(self, chunk: Chunk, first_row: int) -> None:
        """Only closed trades are recalled, so the others have no terms."""
        of_entry, of_lessons, of_tags = self._rows.values()
        rows = enumerate(zip(*(chunk[name] for name in (*_COLUMNS, *_LABELS)), strict=True), first_row)
        for row, (status, context, reasoning, lessons, exit_reasoning, tags, *labels) in rows:
            if status != Status.CLOSED:
                continue
            texts = texts_of(json.loads(context)) if context else []
            for key in {*_keys(*texts, reasoning), *_label_keys(*labels)}:
                of_entry[key].append(row)
            if lessons or exit_reasoning:
                for key in _keys(lessons, exit_reasoning):
                    of_lessons[key].append(row)
            if tags:
                for key in _keys(tags):
                    of_tags[key].append(row)

    def having(self, keys: Iterable[str], sources: Iterable[str], size: int) -> Mask:
        """Say which of the first `size` rows have any of some keys."""
        found = np.zeros(size, bool)
        for source in sources:
            for posted in filter(None, map(self._rows[source].get, keys)):
                # The slice is a copy, so a top-up in another thread may go on appending.
                rows = np.frombuffer(posted[: bisect_left(posted, size)], np.intc)
                found[rows.astype(np.intp)] = True
        return found


# Bots say the same again and again.
_keys = lru_cache(maxsize=1024)(keys_in)


@lru_cache(maxsize=4096)
def _label_keys(strategy: str, session: str, regime: str, volatility: str, trend: str) -> list[str]:
    spoken_volatility = {"low": "quiet", "high": "violent"}.get(volatility, "")
    spoken_trend = {"up": "uptrend", "down": "downtrend"}.get(trend, "")
    return keys_in(strategy, session, regime, spoken_volatility, spoken_trend)
