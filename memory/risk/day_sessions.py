"""The spellings of a session among a day's trades. They turn a count of a session into one of a column."""

from datetime import datetime

from memory import sessions
from memory.facts.rows import Rows
from memory.models import Trade


class DaySessions:
    """For one transaction. It reads each day once, and adds the spelling of each trade that it is asked about."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._by_day: dict[tuple[str, datetime, datetime], set[str]] = {}
        self._asked: set[str] = set()

    def spellings(self, session: str, mode: str, start: datetime, end: datetime) -> frozenset[str]:
        day = (mode, start, end)
        if day not in self._by_day:
            trades = self._rows.find(Trade, ("key", "session"), mode=mode, opened_at__gte=start, opened_at__lt=end)
            self._by_day[day] = {trade.session for trade in trades}
        self._asked.add(session)
        key = sessions.key(session)
        return frozenset(one for one in self._by_day[day] | self._asked if sessions.key(one) == key)
