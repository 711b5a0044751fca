"""Telling a row that was edited into nonsense from a fault in the program, when a read has failed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import connection, models
from django.db.models import Func, Q, QuerySet

from audit.failures import mark_failed
from memory.errors import Problem
from memory.models import Account, Projection
from memory.models.exact import ExactDecimalField
from memory.replay.differences import named
from memory.replay.integrity import Integrity
from memory.replay.projectors import projection_models

STUMBLES = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_FOUND_BY = "a request that could not read it"


class Damaged(Problem):
    status = 409
    code = "verification_failed"


class _Unreadable(Func):
    output_field = models.BooleanField()


class _NoAmount(_Unreadable):
    template = "(%(expressions)s::text IN ('NaN', 'Infinity', '-Infinity'))"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        # A foreign character, a minus inside, a second point, or no digit. Patterns copy nothing, unlike functions.
        faults = ("GLOB '*[^0-9.-]*'", "GLOB '?*-*'", "GLOB '*.*.*'", "NOT GLOB '*[0-9]*'")
        template = f"(%(expressions)s IS NOT NULL AND ({' OR '.join(f'%(expressions)s {one}' for one in faults)}))"
        return self.as_sql(compiler, connection, template=template, **context)


class _NoTime(_Unreadable):
    template = "(typeof(%(expressions)s) NOT IN ('text', 'null') OR %(expressions)s NOT GLOB '[12]???-??-??*')"


@contextmanager
def noticing_damage(account: Account) -> Iterator[None]:
    """Raise Damaged in place of an error that the account's stored rows explain."""
    try:
        yield
    except STUMBLES as error:
        if not (fault := Integrity.of(account).fault) and (fault := unreadable_value(account)):
            mark_failed(account.name, fault, _FOUND_BY)
        if not fault:
            raise
        raise _damaged(account, fault) from error


@contextmanager
def noticing_damage_among(accounts: Iterable[Account]) -> Iterator[None]:
    """The same for a page that reads several accounts. They are gone through only after an error."""
    try:
        yield
    except STUMBLES as error:
        for account in accounts:
            if fault := unreadable_value(account):
                mark_failed(account.name, fault, _FOUND_BY)
                raise _damaged(account, fault) from error
        raise


def check_amounts(account: Account, rows: QuerySet[Any]) -> Damaged | None:
    """For a stream, which cannot take back its first bytes. An amount that is no number marks the account."""
    tests = {name: test for name, test in _tests_of(rows.model).items() if isinstance(test, _NoAmount)}
    if not (fault := _first_unreadable(rows.order_by(), tests)):
        return None
    mark_failed(account.name, fault, _FOUND_BY)
    return _damaged(account, fault)


def _damaged(account: Account, fault: str) -> Damaged:
    return Damaged(f"The account {account.name} failed its last check, and this cannot be worked out from it: {fault}.")


def unreadable_value(account: Account) -> str:
    """Name the first stored amount or time that is none. It passes over every row, so it is for failures only."""
    for model in projection_models():
        if fault := _first_unreadable(model.objects.filter(account=account), _tests_of(model)):
            return fault
    return ""


def _first_unreadable(rows: QuerySet[Any], tests: Mapping[str, _Unreadable]) -> str:
    found = rows.filter(Q(*tests.values(), _connector=Q.OR)).values_list("pk", "key")[:1] if tests else []
    for pk, key in found:
        for name, test in tests.items():
            if rows.filter(test, pk=pk).exists():
                return f"{named(rows.model, key)}: {name} is not a {'time' if isinstance(test, _NoTime) else 'number'}"
    return ""


def _tests_of(model: type[Projection]) -> dict[str, _Unreadable]:
    tests: dict[str, _Unreadable] = {}
    for field in model._meta.concrete_fields:
        if isinstance(field, ExactDecimalField):
            tests[field.name] = _NoAmount(field.name)
        elif isinstance(field, models.DateField) and connection.vendor == "sqlite":  # only it stores any text there
            tests[field.name] = _NoTime(field.name)
    return tests
