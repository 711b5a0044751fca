"""The routes for prices, methodologies and evaluation runs."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response

from audit import ledger
from memory.api.endpoint import MAX_BATCH_BYTES, Endpoint, documented, reply
from memory.api.replies import Receipt, Written
from memory.errors import NotFound, quoted
from memory.evaluation.methodologies import MethodologyInput, save_methodology
from memory.evaluation.prices.recording import NewPrices, record_prices
from memory.evaluation.promotion import waiting_runs
from memory.evaluation.scope import standing_runs
from memory.evaluation.statistics import Record, methodology_records
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.schema import Request
from memory.journal.selection import Filters, Selection
from memory.models import Run, Trade
from memory.words import Quality


class PricesReply(Written):
    batch_id: str
    symbol: str = Field(description="The name that they are kept under.")
    candles: int = Field(description="Newly stored.")
    duplicates: int


class MethodologyReply(Written):
    name: str
    version: int


class MethodologyRecord(BaseModel):
    name: str
    description: str
    version: int
    retired: bool
    trades: int = Field(description="That used it, scored or not.")
    n: int = Field(description="Those with a promoted run. The figures below are of these.")
    wins: int | None
    win_rate: float | None
    wilson: list[float] | None = Field(description="95%. Null unless the metric has a binary outcome.")
    mean: float | None
    unit: str | None
    horizon_hours: float | None
    status: Literal["supported", "unsupported", "too_early"]


class Methodologies(BaseModel):
    success: bool = True
    methodologies: list[MethodologyRecord]
    runs_waiting: int = Field(description="Primary runs that no one has promoted.")
    warnings: list[str]


class RunsQuery(Request):
    trade_id: fields.TradeId


class RunFactor(BaseModel):
    name: str
    raw: float | None = None
    normalized: float | None = None
    weight: float
    contribution: float | None = None
    quality: Quality
    missing_reason: str


class RunRecord(BaseModel):
    run_id: str
    recorded_at: datetime
    receipt: Receipt
    profile: str
    version: int
    dimension: str
    horizon_hours: float
    primary: bool
    promoted: bool
    holds: bool = Field(description="False once its trade has changed or left learning, or its prices were voided.")
    value: float
    unit: str
    won: bool | None
    quality: Quality
    factors: list[RunFactor]
    snapshot: dict[str, Any]


class Runs(BaseModel):
    success: bool = True
    runs: list[RunRecord]


class RecordPrices(Endpoint):
    max_body_bytes = MAX_BATCH_BYTES

    @documented("record_prices", body=NewPrices, replies=PricesReply, writes=True)
    def post(self, request: HttpRequest) -> Response:
        """Store candles of one symbol and interval, all or none. It needs a feed's token."""
        prices = NewPrices.parse(self.json_to(Right.PRICE))
        stored = record_prices(account=self.caller.account, actor=self.caller.actor, request=prices)
        warnings = prices.unknown_fields("ignored") + [
            f"candles[{row}] has not ended, and was left out." for row in stored.forming
        ]
        batch = (
            {"receipt": asdict(stored.entry.receipt), "batch_id": stored.entry.body["batch_id"]} if stored.entry else {}
        )
        counts = {"symbol": stored.symbol, "candles": stored.candles, "duplicates": stored.duplicates}
        return reply(
            PricesReply.model_validate(batch | counts | {"duplicate": not stored.candles, "warnings": warnings})
        )


class SaveMethodology(Endpoint):
    @documented("save_methodology", body=MethodologyInput, replies=MethodologyReply, writes=True)
    def post(self, request: HttpRequest) -> Response:
        """Save a framework, which a decision can then name in `frameworks`. It needs an assistant's token."""
        sent = MethodologyInput.parse(self.json_to(Right.TEACH))
        entry, duplicate = save_methodology(account=self.caller.account, actor=self.caller.actor, request=sent)
        saved = {name: entry.body[name] for name in ("name", "version")}
        return reply(
            MethodologyReply(
                **saved, duplicate=duplicate, receipt=asdict(entry.receipt), warnings=sent.unknown_fields("ignored")
            )
        )


class ListMethodologies(Endpoint):
    @documented("list_methodologies", query=Filters, replies=Methodologies)
    def get(self, request: HttpRequest) -> Response:
        """Each saved methodology, with what its promoted runs support."""
        filters = self.query(Filters)
        selection = Selection(self.caller.account, filters)
        records = [_described(record) for record in methodology_records(selection)]
        waiting = len(waiting_runs(selection.account, selection.trades()))
        return reply(
            Methodologies(methodologies=records, runs_waiting=waiting, warnings=filters.unknown_fields("ignored"))
        )


def _described(record: Record) -> MethodologyRecord:
    saved = {name: getattr(record.methodology, name) for name in ("name", "description", "version", "retired")}
    figures = {name: getattr(record.estimate, name, None) for name in ("wins", "win_rate", "wilson", "mean")}
    measure = {"unit": record.unit or None, "horizon_hours": record.horizon_hours, "status": record.verdict}
    counts = {"trades": record.uses, "n": record.estimate.n if record.estimate else 0}
    return MethodologyRecord.model_validate(saved | figures | measure | counts)


class ListRuns(Endpoint):
    @documented("list_runs", query=RunsQuery, replies=Runs)
    def get(self, request: HttpRequest) -> Response:
        """Every evaluation of a trade, oldest first, with its factors and the snapshot that gives them."""
        account, trade_id = self.caller.account, self.query(RunsQuery).trade_id
        trade = Trade.objects.current().filter(account=account, key=trade_id)
        if not trade.exists():
            raise NotFound(f"There is no trade {quoted(trade_id)}.", field="trade_id")
        runs = Run.objects.current().filter(account=account, subject=trade_id, hypothetical=False).order_by("index")
        holding = set(standing_runs(account, trade).values_list("key", flat=True))
        records = [
            {"won": None}
            | entry.body
            | {
                "run_id": run.key,
                "promoted": run.promoted,
                "holds": run.key in holding,
                "recorded_at": entry.recorded_at,
            }
            | {"receipt": asdict(entry.receipt), "snapshot": json.loads(entry.body["snapshot"])}
            for run, entry in zip(runs, ledger.read(account.log_id, [run.index for run in runs]), strict=True)
        ]
        return reply(Runs.model_validate({"runs": records}))
