"""Which operations are tools, and one call of one."""

import json
from difflib import get_close_matches
from typing import Any

from pydantic import AliasChoices

from memory.errors import Forbidden, Invalid, TooLarge, quoted
from memory.facts.callers import Caller
from memory.facts.rows import Rows
from memory.inputs import strict_json
from memory.mcp.schemas import KEY, input_schema, takes_any
from memory.models import Account, AccountSettings
from memory.operations import (
    adjustments,
    audit,
    brief,
    edge,
    evaluation,
    executions,
    memories,
    notes,
    patterns,
    plans,
    recall,
    reports,
    risk,
    state,
    trades,
    writes,
)
from memory.operations.base import Call, Operation
from memory.recording.previews import Answer

TOOLS = {
    operation.name: operation
    for operation in (
        brief.before_trade,
        *(state.load_state, state.save_state, memories.get_agent_state, recall.recall_memories, recall.remember_trade),
        *(memories.get_strategy_performance, memories.get_strategy_knowledge, memories.get_behavioral_analysis),
        *(trades.get_trade_reflection, trades.list_activity, edge.performance_edge, edge.performance_compare),
        *(reports.get_insights, patterns.query_patterns, adjustments.query_adjustments),
        *(audit.export_audit_trail, audit.verify_audit_hash, audit.verify_audit_chain),
        *(plans.create_trading_plan, plans.check_active_plans, plans.end_trading_plan),
        *(writes.record_decision, writes.preview, writes.confirm, executions.record_fills, writes.record_outcome),
        *(writes.record_event, risk.get_constraints, risk.check_trade, risk.tighten_constraints),
        *(notes.save_note, notes.list_notes, evaluation.save_methodology, evaluation.list_methodologies),
    )
}


def checked(operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments as REST would have read them. A model can mend a misspelling, so it is refused and not kept."""
    body = json.dumps(arguments, separators=(",", ":"), ensure_ascii=False).encode(errors="backslashreplace")
    if len(body) > operation.max_bytes:
        raise TooLarge(f"The arguments are larger than the limit of {operation.max_bytes // 2**20} MiB.")
    sent: dict[str, Any] = strict_json.loads(body)
    if operation is state.save_state and "agent_id" in sent:
        return sent  # what load_state returned
    known = _argument_names(operation)
    for name, schema in input_schema(operation)["properties"].items():
        if name != "market_context":  # it is kept whole, whatever its keys
            _check_within(operation, name, sent.get(name), schema)
    for name in sent:
        if operation.schema.also_reads(name):
            continue
        near = [] if name in known else get_close_matches(name, known, 1, 0.8 if takes_any(operation) else 0.6)
        if near or not (name in known or takes_any(operation)):
            hint = f"Did you mean {near[0]}?" if near else f"It takes {', '.join(known)}."
            raise Invalid(
                f"{operation.name} has no argument {quoted(name)}. {hint}", field=name[:80], code="unknown_argument"
            )
    return sent


def _check_within(operation: Operation, argument: str, value: Any, schema: dict[str, Any]) -> None:
    """An object may have keys of its own, but no near miss of one that it lacks."""
    known = schema.get("items", schema).get("properties", {})
    for one in value if isinstance(value, list) else [value]:
        for name in one.keys() - known.keys() if known and isinstance(one, dict) else ():
            if near := get_close_matches(name, known.keys() - one.keys(), 1, 0.85):
                message = f"{operation.name} has no {quoted(name)} in {argument}. Did you mean {near[0]}?"
                raise Invalid(message, field=argument, code="unknown_argument")


def run(caller: Caller, operation: Operation, arguments: dict[str, Any], answer: Answer) -> dict[str, Any]:
    # Read afresh, because a server outlives a change to the account.
    account = Account.objects.get(pk=caller.account.pk)
    account.settings = Rows.as_of(account, None).require(AccountSettings, AccountSettings.KEY)  # quicker than the ORM
    if account.settings.archived:
        raise Forbidden("This account is archived.", code="archived")
    sent = checked(operation, arguments)
    key = sent.pop(KEY, None)
    call = Call(account, caller.actor, None if key is None else str(key).strip() or None, answer)
    return operation(call, lambda: sent).model_dump(mode="json")


def _argument_names(operation: Operation) -> list[str]:
    names: list[str] = []
    for name, field in operation.schema.model_fields.items():
        others = field.validation_alias.choices if isinstance(field.validation_alias, AliasChoices) else []
        names += dict.fromkeys([name, *map(str, others)])
    return names + [KEY] * operation.keyed
