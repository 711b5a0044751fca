"""JSON as RFC 8259 means it. Python's own parser also takes NaN, repeated keys and lone surrogates."""

import json
import math
import re
from decimal import Decimal, InvalidOperation
from typing import Any

from memory.errors import Invalid, TooLarge, quoted

MAX_DEPTH = 32
MAX_TEXT = 100_000
MAX_NUMBER_LENGTH = 100
MAX_VALUES = 1_500_000  # in a request. Each takes some hundred bytes once it is parsed

dumps = json.JSONEncoder(default=float, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_BLOCK = 2**16  # bytes that are counted at a time
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def loads(data: bytes) -> Any:
    """Parse JSON, with fractions as Decimal so that no digit of an amount is lost."""
    try:
        value = json.loads(
            data, object_pairs_hook=_object, parse_float=_fraction, parse_int=_integer, parse_constant=Decimal
        )
    except RecursionError:
        raise Invalid(f"The JSON is nested more than {MAX_DEPTH} levels deep.", code="too_deep") from None
    except UnicodeDecodeError as error:
        raise Invalid(f"The JSON is not valid UTF-8 at byte {error.start}.", code="bad_json") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Invalid(f"The JSON is malformed at {where}: {error.msg}.", code="bad_json") from None
    check(value)
    return value


def refuse_too_many_values(data: bytes) -> None:
    """Count without parsing, since a body of tiny items takes thirty times its size in memory."""
    if _marks_in(data) <= MAX_VALUES:
        return
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = quotes = 0
    for start in range(0, len(unescaped), _BLOCK):
        parts = unescaped[start : start + _BLOCK].split(b'"')
        marks += _marks_in(b"".join(parts[quotes % 2 :: 2]))  # every other part is outside of a text
        quotes += len(parts) - 1
        if marks > MAX_VALUES:
            raise TooLarge(f"The JSON has more than {MAX_VALUES:,} values. Send it in smaller batches.")


def _marks_in(data: bytes) -> int:
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def text_fault(text: str) -> str | None:
    """Why a text cannot be stored, if it cannot."""
    if len(text) > MAX_TEXT:
        return f"is longer than {MAX_TEXT:,} characters"
    if text.isascii() and "\x00" not in text:
        return None
    if found := _UNSTORABLE.search(text):
        return "contains a NUL character" if found[0] == "\x00" else "contains a lone surrogate"
    return None


def field_name(path: tuple[str | int, ...]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in path).removeprefix(".")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            field = None if text_fault(key) else field_name((key,))
            raise Invalid(f"Duplicate key {quoted(key)} in one object.", field=field, code="duplicate_key")
        fields[key] = value
    return fields


def _fraction(text: str) -> Decimal:
    # What is out of range becomes infinity here, so that check can name its field.
    try:
        return Decimal(text) if len(text) <= MAX_NUMBER_LENGTH else Decimal("Infinity")
    except InvalidOperation:
        return Decimal("Infinity")


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) <= MAX_NUMBER_LENGTH else Decimal("Infinity")


def check(value: Any, path: tuple[str | int, ...] = ()) -> None:
    """Refuse what cannot be stored. It also serves for a value that was parsed some other way."""
    if isinstance(value, str):
        if fault := text_fault(value):
            raise _fault(path, fault)
    elif isinstance(value, Decimal):
        if not math.isfinite(value):
            raise _fault(path, f"must be a finite number of at most {MAX_NUMBER_LENGTH} digits")
    elif isinstance(value, dict | list):
        if len(path) >= MAX_DEPTH:
            raise _fault(path[:3], f"is nested more than {MAX_DEPTH} levels deep", code="too_deep")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str) and (fault := text_fault(key)):
                raise _fault(path, f"has a key that {fault}")
            if not (type(item) is int or (type(item) is str and not text_fault(item))):  # most need no path made
                check(item, (*path, key))


def _fault(path: tuple[str | int, ...], fault: str, code: str | None = None) -> Invalid:
    field = field_name(path)
    return Invalid(f"{field or 'The JSON'} {fault}.", field=field or None, code=code)
