"""Times as platforms and spreadsheets spell them, and their place in a time zone."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal

from audit import clock
from memory.errors import quoted
from memory.importers.reading.rows import Cell
from memory.inputs.zones import zone

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_PART = r"([0-9]{1,4}|[a-z]{3,9})"
_DATE = rf"{_PART}([-./ ])\s?{_PART}[-./, ]\s?([0-9]{{1,4}})"
_MOMENT = re.compile(
    rf"{_DATE}\.?(?:t|,?\s+| - )(?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{2}})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]{1,9}))?)?\s*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?P<zone>z|utc|gmt|(?:utc|gmt)?[-+][0-9]{1,2}(?::?[0-9]{2})?)?"
)
# Nearly every time of a large file. It has nothing to spell out.
_ISO = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ](?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?"
    r"(?:Z|[-+](?:0[0-9]|1[0-4]):[0-5][0-9])?"
)
_DAY = re.compile(_DATE)
_COMPACT = re.compile(r"([12][0-9]{3})([01][0-9])([0-3][0-9])(?=$|[^0-9]|[0-9]{6}(?:$| [a-z])|[0-9]{2}:)")
_CLOCK = re.compile(r"(?<=[0-9]{2})(?:[;t]|,? ?)([0-2][0-9])([0-5][0-9])([0-5][0-9])(?=$| [a-z]|z)")
_EPOCH = re.compile(r"([0-9]{10})([0-9]{3}|[0-9]{6}|[0-9]{9})?(?:\.([0-9]{1,9}))?")
# Interactive Brokers puts a semicolon, a comma, a space or nothing between any of its dates and the time.
_JOINED = re.compile(
    r"([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}/[0-9]{2}/(?:[0-9]{2}){1,2}|[0-9]{2}-[a-z]{3}-(?:[0-9]{2}){1,2})"
    r"[;,]? ?([0-2][0-9])(:?)([0-5][0-9])\3([0-5][0-9])(?=$| [a-z])"
)
# CST, IST and BST are left out, since each names several zones.
_ABBREVIATIONS = {
    **{"est": "-05:00", "edt": "-04:00", "cdt": "-05:00", "mdt": "-06:00", "pst": "-08:00", "pdt": "-07:00"},
    **{"mst": "-07:00", "cet": "+01:00", "cest": "+02:00", "eet": "+02:00", "eest": "+03:00"},
    **{"hkt": "+08:00", "sgt": "+08:00", "jst": "+09:00", "aest": "+10:00", "aedt": "+11:00"},
}
_ABBREVIATION = re.compile(f"({'|'.join(_ABBREVIATIONS)})$")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_SERIAL_DATE = re.compile(r"[2-7][0-9]{4}")
_PART_OF_A_DAY = re.compile(r"0\.[0-9]+")
_SPREADSHEET_DAY = re.compile(r"[2-7][0-9]{4}[.,][0-9]+")


def _spelt(cell: Cell) -> str:
    """With 20130401;093406 and the like spelt out."""
    if isinstance(cell, str) and _ISO.fullmatch(cell):
        return cell.lower()
    text = unicodedata.normalize("NFKC", f"{cell:.15g}" if isinstance(cell, float) else str(cell)[:100]).lower()
    if compact := _COMPACT.match(text):
        text = "-".join(compact.groups()) + text[compact.end() :]
    if joined := _JOINED.match(text):
        text = joined.expand(r"\1 \2:\4:\5") + text[joined.end() :]
    elif re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        text = _CLOCK.sub(r" \1:\2:\3", text, count=1).replace(";", " ")
    return _ABBREVIATION.sub(lambda found: _ABBREVIATIONS[found[1]], text) if text.endswith("t") else text


def is_day(cell: Cell) -> bool:
    """A date with no time."""
    return isinstance(cell, str) and bool(_DAY.fullmatch(_spelt(cell)))


def has_zone(cell: Cell) -> bool:
    """Whether it is a moment by itself, in any zone."""
    if isinstance(cell, datetime):
        return cell.tzinfo is not None
    text = _spelt(cell)
    found = _MOMENT.fullmatch(text)
    return bool(_EPOCH.fullmatch(text) or (found and found["zone"]))


def looks_like_date(cell: Cell) -> bool:
    found = _DAY.match(_spelt(cell)) if isinstance(cell, str) else None
    return isinstance(cell, datetime) or bool(found and (found[1].isdigit() or found[3].isdigit()))


def day_as_text(cell: Cell) -> Cell:
    """Spell out a date that a spreadsheet keeps as a whole number, or as midnight."""
    if isinstance(cell, datetime):
        return f"{cell:%Y-%m-%d}"
    text = _spelt(cell)
    return f"{_SPREADSHEET_EPOCH + timedelta(days=int(text)):%Y-%m-%d}" if _SERIAL_DATE.fullmatch(text) else cell


def clock_as_text(cell: Cell) -> Cell:
    """Spell out a time of day that a spreadsheet keeps as a part of a day."""
    text = _spelt(cell).replace(",", ".")
    if not _PART_OF_A_DAY.fullmatch(text):
        return cell
    return f"{_SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86400)):%H:%M:%S}"


def numbered_dates(cells: Iterable[Cell]) -> set[tuple[int, int, int]]:
    """The dates among these cells that are three numbers, and do not begin with a whole year."""
    found = (_DAY.match(_spelt(cell)) for cell in cells)
    return {
        (int(one[1]), int(one[3]), int(one[4]))
        for one in found
        if one and one[1].isdigit() and one[3].isdigit() and len(one[1]) <= 2
    }


def date_orders(cells: Iterable[Cell]) -> set[DateOrder]:
    """The orders that these cells point to, as 13/02/2026 does. 26-03-12 may be two."""
    dates = numbered_dates(cells)
    orders: set[DateOrder] = set()
    if any(first > 12 for first, _, _ in dates):
        orders.add("dmy")
    if any(second > 12 for _, second, _ in dates):
        orders.add("mdy")
    if orders == {"dmy"} and _is_likelier_year_first(dates):
        orders.add("ymd")
    return orders


def _is_likelier_year_first(dates: set[tuple[int, int, int]]) -> bool:
    """Whether that reading is in the past, and puts the dates closer together or, for one day, nearer to today."""
    year_first, day_first = _as_days(dates), _as_days({one[::-1] for one in dates})
    if not year_first or year_first[-1] > clock.now().date() + timedelta(days=1):
        return False
    if not day_first:
        return True
    if len(dates) == 1:
        return year_first > day_first
    return year_first[-1] - year_first[0] < day_first[-1] - day_first[0]


def _as_days(dates: set[tuple[int, int, int]]) -> list[date]:
    try:
        return sorted(date(2000 + year, month, day) for year, month, day in dates)
    except ValueError:
        return []


def read_time(cell: Cell, orders: set[DateOrder]) -> datetime:
    """The time as written, with a zone only if it names one."""
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, str) and _ISO.fullmatch(cell):
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            raise _junk(cell) from None
    text = _spelt(cell)
    if _SPREADSHEET_DAY.fullmatch(text) or _SERIAL_DATE.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if epoch := _EPOCH.fullmatch(text):
        fraction = ((epoch[2] or "") + (epoch[3] or "")).ljust(6, "0")[:6]
        return datetime.fromtimestamp(int(epoch[1]), UTC).replace(microsecond=int(fraction))
    found = _MOMENT.fullmatch(text)
    if not found:
        raise _junk(cell)
    year, month, day = _date_parts(found, orders)
    hour = int(found["hour"])
    if found["half"] and hour > 12:
        raise _junk(cell)
    try:
        return datetime(
            int(year) + (0 if len(year) > 2 else 2000 if int(year) < 70 else 1900),
            int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1,
            int(day),
            hour % 12 + 12 * found["half"].startswith("p") if found["half"] else hour,
            int(found["minute"]),
            int(found["second"] or 0),
            int((found["fraction"] or "").ljust(6, "0")[:6]),
            tzinfo=zone("utc" if found["zone"] in ("z", "gmt") else found["zone"]) if found["zone"] else None,
        )
    except ValueError:
        raise _junk(cell) from None


def _junk(cell: Cell) -> ValueError:
    return ValueError(f"must be a date and time such as 2026.02.23 09:03:42, not {quoted(cell)}")


def _date_parts(found: re.Match[str], orders: set[DateOrder]) -> tuple[str, str, str]:
    first, separator, second, third = found.group(1, 2, 3, 4)
    if len(first) == 4 and first.isdigit():
        return first, second, third
    if first.isalpha() or second.isalpha():
        return (third, first, second) if first.isalpha() else (third, second, first)
    # Nobody writes the month first with dots.
    orders = orders or ({"dmy"} if separator == "." or int(first) == int(second) else set())
    if orders == {"ymd"}:
        return first, second, third
    if "ymd" in orders:
        raise ValueError(f"is {quoted(found[0])}, which may be day or year first; give --date-order dmy or ymd")
    if len(orders) != 1:
        raise ValueError(f"is {quoted(found[0])}, which may be day or month first; give --date-order dmy or mdy")
    return (third, second, first) if "dmy" in orders else (third, first, second)


def placed(local: datetime, where: tzinfo, not_before: datetime | None = None) -> tuple[datetime, str]:
    """The moment in UTC, and a remark if a change of the clocks makes it a choice."""
    first, second = (local.replace(tzinfo=where, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first == second:
        return first, ""
    chosen = second if not_before and first < not_before <= second else first
    happens = "occurs twice" if first < second else "does not exist"
    return chosen, f"{local} {happens} in {where}; it was taken as {chosen:%H:%M:%S} UTC"
