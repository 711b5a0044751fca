"""Days, ISO weeks and months, in an account's time zone."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Self

from memory.inputs.zones import day_start
from memory.words import Mode, ReportType

_DAY = timedelta(days=1)
_REPORT_ID = re.compile(r"REFL-([12]\d{3})-(?:W(\d\d)|(\d\d)(?:-(\d\d))?)(?:-[a-z]+)?")


def mode_of_report(report_id: str) -> str:
    ending = report_id.rpartition("-")[2]
    return ending if ending in Mode.values else Mode.LIVE.value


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

    @classmethod
    def of_report(cls, report_id: str) -> Self:
        """Raise ValueError for what is no report's id."""
        if found := _REPORT_ID.fullmatch(report_id):
            year, week, month, day = found.groups()
            if week:
                period = cls.around(ReportType.WEEKLY, date.fromisocalendar(int(year), int(week), 1))
            else:
                report_type = ReportType.DAILY if day else ReportType.MONTHLY
                period = cls.around(report_type, date(int(year), int(month), int(day or 1)))
            if period.report_id(mode_of_report(report_id)) == report_id:
                return period
        raise ValueError(f"{report_id} is not the id of a report")

    @property
    def title(self) -> str:
        """As a trader would say it."""
        if self.report_type == ReportType.MONTHLY:
            return f"{self.first:%B %Y}"
        opening = "Week of" if self.report_type == ReportType.WEEKLY else f"{self.first:%A}"
        return f"{opening} {self.first.day} {self.first:%B %Y}"

    @property
    def unit(self) -> str:
        return {ReportType.DAILY: "day", ReportType.WEEKLY: "week"}.get(ReportType(self.report_type), "month")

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
