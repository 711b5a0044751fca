"""The base of every input schema, and its failures as one clear message."""

import hashlib
import json
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    GetJsonSchemaHandler,
    ValidationError,
    ValidatorFunctionWrapHandler,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails

from memory.amounts import plain
from memory.errors import Invalid, TooLarge, quoted
from memory.inputs.fields import ASSUMED_UTC, NAME_THE_CLOCK
from memory.inputs.strict_json import dumps, field_name

_WORDING = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "model_type": "must be a JSON object",
    "dict_type": "must be a JSON object",
    "list_type": "must be a list",
    "string_type": "must be text",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "string_too_long": "is longer than {max_length:,} characters",
    "too_long": "has more than {max_length:,} items",
    "too_short": "must not be empty",
    "value_error": "{error}",
}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    batches: ClassVar[dict[str, int]] = {}  # for a list of records, the most that one request may bring

    @classmethod
    def parse(cls, data: Any) -> Self:
        cls.refuse_too_many(data)
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise _first_problem(error.errors()) from None

    @classmethod
    def refuse_too_many(cls, data: Any) -> None:
        for name, most in cls.batches.items():
            if isinstance(data, dict) and isinstance(data.get(name), list) and len(data[name]) > most:
                raise TooLarge(f"{name} has more than {most:,} items.", field=name)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /) -> dict[str, Any]:
        """Give bounds their names in JSON Schema. pydantic keeps its own for a bound that follows a validator."""
        schema = handler(core_schema)
        for field in handler.resolve_ref_schema(schema).get("properties", {}).values():
            for option in (field, *field.get("anyOf", [])):
                for name in option.keys() & _BOUNDS.keys():
                    option[_BOUNDS[name]] = option.pop(name)
        return schema


class Request(Input):
    """What a program sends. Null means left out, and fields that we do not know are kept."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict) or None not in data.values():
            return data
        known = cls.model_fields
        return {name: value for name, value in data.items() if value is not None or name not in known}

    def unknown_fields(self, fate: str) -> list[str]:
        """A warning that names the unknown fields, since one is usually a misspelling."""
        names = ", ".join(quoted(name) for name in self.model_extra or () if not self.also_reads(name))
        return [f"Unknown fields were {fate}: {names}."] if names else []

    def clock_warnings(self) -> list[str]:
        """A warning for each of MetaTrader's times that came without a zone."""
        times = [name for name, one in vars(self).items() if type(one) is datetime and one.tzinfo is ASSUMED_UTC]
        return [f"{name} was taken as UTC, and may be hours out. {NAME_THE_CLOCK}." for name in times]

    def as_sent(self) -> Self:
        """Return it without what was filled in for the sender. A repeat is known by this."""
        return self

    @classmethod
    def also_reads(cls, name: str) -> bool:
        """Say whether this is another name for one of its fields."""
        return False

    def unknown_as_json(self) -> str | None:
        return dumps(self.model_extra) if self.model_extra else None

    def digest(self, *, without: tuple[str, ...] = ()) -> str:
        # A record of a batch has an op, and means the same as that request alone.
        meaning = _comparable(self)
        for name in ("op", *without):
            meaning.pop(name, None)
        return _sha256(meaning)


class Query(Request):
    """A question. A blank, as a form sends for an empty field, means left out."""

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if not (isinstance(value, str) and not value.strip())}


def digest_of(value: Any) -> str:
    """Equal for two values that mean the same, whatever their key order or spelling of numbers."""
    return _sha256(_comparable(value))


def _sha256(meaning: Any) -> str:
    return hashlib.sha256(_sorted_json(meaning).encode()).hexdigest()


def _comparable(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return ["number", plain(value) if abs(value.adjusted()) < 400 else str(value)]
    if isinstance(value, dict):
        return {key: item if type(item) is str else _comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return ["list", *map(_comparable, value)]
    if isinstance(value, BaseModel):
        # Defaults are left out, so that a field added later does not turn a retry into a conflict.
        held = vars(value.as_sent() if isinstance(value, Request) else value)
        given = {
            name: one
            for name, default in _defaults(type(value))
            if (one := held.get(name, default)) is not default and one != default
        }
        return _comparable(given | (value.model_extra or {}))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _comparable(Decimal(str(value)))
    return value.isoformat() if isinstance(value, date) else value


@cache
def _defaults(model: type[BaseModel]) -> list[tuple[str, Any]]:
    return [(name, field.default) for name, field in model.model_fields.items()]


def _first_problem(errors: list[ErrorDetails]) -> Invalid:
    sentences = [f"{_field(error) or 'The input'} {_wording(error)}." for error in errors[:5]]
    code = "required" if errors[0]["type"] == "missing" else None
    return Invalid(" ".join(sentences), field=_field(errors[0]) or None, code=code)


def _field(error: ErrorDetails) -> str:
    return field_name(tuple(part for part in error["loc"] if part != "[key]"))


def _wording(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"] in ("enum", "literal_error"):
        return f"must be {context['expected']}, not {quoted(error['input'])}"
    if error["type"] in _WORDING:
        return _WORDING[error["type"]].format(**context)
    return error["msg"].replace("Input should", "must")


class Verbatim(Request):
    """A request that also keeps what was sent, before any of it was normalised."""

    @model_validator(mode="wrap")
    @classmethod
    def _keep_as_sent(cls, data: Any, check: ValidatorFunctionWrapHandler) -> Self:
        request: Self = check(data)
        if isinstance(data, dict):
            vars(request)["_sent"] = data  # a private attribute of pydantic's costs more than all the checks
        return request

    @property
    def sent(self) -> dict[str, Any]:
        sent: dict[str, Any] = vars(self).get("_sent", {})
        return sent
