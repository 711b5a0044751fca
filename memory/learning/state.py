"""What an agent keeps between sessions. Positions, limits and performance always come from the ledger."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema, model_validator

from audit import ledger
from audit.proofs.entry import Entry
from memory.errors import Forbidden
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields, strict_json
from memory.inputs.schema import Verbatim
from memory.journal.backtest_runs import OnARunsClock
from memory.journal.repeats import answered_under, with_digest
from memory.learning.facts import StateSaved, state_key
from memory.models import Account, SavedState, Token
from memory.selection.filters import time_of
from memory.words import Mode

# Anything is kept. The schema names the usual two, since model APIs refuse a list whose items have no type.
_Position = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]})]


class State(Verbatim):
    """It replaces the state saved before. Any other keys are welcome, and it is kept whole."""

    agent_id: fields.Label | None = Field(None, description="Default: the token's agent.")
    agent_name: fields.Label | None = None
    personality: fields.Text | None = None
    session_id: fields.Id | None = None
    warm_memory: dict[str, Any] = Field({}, description="Anything to carry into the next session.")
    active_positions: list[_Position] = Field([], description="Kept. It opens and closes nothing.")
    risk_constraints: dict[str, Any] = Field({}, description="Kept. It changes no limit.")


class SaveState(OnARunsClock):
    state: State
    mode: fields.Mode = Field(Mode.LIVE, description="Modes share one saved state. Only a backtest run has its own.")

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        """What load_state returned may be sent back as it is."""
        return {"state": data} if isinstance(data, dict) and "state" not in data and "agent_id" in data else data


@dataclass(frozen=True)
class Saved:
    agent: str  # whose trades and limits the state is about
    content: dict[str, Any]
    at: datetime | None


def save_state(
    *, account: Account, actor: Actor, request: SaveState, idempotency_key: str | None = None
) -> tuple[Entry, bool]:
    """Its entry, and whether that was there before."""
    state, digest = request.state, request.digest()
    agent_id = state.agent_id or actor.name
    with writing(account, actor, Right.PLAN) as writer:
        earlier = writer.rows.get(SavedState, state_key(agent_id, request.own_run))
        owner = _owner(account, actor, agent_id, earlier)
        if owner.casefold() != actor.name.casefold():
            raise Forbidden(f"The state of {agent_id} is {owner}'s to save.", field="state.agent_id")
        first = answered_under(writer, idempotency_key, digest)
        if first := first or with_digest(writer, [earlier.index] if earlier else [], digest):
            return first, True
        warnings = request.unknown_fields("ignored")
        warnings += ["risk_constraints were kept, and change no limit."] * bool(state.risk_constraints)
        answer = {"request_digest": digest, "idempotency_key": idempotency_key, "warnings": warnings}
        fact = StateSaved(agent_id=agent_id, state=strict_json.dumps(state.sent), run=request.own_run or None, **answer)
        return writer.record(fact, time_of(request, writer.settings)), False


def saved_state(account: Account, actor: Actor, agent_id: str, run: str = "", at: datetime | None = None) -> Saved:
    """With `at`, a run gets the last that it had saved by then on its own clock."""
    row = SavedState.objects.current().filter(account=account, key=state_key(agent_id, run)).first()
    owner = _owner(account, actor, agent_id, row)
    if row is None or row.agent.casefold() not in ("", owner.casefold()):
        return Saved(owner, {}, None)
    versions = SavedState.objects.filter(account=account, key=row.key, index__lte=row.index).order_by("-index")
    for index in versions.values_list("index", flat=True) if at else [row.index]:
        entry = ledger.read(account.log_id, [index])[0]
        if at is None or entry.occurred_at <= at:
            return Saved(owner, json.loads(entry.body["state"]), entry.occurred_at if run else entry.recorded_at)
    return Saved(owner, {}, None)


def _owner(account: Account, actor: Actor, agent_id: str, saved: SavedState | None) -> str:
    """An id that is no agent's name is a label that its first user keeps, as clients without a token do."""
    agents = [actor.name, *Token.objects.current().filter(account=account).values_list("agent", flat=True)]
    named = next((agent for agent in agents if agent.casefold() == agent_id.casefold()), None)
    return named or (saved and saved.agent) or actor.name
