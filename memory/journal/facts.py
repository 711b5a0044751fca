"""The journal's facts. Their fields are the ledger's format: add optional ones, or a new VERSION."""

from memory.facts.base import Amount, Fact, Moment, Part
from memory.journal.origin import Evidence
from memory.risk.facts import Violation


class TradeFact(Fact):
    trade_id: str
    evidence: list[Evidence] = []
    breaches: list[Violation] = []


class Answered(Fact):
    """A fact that answers a request, with what it takes to give the same answer to a repeat."""

    request_digest: str
    idempotency_key: str | None = None
    warnings: list[str] = []


class DecisionRecorded(TradeFact, Answered):
    KIND = "decision.recorded"

    numbered: bool  # the server made the trade id
    timed: bool  # the caller gave the time
    executed: bool
    decision_type: str
    symbol: str
    direction: str
    market: str
    mode: str
    currency: str
    lot_size: Amount | None = None
    price: Amount
    stop: Amount | None = None
    target: Amount | None = None
    multiplier: Amount | None = None
    strategy: str
    confidence: Amount
    reasoning: str
    session: str
    references: list[str]
    frameworks: list[str]
    recall_ids: list[str]
    model_version: str | None = None
    # JSON text, because canonical JSON cannot hold an integer past 2**53 and these are kept whole.
    market_context: str
    unknown_fields: str | None = None


class DecisionRefused(DecisionRecorded):
    KIND = "decision.refused"


class OutcomeRecorded(TradeFact, Answered):
    KIND = "outcome.recorded"

    exit_price: Amount
    pnl: Amount
    pnl_r: Amount | None = None
    fees: Amount | None = None
    funding: Amount | None = None
    hold_duration: Amount | None = None
    slippage: Amount | None = None
    execution_quality: Amount | None = None
    exit_reasoning: str
    lessons: str
    entered_at: Moment | None = None  # worked back from hold_duration, for a decision that gave no time
    unknown_fields: str | None = None


class BatchResult(Part):
    index: int
    duplicate: bool


class BatchRecorded(Answered):
    KIND = "batch.recorded"

    results: list[BatchResult]


class SourceFile(Part):
    name: str
    format: str
    sha256: str


class ImportRecorded(Fact):
    KIND = "import.recorded"

    import_id: str
    files: list[SourceFile]
    timezone: str


class Ticket(Part):
    """A position as a broker's statement lists it. While it is open, its money is what was realised so far."""

    trade_id: str
    symbol: str
    direction: str
    market: str
    currency: str
    quantity: Amount
    entry_price: Amount
    opened_at: Moment
    exit_price: Amount | None = None
    closed_at: Moment | None = None
    final_stop: Amount | None = None
    final_target: Amount | None = None
    net_pnl: Amount | None = None
    fees: Amount | None = None
    funding: Amount | None = None
    comment: str = ""


class TradeImported(TradeFact, Ticket):
    KIND = "trade.imported"

    import_id: str
    file: str
    row: int
    mode: str
    session: str


class Transfer(Part):
    movement_id: str
    kind: str
    amount: Amount
    currency: str
    at: Moment
    comment: str = ""


class CashMoved(Fact, Transfer):
    KIND = "cash.moved"

    import_id: str
    mode: str


class OriginAttested(TradeFact):
    KIND = "origin.attested"


class LimitBreached(TradeFact):
    KIND = "limit.breached"


class TradeVoided(TradeFact):
    """Withdraws some or all of a trade's entries. The trade becomes what the rest say."""

    KIND = "trade.voided"

    entries: list[int]
    reason: str


class ImportVoided(Fact):
    """Withdraws an import's cash movements. Each of its trades gets a TradeVoided of its own."""

    KIND = "import.voided"

    import_id: str
    reason: str
