"""The field types of input schemas. A validator's message continues a sentence that starts with the field."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from audit import clock
from memory import words
from memory.amounts import MAX_DIGITS, MAX_PLACES, plain, rounded
from memory.errors import quoted
from memory.inputs.strict_json import MAX_TEXT, text_fault
from memory.inputs.zones import zone

_FLOAT_DIGITS = 17

CLOCK_SKEW = timedelta(minutes=1)
FIRST_YEAR, LAST_YEAR = 1970, 2200

# This equals UTC, and marks a time that may really be on a broker's clock.
ASSUMED_UTC = timezone(timedelta(), "assumed UTC")
NAME_THE_CLOCK = "MetaTrader's times are on the broker's clock, so add its zone, as in 2026.02.23 09:03:42 +02:00"
_METATRADER_TIME = re.compile(r"(\d{4}\.\d\d\.\d\d \d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?) ?([A-Za-z+-]\S{0,40})?", re.ASCII)

_DECIMAL = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
# Most numbers come within bounds and already in their one spelling.
_PLAIN = re.compile(rf"-?[1-9]\d{{0,{MAX_DIGITS - 1}}}(\.\d{{0,11}}[1-9])?|-?0\.\d{{0,11}}[1-9]|0", re.ASCII)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def number(value: Any) -> Decimal:
    text = str(value).strip()
    if _PLAIN.fullmatch(text):
        return Decimal(text)
    if len(text) > 200 or not _DECIMAL.fullmatch(text):
        raise ValueError(f"must be a finite number, not {quoted(value)}")
    amount = Decimal(text)
    if -MAX_PLACES <= amount.adjusted() < 0 and len(amount.as_tuple().digits) <= _FLOAT_DIGITS:
        amount = rounded(amount, MAX_PLACES)  # what a float leaves of 0.1 + 0.2 − 0.3
    whole, _, fraction = plain(amount).lstrip("-").partition(".")
    if len(whole) > MAX_DIGITS or len(fraction) > MAX_PLACES:
        raise ValueError(f"must have at most {MAX_DIGITS} digits before the point and {MAX_PLACES} after it")
    return Decimal(plain(amount))


def _number_that(holds: Callable[[Decimal], bool], demand: str) -> Callable[[Any], Decimal]:
    def check(value: Any) -> Decimal:
        amount = number(value)
        if not holds(amount):
            raise ValueError(f"must be {demand}, not {plain(amount)}")
        return amount

    return check


def _ordinal(value: Any) -> Decimal:
    is_whole = re.fullmatch("[0-9]{1,30}", str(value))
    return Decimal(str(value)) if is_whole else _not_negative(value)


def _number_schema(**bounds: float) -> WithJsonSchema:
    return WithJsonSchema({"anyOf": [{"type": "number", **bounds}, {"type": "string", "format": "decimal"}]})


positive = _number_that(lambda n: n > 0, "greater than 0")
_not_negative = _number_that(lambda n: n >= 0, "0 or more")
_fraction = _number_that(lambda n: 0 <= n <= 1, "between 0 and 1")
_percent = _number_that(lambda n: 0 < n <= 100, "above 0 and at most 100")
_multiple = _number_that(lambda n: 1 <= n <= 2, "between 1 and 2")
_count = _number_that(lambda n: 0 <= n < 10**9 and n == int(n), "a whole number from 0 to 999,999,999")
_AS_TEXT = PlainSerializer(plain, return_type=str, when_used="json")

Number = Annotated[Decimal, PlainValidator(number), _AS_TEXT, _number_schema()]
Positive = Annotated[Decimal, PlainValidator(positive), _AS_TEXT, _number_schema(exclusiveMinimum=0)]
NotNegative = Annotated[Decimal, PlainValidator(_not_negative), _AS_TEXT, _number_schema(minimum=0)]
Fraction = Annotated[Decimal, PlainValidator(_fraction), _AS_TEXT, _number_schema(minimum=0, maximum=1)]
Multiple = Annotated[Decimal, PlainValidator(_multiple), _AS_TEXT, _number_schema(minimum=1, maximum=2)]
Percent = Annotated[Decimal, PlainValidator(_percent), _AS_TEXT, _number_schema(exclusiveMinimum=0, maximum=100)]
# A venue's sequence number may be longer than any amount.
Ordinal = Annotated[Decimal, PlainValidator(_ordinal), _AS_TEXT, _number_schema(minimum=0)]
Count = Annotated[int, Field(ge=0), BeforeValidator(lambda value: int(_count(value)))]


def _date_or_time(value: Any) -> date | datetime:
    parsed = value if isinstance(value, date) else _from_iso(value)
    if not FIRST_YEAR <= parsed.year <= LAST_YEAR:
        raise ValueError(f"must be between the years {FIRST_YEAR} and {LAST_YEAR}")
    if not isinstance(parsed, datetime):
        return parsed
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _from_iso(value: Any) -> date | datetime:
    try:
        text = value.strip().upper()
        parsed = datetime.fromisoformat(text)
    except (AttributeError, ValueError):
        raise ValueError(f"must be ISO 8601, such as 2026-02-23T09:03:42Z, not {quoted(value)}") from None
    return parsed.date() if len(text) <= len("2026-02-23") else parsed


def _metatrader_time(value: Any) -> datetime | None:
    """The time, if it is spelt as MetaTrader does. A zone may follow it."""
    found = _METATRADER_TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    if found is None:
        return None
    try:
        written = datetime.fromisoformat(found[1].replace(".", "-", 2))
    except ValueError:
        raise ValueError(f"must be a real date and time, not {quoted(value)}") from None
    try:
        return written.replace(tzinfo=zone(found[2]) if found[2] else ASSUMED_UTC)
    except ValueError as error:
        raise ValueError(f"has a zone that {error}") from None


def _reported_moment(value: Any) -> datetime:
    """A past moment. MetaTrader's may come without a zone, and then the record must carry `clock_warnings`."""
    written = _metatrader_time(value)
    if written is None or written.tzinfo is not ASSUMED_UTC:
        return past_moment(value)
    try:
        return past_moment(written).replace(tzinfo=ASSUMED_UTC)
    except ValueError as error:
        raise ValueError(f"{error}. {NAME_THE_CLOCK}") from None


