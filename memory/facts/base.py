"""Facts, the bodies of ledger entries, and the projectors that turn them into rows."""

from bisect import insort
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, PlainSerializer

from audit.proofs.entry import Entry, plain_kinds, stamp
from memory.amounts import exactly, plain
from memory.apps import PROJECTORS, register_projectors_and_reactions
from memory.facts.rows import Rows

Amount = Annotated[Decimal, PlainSerializer(plain, return_type=str, when_used="json")]
Moment = Annotated[datetime, PlainSerializer(stamp, return_type=str, when_used="json")]


class Part(BaseModel):
    """A fact or a piece of one. It has no rules of its own, so that an old fact always loads."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def body(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Fact(Part):
    KIND: ClassVar[str]
    VERSION: ClassVar[int] = 1
    IS_PLAIN: ClassVar[bool] = False  # no field is a float or a dictionary, so it is quick to encode

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if cls.IS_PLAIN and "KIND" in vars(cls):
            plain_kinds.add((cls.KIND, cls.VERSION))


F = TypeVar("F", bound=Fact)
Projector = Callable[[Rows, F, Entry], None]

_registry: dict[tuple[str, int], tuple[type[Fact], list[Projector[Any]]]] = {}


def projects(*fact_types: type[F]) -> Callable[[Projector[F]], Projector[F]]:
    """Register a projector. It may read its fact, the ledger and `rows`, and never a clock or a setting.

    Its module must be in `memory.apps.PROJECTORS`, whose order holds whatever a process happens to import first.
    """

    def register(projector: Projector[F]) -> Projector[F]:
        for fact_type in fact_types:
            _, projectors = _registry.setdefault((fact_type.KIND, fact_type.VERSION), (fact_type, []))
            insort(projectors, projector, key=lambda one: PROJECTORS.index(one.__module__))
        return projector

    return register


def fact_of(entry: Entry) -> Fact:
    register_projectors_and_reactions()
    if (entry.kind, entry.version) not in _registry:
        raise ValueError(f"{entry.kind} version {entry.version} is not a fact that this release knows")
    if "fact" not in (kept := vars(entry)):
        kept["fact"] = _registry[entry.kind, entry.version][0].model_validate(entry.body)
    fact: Fact = kept["fact"]
    return fact


def project(rows: Rows, entry: Entry) -> None:
    # A live write reads the fact back from its body too, so a replay cannot see anything different.
    fact = fact_of(entry)
    rows.recent[entry.index] = entry
    with exactly():
        for projector in _registry[entry.kind, entry.version][1]:
            projector(rows, fact, entry)
