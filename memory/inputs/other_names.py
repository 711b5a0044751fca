"""The other names under which programs send a field, such as stop_loss for stop."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

from pydantic import TypeAdapter, ValidationError, ValidatorFunctionWrapHandler, model_validator

from memory.errors import Invalid, quoted
from memory.inputs.schema import Request

CONTEXT = "market_context"


@dataclass(frozen=True, eq=False)
class OtherNames:
    """Names are given in small letters with nothing between words, and match in any case and spacing.

    One that starts with `context.` is looked for in the market context.
    """

    name: str  # of our field, with a dot if it is in the market context
    kind: Any
    names: str
    # These may mean something else, such as units where we count lots. So they never contradict our field.
    loose: str = ""

    def meant_by(self, path: str) -> bool:
        return path != self.name and _plain(path) in self._all

    def is_loose(self, path: str) -> bool:
        return _plain(path) in self.loose.split()

    def read(self, value: Any) -> Any:
        """Return None for a value that our field would refuse."""
        try:
            return self._adapter.validate_python(value)
        except ValidationError:
            return None

    @cached_property
    def _all(self) -> frozenset[str]:
        return frozenset(f"{self.names} {self.loose}".split())

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)


@dataclass
class _Reading:
    values: dict[str, Any] = field(default_factory=dict)  # for the fields that were left out, by name
    as_sent: dict[str, Any] = field(default_factory=dict)  # what those held: nothing, or 0
    warnings: list[str] = field(default_factory=list)
    disagreement: Invalid | None = None


class Lenient(Request):
    """A request that also takes some of its fields under other names. It keeps what was sent as well."""

    other_names: ClassVar[tuple[OtherNames, ...]] = ()

    @classmethod
    def also_reads(cls, name: str) -> bool:
        return any(other.meant_by(name) for other in cls.other_names)

    @model_validator(mode="wrap")
    @classmethod
    def _read_other_names(cls, data: Any, check: ValidatorFunctionWrapHandler) -> Self:
        reading = _read(cls.other_names, data) if isinstance(data, dict) else None
        request: Self = check(_filled_in(data, reading.values) if reading else data)
        if reading:
            vars(request)["_reading"] = reading
        return request

    def unknown_fields(self, fate: str) -> list[str]:
        """Also say how other names were read, and refuse two that disagree.

        A service asks this only of a new request, so one that an earlier release took is still a repeat.
        """
        reading: _Reading | None = vars(self).get("_reading")
        if reading is None:
            return super().unknown_fields(fate)
        if reading.disagreement:
            raise reading.disagreement
        return super().unknown_fields(fate) + reading.warnings

    def as_sent(self) -> Self:
        reading: _Reading | None = vars(self).get("_reading")
        if reading is None:
            return self
        return self.model_copy(update={name: was for name, was in reading.as_sent.items() if "." not in name})


def _read(others: tuple[OtherNames, ...], data: dict[str, Any]) -> _Reading | None:
    sent, reading = _by_path(data), None
    for other, paths in _meant(others, tuple(sent)):
        reading = reading or _Reading()
        _read_one(other, paths, sent, reading)
    return reading


@lru_cache(maxsize=8)  # a batch sends the same names in every record
def _meant(others: tuple[OtherNames, ...], paths: tuple[str, ...]) -> list[tuple[OtherNames, list[str]]]:
    found = [(other, sorted(filter(other.meant_by, paths), key=other.is_loose)) for other in others]
    return [(other, meant) for other, meant in found if meant]


def _read_one(other: OtherNames, paths: list[str], sent: dict[str, Any], reading: _Reading) -> None:
    source, value = other.name, other.read(sent.get(other.name))
    if value is None and other.name in sent:
        return  # our own field is wrong, and its check says how
    for path in paths:
        given = other.read(sent[path])
        if given is None:
            reading.warnings.append(f"{quoted(path)} was not read as {other.name}: it cannot be {quoted(sent[path])}.")
        elif given and not value:  # 0 means none
            reading.values[other.name], reading.as_sent[other.name] = given, value
            reading.warnings.append(f"{quoted(path)} was read as {other.name}.")
            source, value = path, given
        elif given and given != value:
            differ = f"{quoted(source)} is {quoted(value)} and {quoted(path)} is {quoted(given)}."
            if other.is_loose(path):
                reading.warnings.append(f"{differ} The first was used.")
            else:
                reading.disagreement = Invalid(f"{differ} Both mean {other.name}, so send one.", field=other.name)


def _by_path(data: dict[str, Any]) -> dict[str, Any]:
    sent = {name: value for name, value in data.items() if value is not None}
    if isinstance(context := data.get(CONTEXT), dict):
        sent |= {f"{CONTEXT}.{name}": value for name, value in context.items() if value is not None}
    return sent


def _filled_in(data: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    filled = dict(data)
    for name, value in values.items():
        outer, _, inner = name.partition(".")
        if not inner:
            filled[name] = value
        elif isinstance(filled.get(outer), dict):
            filled[outer] = filled[outer] | {inner: value}
    return filled


def _plain(path: str) -> str:
    return re.sub(r"[\s_/-]", "", path.lower()).replace("marketcontext.", "context.")
