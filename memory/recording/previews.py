"""Previews, and the confirmation that uses one up."""

import secrets
from datetime import datetime, timedelta
from enum import StrEnum

from django.conf import settings

from audit import ledger
from memory.facts.base import fact_of
from memory.facts.writing import Writer
from memory.inputs import strict_json
from memory.inputs.schema import digest_of
from memory.journal import requests
from memory.journal.facts import (
    DECLINED,
    ConfirmationRejected,
    DecisionRecorded,
    DecisionRefused,
    Order,
    PreviewConfirmed,
    PreviewCreated,
)
from memory.journal.origin import Evidence, Sign
from memory.journal.repeats import RepeatMark
from memory.models import Account, Preview, Trade
from memory.recording.decisions import candidate_of
from memory.recording.exposure import Exposure
from memory.risk.facts import Violation
from memory.words import DecisionType, Status


class Answer(StrEnum):
    """What came of asking for the person's yes."""

    RELAYED = "relayed"  # the assistant says that they said yes
    ELICITED = "elicited"  # they said yes to the server's own question
    DECLINED = "declined"  # they said no to it
    CLIENT_DECLINED = "client_declined"  # their client declined it, perhaps without showing it
    BLANK = "blank"  # their client accepted it, with neither a yes nor a no
    DISMISSED = "dismissed"


# The code and the message for each answer that is no yes.
_REJECTIONS = {
    Answer.DECLINED: (DECLINED, "The person said no."),
    Answer.CLIENT_DECLINED: (
        DECLINED,
        "The MCP client declined the question. Some do so without showing it to anyone.",
    ),
    Answer.BLANK: ("not_answered", "The MCP client returned the question with no yes or no. Nobody may have seen it."),
    Answer.DISMISSED: ("not_answered", "The MCP client dismissed the question, or could not ask it."),
}


def preview_fact(writer: Writer, preview: requests.Preview, judged: DecisionRecorded) -> DecisionRecorded:
    """The judged decision as a preview, or if a limit refused it, that refusal with the order."""
    params = strict_json.dumps(preview.params)
    order = Order(
        tool=preview.tool, session_id=preview.session_id, params=params, params_hash=digest_of(preview.params)
    )
    if isinstance(judged, DecisionRefused):
        return judged.model_copy(update={"order": order})
    return PreviewCreated(
        **dict(judged) | {"order": order},
        preview_id=f"pv_{secrets.token_hex(16)}",
        expires_at=writer.now + timedelta(minutes=settings.PREVIEW_MINUTES),
    )


def confirmation_fact(
    writer: Writer, exposure: Exposure, request: requests.Confirmation, answered: Answer, mark: RepeatMark
) -> PreviewConfirmed | ConfirmationRejected:
    """The log's lock is held, so of any number of confirmations at once only one finds the preview unused."""
    row = writer.rows.get(Preview, request.preview_id)
    answer = {"preview_id": request.preview_id, **mark}

    def rejected(
        code: str, field: str | None, message: str, breaches: list[Violation] | None = None
    ) -> ConfirmationRejected:
        sent = strict_json.dumps(dict(request))
        details = {"code": code, "field": field, "message": message, "request": sent, "breaches": breaches or []}
        return ConfirmationRejected.model_validate(answer | details | {"trade_id": row and row.trade_id})

    preview = fact_of(writer.log.entry(row.index)) if row else None
    if row is None or not isinstance(preview, PreviewCreated):
        # One that was never made gets the same answer, or a token could learn of other accounts.
        return rejected("account_mismatch", "preview_id", "This preview was not made in this account.")
    trade = writer.rows.require(Trade, row.trade_id)
    if row.used:
        return rejected("preview_used", "preview_id", "This preview has already been answered.")
    if trade.status == Status.VOID:
        return rejected("preview_voided", "preview_id", "This preview's trade was voided.")
    if writer.now >= preview.expires_at:
        return rejected("preview_expired", "preview_id", f"This preview expired at {preview.expires_at:%H:%M:%S} UTC.")
    if difference := _difference(preview, request):
        return rejected(*difference, f"{difference[1]} is not what was previewed. Preview the new order.")

    if answered in _REJECTIONS:
        code, message = _REJECTIONS[answered]
        return rejected(code, None, message).model_copy(update={"answered": answered.value})

    # If its fills came first, they were judged, and there is nothing left to refuse.
    if trade.status == Status.PREVIEWED and preview.decision_type == DecisionType.ENTRY:
        candidate = candidate_of(preview, trade.agent, exposure, executed=False)
        at = trade.opened_at if candidate.run and preview.timed else writer.now
        if breaches := exposure.judge_entry(candidate, at=at).violations:
            message = " ".join(one.message for one in breaches)
            return rejected(breaches[0].code, breaches[0].field, message, breaches)
    confirmed = {"trade_id": trade.key, "timed": preview.timed, "answered": answered}
    evidence = [Evidence(sign=Sign.CONFIRMATION, by=writer.actor.name, detail=answered)]
    return PreviewConfirmed.model_validate(
        answer | confirmed | {"evidence": evidence, "warnings": request.unknown_fields("ignored")}
    )


def awaiting(account: Account, request: requests.Confirmation, now: datetime) -> PreviewCreated | None:
    """The preview that a yes would confirm, if there is any point in asking for one."""
    row = Preview.objects.current().filter(account=account, key=request.preview_id, used=False).first()
    preview = fact_of(ledger.read(account.log_id, [row.index])[0]) if row else None
    if isinstance(preview, PreviewCreated) and now < preview.expires_at and not _difference(preview, request):
        return preview
    return None


def _difference(preview: PreviewCreated, request: requests.Confirmation) -> tuple[str, str] | None:
    """The code and the field of the first."""
    order = preview.order
    bindings = [
        ("asset_mismatch", "symbol", request.symbol == preview.symbol),
        ("direction_mismatch", "direction", request.direction == preview.direction),
        ("tool_mismatch", "tool", order and request.tool == order.tool),
        ("session_mismatch", "session_id", order and request.session_id == order.session_id),
        ("params_changed", "params", order and digest_of(request.params) == order.params_hash),
        ("params_changed", "lot_size", request.lot_size in (None, preview.lot_size)),
    ]
    return next(((code, field) for code, field, is_same in bindings if not is_same), None)
