"""Memory settings: the admin, where people edit notes, limits and who may do what."""

# Each module registers its pages with the site as it is imported.
from memory.admin import (  # noqa: F401
    accounts,
    adjustments,
    alerts,
    candles,
    checks,
    corrections,
    desks,
    evaluation,
    imports,
    instruments,
    jobs,
    limits,
    links,
    notes,
    oversight,
    people,
    sample,
    trades,
    voids,
)
from memory.admin.base import site
from memory.admin.connections import editing, listing  # noqa: F401
from memory.admin.journal import days, note_page, plans, trades_by_hand  # noqa: F401

__all__ = ["site"]
