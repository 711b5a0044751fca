"""Fixed statistics for SQLite's query planner, so that a plan is the same however much has been recorded.

Without any, it takes an account to hold ten rows, and passes over all of a large one to save a sort.
"""

from typing import Any

from django.db import connections, models, transaction

_ROWS = 10_000_000
# By how much one value of a column narrows the rows. Any other column leaves only a few.
_NARROWS = {
    **{"account_id": 10, "log_id": 10, "mode": 1, "domain": 2, "height": 2, "seconds": 2},
    **{"status": 100, "kind": 100, "symbol": 20, "book": 50, "import_id": 20},
}
_FEW = 2
# By how much the condition of a partial index narrows them.
_CONDITIONS = {"fill_unsettled": 100_000, "cash_claimed": 100_000, "trade_filled": 10}


def fix_statistics(using: str, **kwargs: Any) -> None:
    connection = connections[using]
    if connection.vendor != "sqlite":
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")  # makes the table, and later reads it
        cursor.execute("DELETE FROM sqlite_stat1")
        cursor.execute("SELECT tbl_name, name FROM sqlite_master WHERE type = 'index'")
        for table, index in cursor.fetchall():
            cursor.execute("SELECT name FROM pragma_index_info(%s) ORDER BY seqno", [index])
            columns, rows = [name for (name,) in cursor.fetchall()], [_ROWS // _CONDITIONS.get(index, 1)]
            if columns[0] in ("account_id", "log_id"):
                for column in columns:
                    rows.append(max(rows[-1] // _NARROWS.get(column, _ROWS), _FEW))
                cursor.execute("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, index, " ".join(map(str, rows))])
        cursor.execute("ANALYZE sqlite_master")


class Unindexed(models.Func):
    """A column under a condition that nearly every row meets. The plus keeps SQLite from searching by it."""

    template = "%(expressions)s"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="+%(expressions)s", **context)
