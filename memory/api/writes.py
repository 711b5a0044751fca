"""The routes that record what agents decide."""

from dataclasses import asdict
from typing import TypeVar

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import replies
from memory.api.authentication import TRUSTED_LOCAL
from memory.api.endpoint import MAX_BATCH_BYTES, Endpoint, documented, reply
from memory.facts.actor import Right
from memory.journal import recording
from memory.journal.requests import Annotation, Batch, Confirmation, Decision, Event, Outcome, Preview

R = TypeVar("R", bound=recording.AnyRequest)


class BatchReply(replies.Written):
    recorded: int
    duplicates: int
    refused: int
    results: list[replies.DecisionReply | replies.OutcomeReply | replies.EventReply | replies.RefusalReply] = Field(
        description="One for each record, in order."
    )


class _Recording(Endpoint):
    def as_meant(self, request: R) -> R:
        """Clients without a token report a trade after its close, when there is nothing left to refuse."""
        if isinstance(request, Decision) and self.caller.actor.via == TRUSTED_LOCAL:
            return request.model_copy(update={"executed": True})
        return request

    def record(self, schema: type[recording.AnyRequest]) -> Response:
        request = self.as_meant(schema.parse(self.json_to(recording.right_for(schema))))
        body = replies.reply_to(recording.record(request=request, **self.writing()))
        if isinstance(body, replies.RefusalReply):
            return reply(body, 422 if body.violations else 409)
        return reply(body)


class RecordDecision(_Recording):
    @documented(
        "record_decision", body=Decision, replies=replies.DecisionReply, refusal=replies.RefusalReply, writes=True
    )
    def post(self, request: Request) -> Response:
        """Record a decision and its reasoning. Send it before the order, so that a limit can refuse it."""
        return self.record(Decision)


class RecordOutcome(_Recording):
    @documented("record_outcome", body=Outcome, replies=replies.OutcomeReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record how a trade ended. A trade has one outcome."""
        return self.record(Outcome)


class MakePreview(_Recording):
    @documented("preview", body=Preview, replies=replies.PreviewReply, refusal=replies.RefusalReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record a decision that waits for a person's yes. It needs an assistant's token."""
        return self.record(Preview)


class Confirm(_Recording):
    @documented(
        "confirm", body=Confirmation, replies=replies.ConfirmationReply, refusal=replies.RefusalReply, writes=True
    )
    def post(self, request: Request) -> Response:
        """Pass on the person's yes, which uses the preview up. Reuse, expiry or any difference is 409, and recorded."""
        return self.record(Confirmation)


class RecordEvent(_Recording):
    @documented("record_event", body=Event, replies=replies.EventReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record what an agent saw and decided, whether or not it traded. It opens no position."""
        return self.record(Event)


class Annotate(_Recording):
    @documented("annotate", body=Annotation, replies=replies.AnnotationReply, writes=True)
    def post(self, request: Request) -> Response:
        """Give a trade a strategy, an initial stop, tags or reasoning. These are marked as hindsight."""
        return self.record(Annotation)


class RecordBatch(_Recording):
    max_body_bytes = MAX_BATCH_BYTES

    @documented("record_batch", body=Batch, replies=BatchReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record up to 5,000 decisions, outcomes and events, all or none. A refusal is one of the results."""
        batch = Batch.parse(self.json_to(Right.DECIDE))
        batch = batch.model_copy(update={"records": [self.as_meant(record) for record in batch.records]})
        done = recording.record_batch(batch=batch, **self.writing())
        results = [replies.reply_to(result) for result in done.results]
        refused = sum(not result.success for result in results)
        duplicates = sum(result.success and result.duplicate for result in results)
        counts = {"recorded": len(results) - refused - duplicates, "duplicates": duplicates, "refused": refused}
        written = {"duplicate": done.duplicate, "receipt": asdict(done.last.receipt), "warnings": done.warnings}
        return reply(BatchReply.model_validate(written | counts | {"results": results}))
