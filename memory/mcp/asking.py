"""Putting a confirmation to the person, where their client can."""

from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import is_version_at_least
from pydantic import ValidationError

from audit import clock
from memory.amounts import plain
from memory.facts.actor import Right
from memory.facts.callers import Caller
from memory.journal.requests import Confirmation
from memory.mcp.tools import checked
from memory.operations import writes
from memory.recording.previews import Answer, awaiting

_ASKED = "confirmation"
# The field has no default, because a client may send a form's defaults without showing it to anyone.
_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Confirm this trade"}},
    "required": ["confirm"],
}
# From this version a server does not call its client. It returns the question, and is called again with the answer.
_RETURNS_QUESTIONS = "2026-07-28"


def can_ask(context: ServerRequestContext[Any]) -> bool:
    offered = context.session.client_capabilities and context.session.client_capabilities.elicitation
    return bool(offered and (offered.form is not None or offered.url is None))


def question(caller: Caller, arguments: dict[str, Any]) -> str | None:
    """From the recorded preview, so the person sees what will count. None if a yes would be rejected anyway."""
    caller.actor.require(Right.CONFIRM)
    preview = awaiting(caller.account, Confirmation.parse(checked(writes.confirm, arguments)), clock.now())
    if preview is None or preview.order is None:
        return None
    size = f"{plain(preview.lot_size)} " if preview.lot_size else ""
    levels = "".join(f", {name} {plain(level)}" for name in ("stop", "target") if (level := getattr(preview, name)))
    return (
        f"Confirm a {preview.mode} {preview.direction} of {size}{preview.symbol} at {plain(preview.price)}{levels}, "
        f"in the account {caller.account.name}?\n"
        f"Order: {preview.order.tool} {preview.order.params}\n"
        "Trading Memory records your answer. It places no order."
    )


async def ask(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams, text: str
) -> Answer | types.InputRequiredResult:
    if not is_version_at_least(context.protocol_version, _RETURNS_QUESTIONS):
        try:
            return _answer(await context.session.elicit_form(text, _FORM, context.request_id))
        except (MCPError, ValidationError):
            return Answer.DISMISSED
    # The state is sealed and bound to these arguments, so an answer counts only after our own question.
    given = (params.input_responses or {}).get(_ASKED) if params.request_state == _ASKED else None
    if isinstance(given, types.ElicitResult):
        return _answer(given)
    request = types.ElicitRequest(params=types.ElicitRequestFormParams(message=text, requested_schema=_FORM))
    return types.InputRequiredResult(input_requests={_ASKED: request}, request_state=_ASKED)


def _answer(result: types.ElicitResult) -> Answer:
    """Only a true or a false in the form is the person's. A client can choose any of the actions by itself."""
    if result.action == "cancel":
        return Answer.DISMISSED
    if result.action == "decline":
        return Answer.CLIENT_DECLINED
    said = (result.content or {}).get("confirm")
    if not isinstance(said, bool):
        return Answer.BLANK
    return Answer.ELICITED if said else Answer.DECLINED
