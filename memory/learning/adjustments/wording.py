"""An adjustment in the words that people read."""

from memory.amounts import plain
from memory.learning.patterns.observations import segment_name
from memory.models import Adjustment
from memory.risk import wording
from memory.risk.limits import SIZE_LIMITS


def change_in_words(row: Adjustment) -> str:
    if row.adjustment_type == Adjustment.DISABLE:
        return f"Retire {row.segment['strategy']}"
    trades = segment_name(row.segment) if row.segment else "All trades"
    if row.parameter == Adjustment.NO_LIMIT:
        change = "no general cut" if row.factor == 1 else f"{row.factor:.0%} of the size"
        return f"{trades}: {change}, once a size limit is set"
    limit = next(name for name in SIZE_LIMITS if name in row.parameter)
    scope = row.parameter.rpartition(limit)[2]
    old, new = (plain(value) + "%" * limit.endswith("percent") for value in (row.old_value, row.new_value))
    return f"{trades}: {wording.NAMES[limit].lower()}{scope} {old} → {new}"
