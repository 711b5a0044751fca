from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Self, TypeVar
from urllib.parse import quote

from django.db import models
from django.db.models import DEFERRED, Q
from django.db.models.base import ModelState
from django.db.models.lookups import LessThanOrEqual

from memory.models.planning import Unindexed


@dataclass(frozen=True)
class Past:
    """A read of one account as it stood at `index`. `asked` is how that was spelt, for links."""

    account_id: int
    index: int
    moment: datetime
    asked: str
    present: datetime  # the real time, since the clock is stopped inside the view


# memory.selection.past sets it around a read. Every query inside then sees that past as the present.
past: ContextVar[Past | None] = ContextVar("past", default=None)

_Row = TypeVar("_Row", bound="Projection", covariant=True)


class Versions(models.QuerySet[_Row]):
    def current(self) -> Self:
        return self.as_of(view.index) if (view := past.get()) else self.filter(valid_to__isnull=True)

    def so_far(self) -> Self:
        """Every version."""
        return self.filter(valid_from__lte=view.index) if (view := past.get()) else self

    def as_of(self, index: int | None) -> Self:
        """The rows that held once the entry at `index` was committed. None means now."""
        if index is None:
            return self.current()
        return self.filter(
            Q(valid_to__isnull=True) | Q(valid_to__gt=index), LessThanOrEqual(Unindexed("valid_from"), index)
        )


class Projection(models.Model):
    """One version of a row that the ledger implies.

    It held from the transaction that starts at `valid_from` until the one that starts at `valid_to`.
    Only memory.facts writes these tables, and nothing may point at their ids, which a rebuild changes.
    """

    SELDOM_CHANGES: ClassVar[bool] = False  # every decision reads it, so a process keeps what it read

    account = models.ForeignKey("memory.Account", on_delete=models.PROTECT, related_name="+", db_index=False)
    key = models.TextField()
    valid_from = models.BigIntegerField()
    valid_to = models.BigIntegerField(null=True)

    objects: ClassVar[Versions[Self]] = Versions.as_manager()  # type: ignore[assignment]

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["account", "key", "valid_from"], name="%(class)s_version"),
            models.UniqueConstraint(
                fields=["account", "key"], condition=Q(valid_to__isnull=True), name="%(class)s_current"
            ),
        ]

    def __init__(self, *values: Any, **named: Any) -> None:
        """Rows are made by the million, and Django's own way of setting each field is slow."""
        names, fixed, made = _defaults(type(self))
        if len(values) == len(names) and not named and not any(value is DEFERRED for value in values):
            vars(self).update(zip(names, values, strict=True), _state=ModelState())
        elif not values and named.keys() <= fixed.keys():
            self.__dict__ = fields = fixed.copy()
            for name, make in made:
                fields[name] = make()
            fields.update(named, _state=ModelState())
        else:
            super().__init__(*values, **named)

    def __str__(self) -> str:
        return self.key

    def __copy__(self) -> Self:
        # The default goes by way of pickling, and a write copies several rows.
        return self.replaced()

    @property
    def may_move_money(self) -> bool:
        """Whether a balance or a day's result can depend on this version."""
        return True

    def replaced(self, **values: Any) -> Self:
        """Return a copy with these values, to store as the next version."""
        twin, state = object.__new__(type(self)), ModelState()
        state.adding, state.db = self._state.adding, self._state.db
        if related := vars(self._state).get("fields_cache"):
            state.fields_cache = related.copy()
        twin.__dict__ = fields = self.__dict__.copy()
        fields.update(values, _state=state)
        return twin

    @staticmethod
    def url_of(section: str, account: object, key: str) -> str:
        # reverse() would leave a slash in the key bare, and a browser would resolve "a/../b".
        then = f"?as_of={quote(view.asked, safe='')}" if (view := past.get()) else ""
        return f"/{section}/{account}/{quote(key, safe='')}/{then}"

    @classmethod
    def content_fields(cls) -> list[str]:
        """The names of the fields that a subclass adds."""
        inherited = {"id", "account", "key", "valid_from", "valid_to"}
        return [field.name for field in cls._meta.fields if field.name not in inherited]


@cache
def _defaults(model: type[Projection]) -> tuple[list[str], dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    fields = model._meta.concrete_fields
    made = [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)]
    return [field.attname for field in fields], {field.attname: field.get_default() for field in fields}, made
