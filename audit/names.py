"""The ids in an entry's body, as expressions over its bytes. An index on one cannot be edited apart from the entry."""

from typing import Any

from django.db.models import BinaryField, Func

from audit.proofs.entry import canonical

_LONGEST = 1024  # bytes. It holds any id, and keeps junk within what PostgreSQL can index
_QUOTE = b'"'


class NameIn(Func):
    """The text of the first of these fields that an entry has, up to its first quote.

    It searches the bytes and parses nothing, so junk is no error. A nested field can match, so read what it finds.
    """

    output_field = BinaryField()

    def __init__(self, *fields: str) -> None:
        super().__init__("data")
        self.fields = fields

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = self._template("CAST(%(expressions)s AS BLOB)", "instr({}, x'{}')")
        return self.as_sql(compiler, connection, template=template, **context)

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = self._template("%(expressions)s", "pg_catalog.position({}, decode('{}', 'hex'))")
        return self.as_sql(compiler, connection, template=template, **context)

    def _template(self, data: str, finding: str) -> str:
        """It has no parameters, or a database would not match a query with the index."""
        labels = [f'"{field}":"'.encode() for field in self.fields]
        starts = [f"nullif({finding.format(data, label.hex())}, 0) + {len(label)}" for label in labels]
        rest = f"substr({data}, coalesce({', '.join(starts)}), {_LONGEST})"
        return f"substr({rest}, 1, {finding.format(rest, _QUOTE.hex())})"


def as_indexed(name: str) -> bytes:
    """Return what NameIn gives for an entry that holds this id."""
    return canonical(name)[1:].partition(_QUOTE)[0] + _QUOTE


# An entry has at most one field of each list.
NAME = NameIn("trade_id", "fill_id", "subject", "decision_id")
OTHER_NAME = NameIn("cites", "event_id", "broker_id")
