"""Columns that only grow. A view taken earlier stays as it was, so readers need no lock and a top-up copies nothing."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class ColumnStore:
    """A label is stored as a number, which is its position in `labels`."""

    def __init__(self, types: dict[str, DTypeLike], labels: Sequence[str]) -> None:
        self.size = 0
        self.labels: dict[str, dict[Any, int]] = {name: defaultdict(count().__next__) for name in labels}
        self._arrays = {name: np.empty(0, kind) for name, kind in (types | dict.fromkeys(labels, np.int8)).items()}

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name][: self.size]

    def views(self) -> dict[str, NDArray[Any]]:
        return {name: self[name] for name in self._arrays}

    def append(self, columns: dict[str, Sequence[Any]]) -> None:
        for name, array in self._arrays.items():
            values, kind = columns[name], array.dtype
            if name in self.labels:
                values = list(map(self.labels[name].__getitem__, values))
                kind = np.min_scalar_type(-len(self.labels[name]) - 2)
            elif kind == np.int64 and set(map(type, values)) - {int}:
                kind = np.dtype(object)  # numpy would silently cut the fraction off a Decimal
            stop = self.size + len(values)
            if stop > len(array) or kind != array.dtype:
                self._arrays[name] = np.empty(stop + stop // 4, kind)
                self._arrays[name][: self.size] = array[: self.size]
            self._arrays[name][self.size : stop] = values
        self.size = stop
