"""Which rows of the trade table have each term. The glossary is applied here, so nothing stored depends on it."""

import json
import threading
import zlib
from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import compress

import numpy as np

from memory.journal.glossary import NO
from memory.journal.meanings import keys_in
from memory.journal.setups import texts_of
from memory.performance.frames import Positions
from memory.performance.trade_columns import Chunk
from memory.words import Status

ENTRY, LESSONS, TAGS = "entry", "lessons", "tags"

_LABELS = ("strategy", "session", "regime", "volatility", "trend")
_COLUMNS = {
    ENTRY: ("market_context", "reasoning", *_LABELS),
    LESSONS: ("lessons", "exit_reasoning"),
    TAGS: ("tag_keys",),
}


class Postings:
    """It only grows, so the tables of all moments share one.

    Reading the texts takes longer than loading the rest of the table, so they wait until they are first searched.
    They wait compressed, since as objects they take several times the memory of the whole table.
    """

    def __init__(self) -> None:
        self._rows: dict[str, dict[str, array[int]]] = {name: defaultdict(lambda: array("i")) for name in _COLUMNS}
        self._unread: dict[str, deque[bytes]] = {name: deque() for name in _COLUMNS}
        self._reading = {name: threading.Lock() for name in _COLUMNS}

    def add(self, chunk: Chunk, first_row: int) -> None:
        """Only closed trades are recalled, so the others have no terms."""
        is_closed = [status == Status.CLOSED for status in chunk["status"]]
        for source, names in _COLUMNS.items():
            rows = enumerate(zip(*(chunk[name] for name in names), strict=True), first_row)
            if told := [row for row in compress(rows, is_closed) if any(row[1])]:
                self._unread[source].append(zlib.compress(json.dumps(told).encode(), 1))

    def read(self, source: str) -> None:
        posted, unread = self._rows[source], self._unread[source]
        keys_of: Callable[..., Iterable[str]] = _entry_keys if source == ENTRY else _keys
        with self._reading[source]:
            while unread:
                # Nothing is posted until all are read, so that a faulty glossary loses no row.
                found = [(row, keys_of(*texts)) for row, texts in json.loads(zlib.decompress(unread[0]))]
                for row, keys in found:
                    for key in keys:
                        posted[key].append(row)
                unread.popleft()

    def having(self, keys: Iterable[str], sources: Iterable[str], size: int) -> Iterator[Positions]:
        """Yield, for each key that any has, those of the first `size` rows that have it."""
        for source in sources:
            self.read(source)
            for posted in filter(None, map(self._rows[source].get, keys)):
                # The slice is a copy, so a top-up in another thread may go on appending.
                yield np.frombuffer(posted[: bisect_left(posted, size)], np.intc)


# Bots say the same again and again.
_keys = lru_cache(maxsize=1024)(keys_in)


def _entry_keys(context: str, reasoning: str, *labels: str) -> set[str]:
    texts = texts_of(json.loads(context)) if context else []
    if reasoning not in texts:  # a remembered trade has its description twice
        texts.append(reasoning)
    said = set(_keys(*texts))
    # The trade's own words come first: one that says "no breakout" is none, even in a strategy named Breakout.
    return said.union([label for label in _label_keys(*labels) if NO + label not in said])


@lru_cache(maxsize=4096)
def _label_keys(strategy: str, session: str, regime: str, volatility: str, trend: str) -> list[str]:
    spoken_volatility = {"low": "quiet", "high": "violent"}.get(volatility, "")
    spoken_trend = {"up": "uptrend", "down": "downtrend"}.get(trend, "")
    return keys_in(strategy, session, regime, spoken_volatility, spoken_trend)
