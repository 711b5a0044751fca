"""Plans and saved state, which come along. The old program's other memories are worked out afresh here."""

from datetime import timedelta
from decimal import Decimal

from memory.facts.writing import Writer
from memory.importers.legacy.hashes import Row
from memory.importers.legacy.trades import Listing, Moment, Object
from memory.inputs import fields, strict_json
from memory.inputs.schema import Request
from memory.learning.facts import PlanEnded, PlanMade, StateSaved
from memory.models import Plan, SavedState
from memory.words import Mode


class _Plan(Request):
    id: fields.Label
    trigger_type: fields.Label
    trigger_condition: Object
    planned_action: Object
    reasoning: fields.Text = ""
    status: fields.Text = "active"
    priority: fields.Fraction = Decimal("0.5")
    expiry: Moment | None = None


class _State(Request):
    agent_id: fields.Label
    warm_memory: Object = None
    active_positions: Listing = None
    risk_constraints: Object = None


def carry_plan(writer: Writer, row: Row) -> None:
    old = _Plan.parse(row)
    if writer.rows.get(Plan, old.id):
        return
    symbol = (old.trigger_condition or {}).get("symbol")
    fact = PlanMade(
        plan_id=old.id,
        symbol=symbol.upper()[:200] if isinstance(symbol, str) else "",
        mode=Mode.LIVE,
        trigger_type=old.trigger_type,
        trigger_condition=strict_json.dumps(old.trigger_condition or {}),
        exit_condition="",
        planned_action=strict_json.dumps(old.planned_action or {}),
        risk_parameters="",
        reasoning=old.reasoning,
        priority=old.priority,
        expires_at=old.expiry or writer.now + timedelta(days=3650),
        request_digest="",
    )
    writer.record(fact)
    if old.status != "active" and fact.expires_at > writer.now:
        writer.record(PlanEnded(plan_id=old.id, reason=old.status))


def carry_state(writer: Writer, row: Row) -> None:
    """Its constraints are kept, and as with any saved state they change no limit. Newer state here stands."""
    old = _State.parse(row)
    if writer.rows.get(SavedState, old.agent_id.casefold()) is None:
        state = {name: value for name in _State.model_fields if (value := getattr(old, name)) is not None}
        writer.record(StateSaved(agent_id=old.agent_id, state=strict_json.dumps(state), request_digest=""))
