"""What an account's ledger says about a desk. It names no other account, since a ledger may be shown to outsiders."""

from audit.proofs.entry import Entry
from memory.facts.base import Amount, Fact, projects
from memory.facts.rows import Rows
from memory.models import DeskMember


class DeskSaved(Fact):
    KIND = "desk.saved"

    name: str
    revision: int
    member: bool  # false for an account that has left, and when the desk is removed
    accounts: int  # that the desk now has
    currency: str
    max_daily_loss: Amount | None = None
    day_starts: str
    loosened: list[str]
    reason: str


@projects(DeskSaved)
def _save(rows: Rows, fact: DeskSaved, entry: Entry) -> None:
    terms = {"currency": fact.currency, "max_daily_loss": fact.max_daily_loss, "day_starts": fact.day_starts}
    rows.put(DeskMember(key=fact.name, active=fact.member, revision=fact.revision, **terms))
