"""Closed trades as columns, for statistics. These are floats: exact totals come from `totals`."""

from typing import Any

import pandas as pd
from django.db.models import FloatField, QuerySet
from django.db.models.functions import Cast

from memory.models import Trade
from memory.words import Status

_LABELS = ["key", "at", "result", "symbol", "strategy", "strategy_key", "session", "direction"]
_NUMBERS = ["net_pnl", "r"]


def frame(rows: QuerySet[Any], labels: list[str], numbers: list[str]) -> pd.DataFrame:
    """Rows in order of time. Keys break ties here, because databases sort text differently."""
    floats = [Cast(name, FloatField()) for name in numbers]
    table = pd.DataFrame(list(rows.values_list(*labels, *floats)), columns=labels + numbers)
    table = table.astype(dict.fromkeys(numbers, float)).assign(at=pd.to_datetime(table["at"], utc=True))
    return table.sort_values(["at", "key"], ignore_index=True)


def closed_trades(trades: QuerySet[Trade]) -> pd.DataFrame:
    return frame(trades.filter(status=Status.CLOSED, net_pnl__isnull=False), _LABELS, _NUMBERS)
