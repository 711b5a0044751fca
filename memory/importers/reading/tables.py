"""Finding the tables among a file's rows, and reading their cells with errors that name the row."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from functools import cache, cached_property
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from memory.errors import Invalid, quoted
from memory.importers.reading import numbers, times
from memory.importers.reading.rows import Cell, Row
from memory.inputs import fields, zones
from memory.inputs.strict_json import text_fault
from memory.models import AccountSettings

T = TypeVar("T")

CURRENCIES = "usd[tc]?|busd|eur|gbp|gbx|jpy|chf|aud|nzd|cad|sgd|hkd|inr|cny|brl|pln|sek|nok|try|zar|krw|btc|eth"

_FEWEST_HEADINGS = 6
_MOST_FIGURES = 2  # in a header
_STATED_ZONE = re.compile(r"(?<![a-z])(?:utc|gmt)(\s?[-+]\d\d?(?::?\d\d)?)?")
# Nearly every cell of a large file. Three decimals are left out, since they could be thousands.
_PLAIN = re.compile(r"-?[0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,15}))?")
_TWO_DIGITS = re.compile(r"\d\d")
_NO_AMOUNTS = ("time", "expiry", "comment", "ticket", "symbol")
_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}
_BLANKS = ("", "-", "--", "—", "–", "n/a", "na", "null", "none")


@dataclass(frozen=True)
class Options:
    """What the user says about a file, where the file does not."""

    currency: str  # the user's, or else the account's
    timezone: tzinfo | None = None
    date_order: times.DateOrder | None = None
    symbol: str | None = None
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the heading of each field
    market: str | None = None
    given_currency: str | None = None
    default_currency: str | None = None  # the platform's, for where neither the user nor a symbol names one
    platform_zone: tzinfo | None = None  # the only one that the platform writes
    source_account: str | None = None
    settings: AccountSettings = field(default_factory=AccountSettings)
    account_zone: tzinfo = UTC
    decimal_mark: str | None = None
    clock: str | None = None  # the time of day of fills that have only a date
    takes_map: bool = False  # so a refusal may point to --map


def heading_of(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:200]).casefold().replace("%", "pct").replace("(value)", "value")
    return re.sub(rf"[(\[].*[)\]]|[\s_]({CURRENCIES})$|[\W_]", "", text)


@dataclass
class Section:
    """A header and the rows under it, up to the next header."""

    header: Row
    rows: list[Row] = field(default_factory=list)
    spelling: Callable[[str], str] = heading_of
    later_titles: list[Row] = field(default_factory=list)  # of the other tables under it

    @cached_property
    def headings(self) -> dict[int, str]:
        """By position, without case, spaces, punctuation or a unit or currency."""
        return {at: self.spelling(str(cell)) for at, cell in enumerate(self.header.cells) if cell}

    def columns(self, names: dict[str, Sequence[str]]) -> dict[str, int]:
        """Where each field is. A heading that two fields share, such as Time, goes to them in order."""
        found: dict[str, int] = {}
        for at, heading in self.headings.items():
            if name := next((name for name in names if heading in names[name] and name not in found), None):
                found[name] = at
        return found


def sections(rows: list[Row], names: dict[str, Sequence[str]]) -> Iterator[Section]:
    """A header is a row of words that are `names`, or in any language, that stands first or under a title.

    Other rows of words, such as units or a remark, stay in their section so that they do not cut it short.
    """
    section, under_title = None, True
    for row in rows:
        cells, begun = row.filled, Section(row)
        words = _words_among(cells)
        if section and section.header.cells == row.cells:
            continue  # the header again, at the top of a printed page
        if words >= _FEWEST_HEADINGS and (
            len(begun.columns(names)) >= _FEWEST_HEADINGS or (words == len(cells) and (under_title or not section))
        ):
            if section:
                yield section
            section = begun
        elif section:
            section.rows.append(row)
        under_title = len(cells) == 1
    if section:
        yield section


def _words_among(cells: Sequence[Cell]) -> int:
    """Give up with 0 once there are too many figures for a header, as there are in nearly every row."""
    figures = 0
    for cell in cells:
        if not isinstance(cell, str) or _TWO_DIGITS.search(cell):
            figures += 1
            if figures > _MOST_FIGURES:
                return 0
    return len(cells) - figures


def zone_in(heading: Cell) -> tzinfo | None:
    stated = _STATED_ZONE.search(str(heading).lower())
    return zones.zone((stated[1] or "utc").strip()) if stated else None


def _keep_the_same_time(one: tzinfo, other: tzinfo) -> bool:
    seasons = [datetime(2025, month, 15, tzinfo=UTC) for month in (1, 7)]
    return all(at.astimezone(one).utcoffset() == at.astimezone(other).utcoffset() for at in seasons)


_adapter = cache(TypeAdapter)


@dataclass
class Table:
    section: Section
    columns: dict[str, int]
    options: Options
    warnings: list[str]
    usual_order: times.DateOrder | None = None  # of the platform's dates, for where none shows its order
    _marks: dict[str, set[str]] = field(default_factory=dict)

    def cell(self, row: Row, name: str) -> Cell:
        return row[self.columns.get(name)]

    def heading(self, name: str) -> Cell:
        return self.section.header[self.columns[name]]

    def word(self, row: Row, name: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", str(self.cell(row, name))).lower().split())

    def text(self, row: Row, name: str) -> str:
        cell = self.cell(row, name)
        text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
        if fault := text_fault(text):
            raise self.fault(row, name, fault)
        return text

    def id(self, row: Row, name: str) -> str:
        return self.read(row, name, numbers.read_id)

    def number(self, row: Row, name: str) -> Decimal:
        return self.read(row, name, lambda cell: self._number(cell, name))

    def positive(self, row: Row, name: str) -> Decimal:
        return self.read(row, name, lambda cell: fields.positive(self._number(cell, name)))

    def optional_number(self, row: Row, name: str) -> Decimal | None:
        if name not in self.columns:
            return None
        if isinstance(cell := self.cell(row, name), str) and _PLAIN.fullmatch(cell):
            return Decimal(cell)
        return None if self.word(row, name) in _BLANKS else self.number(row, name)

    def time(self, row: Row, name: str, not_before: datetime | None = None) -> datetime:
        def moment(cell: Cell) -> datetime:
            written = times.read_time(cell, self._date_orders)
            if written.tzinfo is None and fields.FIRST_YEAR <= written.year <= fields.LAST_YEAR:
                written, remark = times.placed(written, self.zone, not_before)
                if remark:
                    self.warnings.append(f"row {row.number}: {remark}")
            return fields.past_moment(written)

        return self.read(row, name, moment)

    def written_time(self, row: Row, name: str) -> str:
        """As the file's clock showed it, so that it is the same under any --timezone."""
        written = self.read(row, name, lambda cell: times.read_time(cell, self._date_orders))
        return written.replace(tzinfo=None).isoformat()

    def day(self, row: Row, name: str) -> datetime:
        """Noon stands for a date with no time, so that it is the same date in most zones."""
        written = self.read(row, name, lambda cell: times.read_time(f"{cell} 12:00", self._date_orders))
        self.read(row, name, lambda cell: fields.past_moment(written.replace(hour=0, tzinfo=zones.zone("+14"))))
        return written.replace(tzinfo=self.options.account_zone).astimezone(UTC)

    def date(self, row: Row, name: str) -> date:
        """Return the day as written, with or without a time. It may be in the future, as an expiry is."""

        def day(cell: Cell) -> date:
            if not isinstance(cell, datetime):
                # An expiry may be written 17APR26, or 17 APR 26 (Weeklys).
                cell = re.sub(r"^(\d\d?)([A-Za-z]{3})(\d+)", r"\1 \2 \3", self.text(row, name).partition(" (")[0])
            return times.read_time(f"{cell} 12:00" if times.is_day(cell) else cell, self._date_orders).date()

        return self.read(row, name, day)

    def checked(self, row: Row, name: str, kind: Any, fallback: str | None = None) -> Any:
        """Its text, as one of the types in `fields`."""
        if not (text := self.text(row, name) or fallback):
            raise self.fault(row, name, "is empty" if name in self.columns else f"is no column here; give --{name}")
        try:
            return _adapter(kind).validate_python(text)
        except ValidationError as error:
            complaint = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input should", "must")
            raise self.fault(row, name, complaint) from None

    def symbol(self, row: Row) -> str:
        return str(self.checked(row, "symbol", fields.Symbol, self.options.symbol))

    def check_shape(self, row: Row) -> None:
        """A stray delimiter or a cut would otherwise be read as other figures."""
        beyond = row.cells[max(self.section.headings) + 1 :]
        if any(cell != "" for cell in beyond) or (row.delimiter and len(row.cells) > self._width):
            raise Invalid(f"row {row.number} has more cells than the header; is a delimiter inside a value unquoted?")
        if row.unterminated and len(row.cells) <= max(self.section.headings):
            raise Invalid(f"row {row.number} has fewer cells than the header and ends the file, which was cut short")

    @cached_property
    def _width(self) -> int:
        """The header's, unless the rows all end in a delimiter that it lacks."""
        widths = [len(row.cells) for row in self.section.rows if len(row.filled) > 1]
        return max(len(self.section.header.cells), min(widths) if len(widths) > 1 else 0)

    def read(self, row: Row, name: str, parse: Callable[[Cell], T]) -> T:
        cell = self.cell(row, name)
        if cell == "":
            raise self.fault(row, name, "is empty")
        try:
            return parse(cell)
        except ValueError as error:
            raise self.fault(row, name, str(error)) from None

    def fault(self, row: Row, name: str, complaint: str) -> Invalid:
        heading = "".join(filter(str.isprintable, str(self.section.header[self.columns.get(name)] or name)))
        return Invalid(f"row {row.number}: {heading[:60]} {complaint}", field=name)

    def _number(self, cell: Cell, name: str) -> Decimal:
        if isinstance(cell, str) and _PLAIN.fullmatch(cell):
            return Decimal(cell)
        if isinstance(cell, str) and name.endswith("price"):
            cell = cell.removesuffix("%").rstrip()  # of a bond's face value
        if not numbers.is_ambiguous(cell):
            return numbers.read_number(cell, set())
        if self.options.decimal_mark:
            return numbers.read_number(cell, {self.options.decimal_mark})
        if name not in self._marks:
            # The cell's own column speaks first: a spreadsheet may have respelt only some columns.
            amounts = [other for other in self.columns if not other.endswith(_NO_AMOUNTS)]
            own = numbers.decimal_marks(self._cells([name]))
            self._marks[name] = own or numbers.decimal_marks(self._cells(amounts))
        marks = self._marks[name]
        if len(marks) > 1 or (not marks and ("," in str(cell) or self._may_group_with_points)):
            way = (
                "give --map decimal=point or decimal=comma"
                if self.options.takes_map
                else "save it with a decimal point and commas between cells"
            )
            raise ValueError(f"is {quoted(cell)}, which may have decimals or thousands; {way}")
        return numbers.read_number(cell, marks)

    @cached_property
    def _may_group_with_points(self) -> bool:
        """Where 1.000 is a thousand, spreadsheets put semicolons between cells, and dates read 13.02.2026."""
        delimiter = self.section.header.delimiter
        dates = self._cells([name for name in self.columns if name.endswith("time")])
        return delimiter == ";" or (
            delimiter in ("\t", "|") and any(re.match(r"\d\d?\.\d\d?\.\d\d", str(cell)) for cell in dates)
        )

    def _cells(self, names: list[str]) -> Iterator[Cell]:
        return (self.cell(row, name) for row in self.section.rows for name in names)

    @cached_property
    def _date_orders(self) -> set[times.DateOrder]:
        if self.options.date_order:
            return {self.options.date_order}
        cells = list(self._cells([name for name in self.columns if name.endswith(("time", "date", "expiry"))]))
        shown, usual = times.date_orders(cells), self.usual_order
        if usual is None or not (shown == set() or {usual} < shown):
            return shown
        if shown or any(first != second for first, second, _ in times.numbered_dates(cells)):
            taken = f"its dates were taken as {_FIRST[usual]} first"
            self.warnings.append(f"{taken}, as this platform writes them; --date-order changes that")
        return {usual}

    @cached_property
    def zone(self) -> tzinfo:
        """The one that a heading such as Date(UTC) states, or the platform's, or else the user's."""
        for name, at in self.columns.items():
            heading = self.section.header[at]
            if name.endswith("time") and (stated := zone_in(heading)):
                if self.options.timezone and not _keep_the_same_time(stated, self.options.timezone):
                    self.warnings.append(
                        f"--timezone was not used, since the heading {quoted(heading)} states the zone. If its times "
                        "are in yours, take the zone out of that heading"
                    )
                return stated
        if fixed := self.options.platform_zone:
            if self.options.timezone and not _keep_the_same_time(fixed, self.options.timezone):
                self.warnings.append(f"--timezone was not used, since this platform writes its times in {fixed}")
            return fixed
        if self.options.timezone is None:
            raise Invalid(
                "its times have no zone. Give --timezone: `broker` for New York time plus seven hours, which most "
                "MetaTrader servers keep, or a name such as Europe/London, or an offset such as +02:00",
                field="timezone",
            )
        return self.options.timezone
