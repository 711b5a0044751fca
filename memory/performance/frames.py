"""The types of data frames, and the times in them. pandas is slow to import, so it loads only once a frame is made."""

from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memory.selection.entry_time import offsets

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pd.DataFrame"
Column: TypeAlias = "pd.Series[Any]"
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.signedinteger]


def begins_with(values: NDArray[Any], earlier: NDArray[Any]) -> bool:
    """Say whether nothing has changed but for values added at the end."""
    return np.array_equal(values[: len(earlier)], earlier, equal_nan=True)


def frame_time(moment: datetime) -> np.datetime64:
    """Frames hold times in UTC, with no zone."""
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None), "us")


def moment_of(time: Any) -> datetime:
    naive: Any = np.datetime64(time, "us").item()
    return naive.replace(tzinfo=UTC)


def local_times(times: Column, zone: tzinfo) -> Column:
    """Return the times as the account's clock showed them. pandas cannot convert to the `broker` zone by itself."""
    return times + _shifts(times.to_numpy(), zone).astype("timedelta64[us]")


def local_hours(moments: NDArray[np.datetime64], zone: tzinfo) -> NDArray[np.int64]:
    """Return the whole hours since 1970 on the account's clock, from which days and weekdays follow by division."""
    return (moments.view(np.int64) + _shifts(moments, zone)) // (3600 * 10**6)


def _shifts(moments: NDArray[np.datetime64], zone: tzinfo) -> NDArray[np.int64]:
    """Return the zone's offset at each moment, in microseconds."""
    if not len(moments):
        return np.empty(0, np.int64)
    micros = moments.view(np.int64)
    first, last = (moment_of(moments[at]) for at in (micros.argmin(), micros.argmax()))
    since, shifts = np.array(offsets(first, last, zone)).T * 10**6
    return shifts[since.searchsorted(micros, "right") - 1]
