"""A model's table in plain SQL, for the write path, where building a query with the ORM would cost the most.

Only the names of a model's own columns, and fixed blanks, go into a statement. Every other value is a parameter.
"""
# ruff: noqa: S608

import sqlite3
import threading
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache, lru_cache, partial
from itertools import compress
from operator import itemgetter, ne
from typing import Any, Generic, TypeVar

import orjson
from django.db import connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.base import ModelState

from audit.proofs.entry import utc_text

M = TypeVar("M", bound=models.Model)
Where = tuple[str, list[Any]]
Convert = Callable[[Any], Any]

_OPERATORS = {"": "=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_AS_THEY_ARE = (models.IntegerField, models.BooleanField, models.FloatField, models.BinaryField, models.ForeignKey)


class _OfThread(threading.local):
    """Django takes longer to find a thread's connection than SQLite takes to find a row."""

    def __getattr__(self, alias: str) -> BaseDatabaseWrapper:
        connection: BaseDatabaseWrapper = vars(self).setdefault(alias, connections[alias])
        return connection


_of_thread = _OfThread()


def table_of(model: type[M], using: str | None = None) -> "Table[M]":
    # Kept on the connection, which belongs to one thread.
    connection = connections[using] if using else _of_thread.default
    tables: dict[type[M], Table[M]] = vars(connection).setdefault("plain_tables", {})
    return tables.get(model) or tables.setdefault(model, Table(model, connection))


class Table(Generic[M]):
    def __init__(self, model: type[M], connection: BaseDatabaseWrapper) -> None:
        self.model, self.connection, self.name = model, connection, f'"{model._meta.db_table}"'
        self._is_sqlite = connection.vendor == "sqlite"
        self._fields = {field.attname: field for field in model._meta.concrete_fields}
        self._names = tuple(self._fields)
        self._to_db = {name: self._adapter(field) for name, field in self._fields.items()}
        self._inserted = itemgetter(*self._names[1:])
        self._blanks = [_blank_of(self._fields[name])[0] for name in self._names[1:]]
        self._insertions = lru_cache(maxsize=64)(self._insertion)
        self._readers = cache(self._converters)

    def where(self, **lookups: Any) -> Where:
        """Those of the ORM that are in _OPERATORS, `in` and `isnull`. Foreign keys go by their column's name."""
        clauses, values = [], []
        for lookup, wanted in lookups.items():
            name, _, comparison = lookup.partition("__")
            adapt = self._to_db[name] or _same
            if wanted is None or comparison == "isnull":
                clauses.append(f'"{name}" IS {"NOT " * (wanted is False)}NULL')
            elif isinstance(wanted, bool) and not comparison:
                clauses.append(f'{"NOT " * (not wanted)}"{name}"')  # as a partial index spells it, or it is not used
            elif comparison == "in":
                options = list(map(adapt, wanted))
                clauses.append(f'"{name}" IN ({", ".join(["%s"] * len(options)) or "NULL"})')
                values += options
            else:
                clauses.append(f'"{name}" {_OPERATORS[comparison]} %s')
                values.append(adapt(wanted))
        return " AND ".join(clauses), values

    def select(self, where: Where, ending: str = "", only: tuple[str, ...] = ()) -> list[M]:
        """`only` is as in the ORM, but must name the id too."""
        return self.instances(self.unconverted(only or self._names, where, ending), only)

    def instances(self, rows: Iterable[Sequence[Any]], only: tuple[str, ...] = ()) -> list[M]:
        """Of rows as the driver gives them. Like unpickling, it sends no signal."""
        made, names = [], only or self._names
        for row in self._converted(names, rows):
            made.append(instance := object.__new__(self.model))
            vars(instance).update(zip(names, row, strict=True), _state=(state := ModelState()))
            state.adding, state.db = False, self.connection.alias
        return made

    def values(self, names: tuple[str, ...], where: Where, ending: str = "") -> list[list[Any]]:
        return self._converted(names, self.unconverted(names, where, ending))

    def unconverted(self, names: tuple[str, ...], where: Where, ending: str = "") -> list[tuple[Any, ...]]:
        return self.fetch(self._readers(names)[0], where, ending)

    def _converted(self, names: tuple[str, ...], stored: Iterable[Sequence[Any]]) -> list[list[Any]]:
        rows, converters = list(map(list, stored)), self._readers(names)[1]
        for row in rows:
            for at, convert in converters:
                if row[at] is not None:
                    row[at] = convert(row[at])
        return rows

    def fetch(self, columns: str, where: Where, ending: str = "") -> list[tuple[Any, ...]]:
        return self.run(f"SELECT {columns} FROM {self.name} WHERE {where[0]} {ending}", where[1])

    def insert(self, rows: Iterable[dict[str, Any]]) -> None:
        """Each holds every column but the id. A column that is blank in all of them is not sent with each."""
        given = list(map(self._inserted, rows))
        if not given:
            return
        columns = zip(*given, strict=True)
        blank_columns = zip(*[self._blanks] * len(given), strict=True)
        is_sent = tuple(map(ne, columns, blank_columns))
        statement, adapters = self._insertions(is_sent)
        sent = [list(compress(values, is_sent)) for values in given]
        for values in sent:
            for at, adapt in adapters:
                if values[at] is not None:
                    values[at] = adapt(values[at])
        self.run(statement, sent, many=True)

    def _insertion(self, is_sent: tuple[bool, ...]) -> tuple[str, list[tuple[int, Convert]]]:
        names = self._names[1:]
        columns = ", ".join(f'"{name}"' for name in names)
        marks = ("%s" if sent else _blank_of(self._fields[name])[1] for name, sent in zip(names, is_sent, strict=True))
        adapters = [(at, adapt) for at, name in enumerate(compress(names, is_sent)) if (adapt := self._to_db[name])]
        return f"INSERT INTO {self.name} ({columns}) VALUES ({', '.join(marks)})", adapters

    def update(self, where: Where, **values: Any) -> None:
        assignments = ", ".join(f'"{name}" = %s' for name in values)
        adapted = [(self._to_db[name] or _same)(value) for name, value in values.items()]
        self.run(f"UPDATE {self.name} SET {assignments} WHERE {where[0]}", adapted + where[1])

    def delete(self, where: Where) -> None:
        self.run(f"DELETE FROM {self.name} WHERE {where[0]}", where[1])

    def run(self, statement: str, values: list[Any], *, many: bool = False) -> list[tuple[Any, ...]]:
        connection = self.connection
        if self._is_sqlite and (driver := connection.connection) and not connection.queries_logged:
            # Django's cursor would rewrite each placeholder with a regular expression.
            connection.validate_no_broken_transaction()
            try:
                return list((driver.executemany if many else driver.execute)(statement.replace("%s", "?"), values))
            except sqlite3.Error:
                with connection.wrap_database_errors:
                    raise
        with connection.cursor() as cursor:
            (cursor.executemany if many else cursor.execute)(statement, values)
            return list(cursor.fetchall()) if not many and cursor.description else []

    def _adapter(self, field: "models.Field[Any, Any]") -> Convert | None:
        if isinstance(field, _AS_THEY_ARE):
            return None
        if isinstance(field, models.TextField | models.CharField):
            return None if self._is_sqlite else str  # psycopg would write a choice's name, and not its value
        if isinstance(field, models.JSONField) and field.encoder is None:
            return _as_json
        if isinstance(field, models.DateTimeField):
            return _as_sqlite_time if self._is_sqlite else None
        if type(field).get_db_prep_value is models.Field.get_db_prep_value:
            return field.get_prep_value  # all that the inherited method calls
        return partial(field.get_db_prep_value, connection=self.connection)

    def _converters(self, names: Sequence[str]) -> tuple[str, list[tuple[int, Convert]]]:
        converters = [(at, one) for at, name in enumerate(names) for one in self._from_db(self._fields[name])]
        return ", ".join(map(self._as_stored, names)), converters

    def _as_stored(self, name: str) -> str:
        """The plus hides a column's type, for which Django has given the driver a slow parser."""
        is_parsed = self._is_sqlite and isinstance(self._fields[name], models.DateTimeField)
        return f'+"{name}"' if is_parsed else f'"{name}"'

    def _from_db(self, field: "models.Field[Any, Any]") -> list[Convert]:
        connection, column = self.connection, field.get_col(self.model._meta.db_table)
        if isinstance(field, models.BooleanField):
            return []  # both drivers give a bool
        if isinstance(field, models.DateTimeField) and self._is_sqlite:
            return [_from_sqlite_time]
        if isinstance(field, models.JSONField):
            return [orjson.loads]
        if read := getattr(field, "from_stored", None):
            return [read]
        return [
            lambda value, convert=convert: convert(value, column, connection)  # type: ignore[misc]
            for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
        ]


def _blank_of(field: "models.Field[Any, Any]") -> tuple[Any, str]:
    """Return the value that a column has where nothing was said, and its spelling in SQL."""
    if field.null:
        return None, "NULL"
    if isinstance(field, models.BooleanField):
        return (True, "TRUE") if field.default is True else (False, "FALSE")
    if isinstance(field, models.JSONField):
        return ({}, "'{}'") if field.default is dict else ([], "'[]'")
    return "", "''"


def _same(value: Any) -> Any:
    return value


def _as_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS).decode()


def _as_sqlite_time(moment: datetime | None) -> str | None:
    """As Django spells it, but faster."""
    return utc_text(moment).replace("T", " ") if moment else None


def _from_sqlite_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{text}Z")
    except ValueError:
        return None  # as Django reads what an edit has spoilt, so that a check can name the row
