"""Days, ISO weeks and months, in an account's time zone."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Self

from memory.inputs.zones import day_start
from memory.words import Mode, ReportType

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    report_type: str
    first: date
    last: date

    @classmethod
    def around(cls, report_type: str, day: date) -> Self:
        if report_type == ReportType.DAILY:
            return cls(report_type, day, day)
        if report_type == ReportType.WEEKLY:
            monday = day - day.weekday() * _DAY
            return cls(report_type, monday, monday + 6 * _DAY)
        first = day.replace(day=1)
        return cls(report_type, first, (first + 31 * _DAY).replace(day=1) - _DAY)

    @property
    def previous(self) -> Self:
        return self.around(self.report_type, self.first - _DAY)

    @property
    def name(self) -> str:
        if self.report_type == ReportType.WEEKLY:
            year, week, _ = self.first.isocalendar()
            return f"{year}-W{week:02}"
        return self.first.isoformat() if self.report_type == ReportType.DAILY else f"{self.first:%Y-%m}"

    def report_id(self, mode: str) -> str:
        return f"REFL-{self.name}" + ("" if mode == Mode.LIVE else f"-{mode}")

    def start(self, zone: tzinfo) -> datetime:
        return day_start(self.first, zone)

    def end(self, zone: tzinfo) -> datetime:
        """Its last moment."""
        return day_start(self.last + _DAY, zone) - timedelta(microseconds=1)
