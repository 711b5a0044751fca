"""The routes that record what happened at a venue."""

from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api.endpoint import MAX_BATCH_BYTES, Endpoint, documented, reply
from memory.api.replies import Receipt, Violation, Written, violations
from memory.facts.actor import Right
from memory.journal.executions.cash import RecordedCash, record_cash
from memory.journal.executions.fills import RecordedFills, record_fills
from memory.journal.executions.requests import Fills, Movements
from memory.words import Domain, Origin


class FillResult(BaseModel):
    fill_id: str
    duplicate: bool
    receipt: Receipt
    trade_id: str = Field(description="The trade that it is in now. Of a flip, the one that it closes.")
    origin: Origin
    domain: Domain


class MovementResult(BaseModel):
    id: str
    duplicate: bool
    receipt: Receipt
    trade_id: str | None = Field(description="For funding: the trade that it is attributed to now.")


class _Several(Written):
    recorded: int
    duplicates: int


class FillsReply(_Several):
    results: list[FillResult]
    breaches: list[Violation]


class CashReply(_Several):
    results: list[MovementResult]


def _tally(done: RecordedFills | RecordedCash) -> dict[str, Any]:
    duplicates = sum(one.duplicate for one in done.results)
    last = max((one.entry for one in done.results), key=lambda entry: entry.index)
    counts = {"recorded": len(done.results) - duplicates, "duplicates": duplicates}
    return counts | {"duplicate": done.duplicate, "receipt": asdict(last.receipt), "warnings": done.warnings}


class RecordFills(Endpoint):
    max_body_bytes = MAX_BATCH_BYTES

    @documented("record_fills", body=Fills, replies=FillsReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record up to 5,000 fills, all or none, in any order. One that comes again may bring new evidence."""
        done = record_fills(request=Fills.parse(self.json_to(Right.EXECUTE)), **self.writing())
        results = [
            FillResult(
                fill_id=one.entry.body["fill_id"],
                duplicate=one.duplicate,
                receipt=asdict(one.entry.receipt),
                **{name: getattr(one.trade, name) for name in ("trade_id", "origin", "domain")},
            )
            for one in done.results
        ]
        return reply(FillsReply(**_tally(done), results=results, breaches=violations(done.breaches)))


class RecordCash(Endpoint):
    max_body_bytes = MAX_BATCH_BYTES

    @documented("record_cash", body=Movements, replies=CashReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record up to 5,000 funding payments, deposits, withdrawals and transfers, all or none."""
        done = record_cash(request=Movements.parse(self.json_to(Right.EXECUTE)), **self.writing())
        results = [
            MovementResult(
                id=one.movement.key,
                duplicate=one.duplicate,
                receipt=asdict(one.entry.receipt),
                trade_id=one.movement.trade_id or None,
            )
            for one in done.results
        ]
        return reply(CashReply(**_tally(done), results=results))
