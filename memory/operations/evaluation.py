"""The operations for prices, methodologies and evaluation runs."""

import json
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from audit import ledger
from memory.errors import NotFound, quoted
from memory.evaluation import methodologies
from memory.evaluation.prices import recording
from memory.evaluation.run_sums import run_sums
from memory.evaluation.scope import standing_runs
from memory.evaluation.statistics import Record, methodology_records
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.models import Run, Trade
from memory.operations.base import MAX_BATCH_BYTES, Call, Output, Reply, Success, operation
from memory.operations.replies import Receipt, Written, written
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from memory.words import Quality


class PricesReply(Written):
    batch_id: str
    symbol: str = Field(description="The name that they are kept under.")
    candles: int = Field(description="Newly stored.")
    duplicates: int


class MethodologyReply(Written):
    name: str
    version: int


class MethodologyRecord(Output):
    name: str
    description: str
    version: int
    retired: bool
    trades: int = Field(description="That used it, scored or not.")
    n: int = Field(description="Those with a promoted run. wins, win_rate and mean are of these.")
    wins: int | None
    win_rate: float | None
    independent: int = Field(description="n, with trades that overlap counted once. wilson and status go by these.")
    independent_wins: int | None
    wilson: list[float] | None = Field(description="95%. Null unless the metric has a binary outcome.")
    mean: float | None
    unit: str | None
    horizon_hours: float | None
    status: Literal["supported", "unsupported", "too_early"]


class Methodologies(Reply):
    methodologies: list[MethodologyRecord]
    runs_waiting: int = Field(description="Primary runs that no one has promoted.")


class RunsQuery(AsOf):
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


class Runs(Success):
    runs: list[RunRecord]


@operation(Right.PRICE, keyed=False, max_bytes=MAX_BATCH_BYTES)
def record_prices(call: Call, request: recording.NewPrices) -> PricesReply:
    """Store candles of one symbol and interval, all or none. It needs a feed's token."""
    stored = recording.record_prices(**call.by, request=request)
    warnings = request.unknown_fields("ignored") + [
        f"candles[{row}] has not ended, and was left out." for row in stored.forming
    ]
    batch = {"receipt": stored.entry.receipt, "batch_id": stored.entry.body["batch_id"]} if stored.entry else {}
    return PricesReply.of(stored, **batch, duplicate=not stored.candles, warnings=warnings)


@operation(Right.TEACH, keyed=False)
def save_methodology(call: Call, request: methodologies.MethodologyInput) -> MethodologyReply:
    """Save a trading framework in the person's words. It needs an assistant's token.

    Recall returns it when a context shares its words, and a decision can name it in `frameworks`.
    """
    entry, duplicate = methodologies.save_methodology(**call.by, request=request)
    shared = written(entry, duplicate, request.unknown_fields("ignored"))
    return MethodologyReply(**shared, name=entry.body["name"], version=entry.body["version"])


@operation()
def list_methodologies(call: Call, request: Filters) -> Methodologies:
    """Each saved methodology, with what its promoted runs support."""
    selection = Selection.of(call.account, request)
    sums = run_sums(selection)
    records = [_described(record) for record in methodology_records(selection, sums)]
    waiting = sums.waiting.get("all", 0)
    return Methodologies(methodologies=records, runs_waiting=waiting, warnings=request.unknown_fields("ignored"))


def _described(record: Record) -> MethodologyRecord:
    figures = {name: getattr(record.estimate, name, None) for name in ("wins", "win_rate", "wilson", "mean")}
    measure = {"unit": record.unit or None, "horizon_hours": record.horizon_hours, "status": record.verdict}
    counts = {"trades": record.uses, "n": 0, "independent": 0, "independent_wins": None}
    if estimate := record.estimate:
        counts |= {"n": estimate.n, "independent": estimate.independent.n}
        counts["independent_wins"] = estimate.independent.wins if estimate.wilson else None
    return MethodologyRecord.of(record.methodology, **figures, **measure, **counts)


@operation()
def list_runs(call: Call, request: RunsQuery) -> Runs:
    """Every evaluation of a trade, oldest first, with its factors and the snapshot that gives them."""
    account, trade_id = call.account, request.trade_id
    trade = Trade.objects.current().filter(account=account, key=trade_id)
    if not trade.exists():
        raise NotFound(f"There is no trade {quoted(trade_id)}.", field="trade_id")
    runs = Run.objects.current().filter(account=account, subject=trade_id, hypothetical=False).order_by("index")
    holding = set(standing_runs(account, trade).values_list("key", flat=True))
    records = [
        {"won": None}
        | entry.body
        | {"run_id": run.key, "promoted": run.promoted, "holds": run.key in holding, "recorded_at": entry.recorded_at}
        | {"receipt": entry.receipt, "snapshot": json.loads(entry.body["snapshot"])}
        for run, entry in zip(runs, ledger.read(account.log_id, [run.index for run in runs]), strict=True)
    ]
    return Runs.model_validate({"runs": records})
