"""The facts of a migration from tradememory-protocol. Its trades are imported like any others."""

from audit.proofs.entry import Entry
from memory.facts.base import Fact, Part, projects
from memory.facts.rows import Rows
from memory.models import LegacyRow


class LegacyRowKept(Fact):
    KIND = "legacy.row_kept"

    digest: str
    import_id: str
    table: str
    name: str
    reason: str
    content: str  # JSON text of the row as it was found


class Mismatch(Part):
    trade_id: str
    problem: str
    stored: str | None = None
    recomputed: str | None = None


class LegacyMigrated(Fact):
    """Its audit report."""

    KIND = "legacy.migrated"

    import_id: str
    file: str
    sha256: str
    backup: str
    source_rows: int
    destinations: dict[str, int]
    unreadable: int
    tables: dict[str, int]
    hashes_checked: int
    hash_mismatches: list[Mismatch]


@projects(LegacyRowKept)
def _keep(rows: Rows, fact: LegacyRowKept, entry: Entry) -> None:
    rows.add(LegacyRow(key=fact.digest, index=entry.index, **fact.model_dump(exclude={"digest", "content"})))


@projects(LegacyMigrated)
def _nothing(rows: Rows, fact: LegacyMigrated, entry: Entry) -> None:
    """Audit reads it from the ledger."""
