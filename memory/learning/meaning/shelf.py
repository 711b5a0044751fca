"""An account's vectors in this process, and which trade has which."""

import threading
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.learning.meaning import texts
from memory.learning.meaning.encoder import Encoder, Unusable
from memory.models import Account, Trade, Vector
from memory.models.raw import raw_chunks
from memory.performance.frames import Floats
from memory.words import Status

_CHUNK = 2000
_BLOCK = 512  # vectors that are multiplied at once, so that they stay in the processor's cache
_NO_TEXT = ""  # in place of a digest. It has the first slot, which never gets a vector


class Space(NamedTuple):
    """The vectors that can be compared with each other."""

    key: str
    size: int

    @classmethod
    def of(cls, encoder: Encoder) -> "Space":
        return cls(f"{encoder.name} {encoder.fingerprint} {texts.recipe()}", encoder.size)


class Cosines(NamedTuple):
    values: Floats  # NaN for a trade without a vector
    lacking: int  # the trades that have a text and no vector
    last_vector: int  # the id of the newest vector that counted


class Shelf:
    """Each different text has a slot. Trades come by the ledger, and vectors whenever the job has made them."""

    # These three are by slot.
    _vectors: NDArray[np.int8]
    _lengths: Floats
    _vector_ids: NDArray[np.int64]  # 0 where there is none
    _last: int  # the highest of those ids

    def __init__(self, account: Account, space: Space) -> None:
        self.space = space
        self._stored = Vector.objects.filter(account=account, model=space.key)
        self._guard = threading.Lock()
        self._slots: dict[str, int] = defaultdict(count(1).__next__, {_NO_TEXT: 0})  # by digest
        self._trade_ids = np.empty(0, np.int64)  # of closed versions, in order
        self._trade_slots = np.empty(0, np.intp)
        self._forget_vectors()

    def add_trades(self, account: Account, since: int, index: int) -> None:
        versions = Trade.objects.filter(account=account, valid_from__range=(since + 1, index), status=Status.CLOSED)
        ids, digests = [], []
        for rows in raw_chunks(versions.values_list("id", "market_context", "reasoning"), _CHUNK):
            for pk, context, reasoning in rows:
                text = texts.entry_text(context, reasoning)
                ids.append(pk)
                digests.append(texts.digest_of(text) if text else _NO_TEXT)
        with self._guard:
            all_ids = np.append(self._trade_ids, np.array(ids, np.int64))
            all_slots = np.append(self._trade_slots, self._slots_of(digests))
            order = all_ids.argsort(kind="stable")
            self._trade_ids, self._trade_slots = all_ids[order], all_slots[order]

    def waiting(self) -> list[int]:
        """For each text without a vector, the id of a version that has it. The newest come first."""
        with self._guard:
            self._top_up()
            lacks = self._lacks(self._trade_slots)
            _, firsts = np.unique(self._trade_slots[lacks], return_index=True)
            return sorted(self._trade_ids[lacks][firsts].tolist(), reverse=True)

    def cosines(self, trade_ids: NDArray[np.int64], asked: NDArray[np.int8], last_vector: int | None) -> Cosines:
        """Compare closed versions with a vector. With `last_vector`, those that were made after it do not count."""
        with self._guard:
            slots = self._trade_slots[self._trade_ids.searchsorted(trade_ids)]
            if self._lacks(slots).any():
                self._top_up()
            vectors, lengths, vector_ids = self._vectors, self._lengths[slots], self._vector_ids[slots]
            last_vector = self._last if last_vector is None else last_vector
        products, query = np.empty(len(slots)), asked.astype(np.float32)
        for start in range(0, len(slots), _BLOCK):
            block = slice(start, start + _BLOCK)
            products[block] = vectors.take(slots[block], axis=0).astype(np.float32) @ query
        has_vector = (vector_ids > 0) & (vector_ids <= last_vector)
        values = products / np.maximum(lengths * np.linalg.norm(asked), 1)
        return Cosines(np.where(has_vector, values, np.nan), int((~has_vector & (slots > 0)).sum()), last_vector)

    def _lacks(self, slots: NDArray[np.intp]) -> NDArray[np.bool_]:
        return (self._vector_ids[slots] == 0) & (slots > 0)

    def _top_up(self) -> None:
        # The table may have been emptied, or another process may have committed a lower id late.
        if self._stored.filter(id__lte=self._last).count() != np.count_nonzero(self._vector_ids):
            self._forget_vectors()
        new = self._stored.filter(id__gt=self._last).order_by("id").values_list("id", "digest", "values")
        for rows in raw_chunks(new, _CHUNK):
            ids, digests, values = zip(*rows, strict=True)
            if set(map(len, values)) != {self.space.size}:
                raise Unusable("A stored vector is damaged. `tradememory embed --afresh` makes them again.")
            vectors, slots = (
                np.frombuffer(b"".join(values), np.int8).reshape(len(ids), -1),
                self._slots_of(list(digests)),
            )
            self._vectors[slots], self._lengths[slots] = vectors, np.linalg.norm(vectors, axis=1)
            self._vector_ids[slots], self._last = ids, ids[-1]

    def _slots_of(self, digests: list[str]) -> NDArray[np.intp]:
        slots = np.array([self._slots[digest] for digest in digests], np.intp)
        if len(self._slots) > len(self._vectors):
            more = (0, len(self._slots) * 5 // 4 - len(self._vectors))
            self._vectors = np.pad(self._vectors, (more, (0, 0)))
            self._lengths, self._vector_ids = np.pad(self._lengths, more), np.pad(self._vector_ids, more)
        return slots

    def _forget_vectors(self) -> None:
        self._vectors = np.zeros((len(self._slots), self.space.size), np.int8)
        self._lengths = np.zeros(len(self._slots))
        self._vector_ids = np.zeros(len(self._slots), np.int64)
        self._last = 0


class Shelves(LedgerCache[Space, Shelf]):
    def load(self, account: Account, question: Space, index: int) -> Shelf:
        return self.advance(Shelf(account, question), account, question, -1, index)

    def advance(self, shelf: Shelf, account: Account, question: Space, since: int, index: int) -> Shelf:
        if Rows.as_of(account, None).has_begun(Trade, since):
            shelf.add_trades(account, since, index)
        return shelf


shelves = Shelves()
