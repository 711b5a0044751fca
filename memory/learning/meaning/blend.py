"""Joining the share of a query's words that a trade has with the model's cosine. Pure."""

import numpy as np

from memory.performance.frames import Floats, Mask

UNRELATED = 0.15  # the usual cosine of two texts about trading that have nothing else in common


def blend(shares: Floats, cosines: Floats, contradicts: Mask) -> Floats:
    """Closeness makes up that part of what the words lack. A cosine is NaN for a trade without a vector."""
    closeness = np.clip((cosines - UNRELATED) / (1 - UNRELATED), 0, 1)
    if (unread := np.isnan(closeness)).any():
        closeness[unread] = np.maximum(_as_their_peers(shares, closeness, unread), shares[unread])
    # "London, no breakout" and "London breakout" are still close to the model, so there it has no say.
    closeness[contradicts] = 0
    return shares + (1 - shares) * closeness


def _as_their_peers(shares: Floats, closeness: Floats, unread: Mask) -> Floats:
    """For each trade without a vector, the mean closeness of those with one that share as many words."""
    kinds, kind = np.unique(shares, return_inverse=True)
    sums = np.bincount(kind[~unread], closeness[~unread], len(kinds))
    counts = np.bincount(kind[~unread], minlength=len(kinds))
    return (sums / np.maximum(counts, 1))[kind[unread]]
