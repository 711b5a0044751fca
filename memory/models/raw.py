"""Reading rows by the hundred thousand, where Django's conversion of each value would take most of the time."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connections, models


def raw_chunks(rows: models.QuerySet[Any, Any], size: int) -> Iterator[list[tuple[Any, ...]]]:
    """A `values_list` as the driver gives it. Ask for text, numbers and booleans only."""
    try:
        statement, values = rows.query.get_compiler(rows.db).as_sql()
    except EmptyResultSet:
        return
    yield from _chunks(rows.db, statement, values, size)


class SpanQuery:
    """As `raw_chunks`, for an account's rows whose `column` is in a span of the ledger.

    It is compiled once, since that takes the ORM longer than reading a few rows.
    """

    def __init__(self, rows: models.QuerySet[Any, Any], column: str) -> None:
        rows = rows.filter(account=0).filter((f"{column}__range", (0, 0)))
        self._database = rows.db
        self._statement, values = rows.query.get_compiler(rows.db).as_sql()
        self._fixed, varying = values[:-3], values[-3:]
        if list(varying) != [0, 0, 0]:
            raise ValueError("The account and the span must be the query's last parameters.")

    def chunks(self, account: models.Model, span: tuple[int, int], size: int) -> Iterator[list[tuple[Any, ...]]]:
        return _chunks(self._database, self._statement, [*self._fixed, account.pk, *span], size)


def _chunks(database: str, statement: str, values: Sequence[Any], size: int) -> Iterator[list[tuple[Any, ...]]]:
    with connections[database].chunked_cursor() as cursor:
        cursor.execute(statement, values)
        while chunk := cursor.fetchmany(size):
            yield chunk


class _Spelt(models.Func):
    sqlite: str

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template=self.sqlite, **context)


class Micros(_Spelt):
    """A column of times, in microseconds since 1970."""

    output_field = models.BigIntegerField()
    template = "(EXTRACT(EPOCH FROM %(expressions)s) * 1000000)::bigint"
    sqlite = "(strftime('%%%%s', substr(%(expressions)s, 1, 19)) * 1000000 + (0 + substr(%(expressions)s, 21)))"


class IsoTime(_Spelt):
    """A column of times, as `isoformat` spells them in UTC."""

    output_field = models.TextField()
    template = (
        """(replace(to_char(%(expressions)s AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US'), '.000000', '')"""
        " || '+00:00')"
    )
    sqlite = "(replace(%(expressions)s, ' ', 'T') || '+00:00')"