def past_moment(value: Any) -> datetime:
    written = _metatrader_time(value)
    if written and written.tzinfo is ASSUMED_UTC:
        raise ValueError(f"needs a zone. {NAME_THE_CLOCK}")
    parsed = _date_or_time(written or value)
    if not isinstance(parsed, datetime):
        raise ValueError("needs a time of day as well as a date")
    if parsed > clock.now() + CLOCK_SKEW:
        raise ValueError(f"is in the future ({parsed:%Y-%m-%d %H:%M:%S} UTC)")
    return parsed


def _bound(value: Any) -> date | datetime:
    if isinstance(value, str):
        # An unescaped + in a query string arrives as a space.
        value = re.sub(r"(T[\d:.]+) (\d\d:?\d\d)$", r"\1+\2", value[:100])
    return _date_or_time(value)


_TIME_SCHEMA = WithJsonSchema({"type": "string", "format": "date-time"})
PastMoment = Annotated[datetime, PlainValidator(past_moment), _TIME_SCHEMA]
ReportedMoment = Annotated[datetime, PlainValidator(_reported_moment), _TIME_SCHEMA]
DateOrTime = Annotated[date | datetime, PlainValidator(_bound), WithJsonSchema({"type": "string"})]


def _storable(value: Any) -> Any:
    if isinstance(value, str) and (fault := text_fault(value)):
        raise ValueError(fault)
    return value


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _one_line(text: str) -> str:
    text = _filled(text).strip()
    if _CONTROL.search(text):
        raise ValueError("must not contain line breaks or control characters")
    return text


def as_label(text: str) -> str:
    """Return as much of a text as a Label holds."""
    return " ".join(_CONTROL.sub(" ", text).split())[:200].strip()


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"must name an encoding such as utf-8, cp1252 or gbk, not {quoted(name)}") from None
    return name


def _matching(pattern: str, demand: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"must be {demand}, not {quoted(text)}")
        return text

    return AfterValidator(check)


Text = Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(_storable)]
FilledText = Annotated[Text, AfterValidator(_filled)]
Label = Annotated[str, Field(max_length=200), BeforeValidator(_storable), AfterValidator(_one_line)]
Symbol = Annotated[Label, AfterValidator(str.upper)]
Encoding = Annotated[Label, AfterValidator(_encoding)]
Id = Annotated[Label, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
# A browser would read an id of dots as a step up the address of its page.
TradeId = Annotated[Id, _matching(r"(?!\.\.?$).*", "more than dots")]
# Shorter, because the server makes trade ids from these.
VenueId = Annotated[Id, _matching(r".{1,150}", "at most 150 characters")]
# Only its small letter tells pence from pounds.
_MINOR_UNITS = {"GBp": "GBX", "ZAc": "ZAC", "ILa": "ILA"}
Currency = Annotated[
    Label,
    AfterValidator(lambda code: _MINOR_UNITS.get(code, code).upper()),
    _matching(r"[A-Z0-9]{2,12}", "a code such as USD or USDT"),
]
AccountName = Annotated[
    Label,
    AfterValidator(str.lower),
    _matching(r"[a-z0-9][a-z0-9._-]{0,63}", "up to 64 letters, digits, dots, dashes or underscores"),
]
ZoneName = Annotated[Label, AfterValidator(lambda name: str(zone(name)))]


def any_case(**synonyms: str) -> BeforeValidator:
    def fold(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        word = value.strip().lower()
        return synonyms.get(word, word)

    return BeforeValidator(fold)


Direction = Annotated[words.Direction, any_case(buy="long", sell="short")]
Market = Annotated[words.Market, any_case(perpetual="perp", futures="future")]
Mode = Annotated[words.Mode, any_case()]
Side = Annotated[words.Side, any_case()]
LowerLabel = Annotated[Label, AfterValidator(str.lower)]
DecisionType = Annotated[words.DecisionType, any_case(**{word.lower(): word for word in words.DecisionType.values})]
