import json
from collections.abc import Sequence
from typing import Any

from audit.proofs.entry import Entry
from memory.facts.base import Amount, Fact, Part, projects
from memory.facts.rows import Rows
from memory.models import Breach, LimitSet, Note


class NoteSaved(Fact):
    KIND = "note.saved"

    note_id: str
    statement: str
    fact_type: str
    tickers: list[str]
    retired: bool


class LimitsSet(Fact):
    """The whole of one scope's limits after an edit."""

    KIND = "limits.set"

    agent: str
    symbol: str
    limits: dict[str, Any]
    reason: str


class Violation(Part):
    """A verdict. It is kept in the fact that it judged, so that a replay needs no limits."""

    limit_set: str
    limit: str
    field: str | None = None
    allowed: Amount | None = None
    actual: Amount | None = None
    message: str
    by_result: bool | None = None  # its loss went over the limit, and not its entry

    @property
    def code(self) -> str:
        return self.limit.rpartition(".")[2]


def scope_key(agent: str, symbol: str) -> str:
    return json.dumps([agent.casefold(), symbol])


@projects(NoteSaved)
def _save_note(rows: Rows, fact: NoteSaved, entry: Entry) -> None:
    content = fact.model_dump(exclude={"note_id"})
    rows.put(Note(key=fact.note_id, changed_at=entry.recorded_at, changed_by=entry.actor["name"], **content))


@projects(LimitsSet)
def _set_limits(rows: Rows, fact: LimitsSet, entry: Entry) -> None:
    key = scope_key(fact.agent, fact.symbol)
    rows.put(LimitSet(key=key, changed_at=entry.recorded_at, changed_by=entry.actor["name"], **dict(fact)))


def project_violations(
    rows: Rows, violations: Sequence[Violation], entry: Entry, *, trade_id: str, mode: str, refused: bool
) -> None:
    for number, violation in enumerate(violations):
        rows.add(
            Breach(
                key=f"{entry.index}.{number}",
                index=entry.index,
                trade_id=trade_id,
                mode=mode,
                refused=refused,
                at=entry.occurred_at,
                **violation.model_dump(exclude={"field", "by_result"}),
            )
        )
