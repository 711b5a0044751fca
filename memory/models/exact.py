"""Decimals that the database keeps and adds exactly. On SQLite, Django's DecimalField is a float."""

from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from memory.amounts import EXACT, ZERO, plain

_Set = TypeVar("_Set", contravariant=True)
_Get = TypeVar("_Get", covariant=True)


def stored_amount(value: str | float | Decimal) -> Decimal:
    """Only an edit from outside stores anything else. It raises then, or a figure would be quietly wrong."""
    amount = Decimal(str(value))
    if not amount.is_finite():
        raise InvalidOperation(f"a stored amount is {amount}")
    return amount


class ExactDecimalField(models.Field[_Set, _Get]):
    """Text on SQLite, so cast it to a float before ordering or comparing by size."""

    # What django-stubs reads to type a model's attribute.
    _pyi_private_set_type: Decimal
    _pyi_private_get_type: Decimal
    _pyi_lookup_exact_type: Decimal

    from_stored = staticmethod(stored_amount)  # for plain SQL, which never gives it a null

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text" if connection.vendor == "sqlite" else "numeric"

    def from_db_value(self, value: Any, *args: Any) -> Decimal | None:
        return None if value is None else stored_amount(value)

    def to_python(self, value: Any) -> Decimal | None:
        return None if value is None else Decimal(str(value))

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else plain(value if type(value) is Decimal else Decimal(str(value)))


class ExactSum(models.Aggregate):
    function = "SUM"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="exact_sum", **context)


def exact_sum(connection: BaseDatabaseWrapper) -> str:
    return "exact_sum" if connection.vendor == "sqlite" else "SUM"


class _SqliteSum:
    def __init__(self) -> None:
        self.sum: Decimal | None = None

    def step(self, value: str | None) -> None:
        try:
            if value is not None:
                self.sum = EXACT.add(self.sum or ZERO, Decimal(value))
        except (InvalidOperation, TypeError):  # SQLite would report it as an outage
            self.sum = Decimal("NaN")

    def finalize(self) -> str | None:
        return None if self.sum is None else str(self.sum)


def register_exact_sum(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_aggregate("exact_sum", 1, _SqliteSum)
