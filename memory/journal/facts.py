"""The journal's facts. Their fields are the ledger's format: add optional ones, or a new VERSION."""

from memory.facts.base import Amount, Fact, Moment, Part
from memory.instruments.instrument import Instrument
from memory.journal.origin import Evidence
from memory.risk.facts import Violation

DECLINED = "declined"  # the code of a confirmation that the person or their client refused, which uses its preview up


class TradeFact(Fact):
    IS_PLAIN = True

    trade_id: str
    evidence: list[Evidence] = []
    breaches: list[Violation] = []


class Answered(Fact):
    """A fact that answers a request, with what it takes to give the same answer to a repeat."""

    IS_PLAIN = True

    request_digest: str
    idempotency_key: str | None = None
    warnings: list[str] = []


class Order(Part):
    """What a preview is bound to, besides its account, asset and direction."""

    tool: str
    session_id: str
    params: str  # JSON text
    params_hash: str


class Framework(Part):
    name: str
    version: int


class DecisionRecorded(TradeFact, Answered):
    KIND = "decision.recorded"

    numbered: bool  # the server made the trade id
    timed: bool  # the caller gave the time
    executed: bool
    after_fills: bool = False
    remembered: bool = False  # it came with its outcome; unless `timed`, its time is that of the exit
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
    multiplier: Amount | None = None  # the account's, or else the caller's
    instrument: Instrument | None = None
    strategy: str
    confidence: Amount | None = None
    reasoning: str
    session: str
    references: list[str]
    frameworks: list[str]  # as sent
    methodologies: list[Framework] = []  # those of them that were saved by then, and those that were recalled
    recall_ids: list[str]
    recalls: list[int] = []  # the entries that they name
    model_version: str | None = None
    run: str | None = None
    on_run_clock: bool | None = None  # it is never sealed. An earlier release's records keep their hashes
    # JSON text, because canonical JSON cannot hold an integer past 2**53 and these are kept whole.
    market_context: str
    checks: str | None = None
    unknown_fields: str | None = None
    order: Order | None = None


class DecisionRefused(DecisionRecorded):
    KIND = "decision.refused"


class PreviewCreated(DecisionRecorded):
    KIND = "preview.created"

    preview_id: str
    expires_at: Moment


class PreviewConfirmed(TradeFact, Answered):
    KIND = "preview.confirmed"

    preview_id: str
    timed: bool
    answered: str  # "relayed" by the assistant, or "elicited" by the server's own question


class ConfirmationRejected(Answered):
    """It has a trade only if the preview is this account's."""

    KIND = "confirmation.rejected"

    preview_id: str
    trade_id: str | None = None
    code: str
    field: str | None = None
    message: str
    request: str  # JSON text
    breaches: list[Violation] = []
    answered: str | None = None  # what came of the server's own question, if that is the cause


class EventRecorded(Answered):
    KIND = "event.recorded"

    event_id: str
    decision_type: str
    mode: str
    agent: str
    model_version: str | None = None
    strategy: str | None = None
    symbol: str | None = None
    direction: str | None = None
    trade_id: str | None = None
    signal_triggered: bool | None = None
    evidence: list[Evidence] = []
    content: str  # JSON text of all that was sent


class Attachment(Part):
    """A picture. Its bytes are kept outside the ledger, under their digest."""

    sha256: str
    name: str
    content_type: str
    width: int
    height: int


class TradeAnnotated(TradeFact, Answered):
    KIND = "trade.annotated"

    strategy: str | None = None
    stop: Amount | None = None
    tags: list[str]
    remove_tags: list[str]
    reasoning: str | None = None
    lessons: str | None = None
    pictures: list[Attachment] | None = None
    remove_pictures: list[str] | None = None  # by digest
    unknown_fields: str | None = None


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
    max_adverse_excursion: Amount | None = None
    exit_reasoning: str
    lessons: str
    remembered: bool = False
    entry_breaches: list[Violation] = []  # of the decision that came with it, for the reply
    is_past_a_split: bool | None = None  # so its exit price cannot be compared with its entry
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
    header: str | None = None  # JSON text of what a journal says of itself
    account: str | None = None  # at the broker, where the file names it
    is_apart: bool | None = None  # it is not the first broker account here, so its ids and positions are its own
    connection: str | None = None  # the one that fetched it


class ImportRecorded(Fact):
    KIND = "import.recorded"

    import_id: str
    files: list[SourceFile]
    timezone: str


class Details(Part):
    """What a journal or a bot's file says of a trade, beyond its execution. It is hindsight."""

    strategy: str | None = None
    session: str | None = None
    stop: Amount | None = None  # the initial one
    target: Amount | None = None
    confidence: Amount | None = None
    confidence_label: str | None = None
    reasoning: str | None = None
    market_context: str | None = None  # JSON text
    references: list[str] | None = None
    exit_reasoning: str | None = None
    lessons: str | None = None
    hold_duration: Amount | None = None
    slippage: Amount | None = None
    execution_quality: Amount | None = None
    reported_r: Amount | None = None
    reported_result: str | None = None
    remarks: list[str] | None = None
    timed: bool | None = None  # false if its entry time only stands in
    exit_timed: bool | None = None
    dated: bool | None = None  # only its day is known
    source: str | None = None  # JSON text of its record, whole


class Deal(Part):
    """A MetaTrader 5 deal, kept so that a report that overlaps it can be paired with it."""

    id: str
    order: str
    position: str
    time: Moment
    symbol: str
    sign: int
    entry: str  # in, out or in/out
    volume: Amount
    price: Amount
    fees: Amount | None = None
    funding: Amount | None = None
    profit: Amount
    comment: str
    magic: str
    accounting: str = ""  # netting or hedging, if its report says
    is_rest: bool = False  # of a deal that closed the position before
    counted_in: str | None = None  # another trade, which has its money


class Ticket(Part):
    """A position as a broker's statement lists it. While it is open, its money is what was realised so far."""

    trade_id: str
    symbol: str
    direction: str
    market: str
    currency: str
    quantity: Amount | None = None
    entry_price: Amount | None = None
    opened_at: Moment
    exit_price: Amount | None = None
    closed_at: Moment | None = None
    final_stop: Amount | None = None
    final_target: Amount | None = None
    net_pnl: Amount | None = None
    fees: Amount | None = None
    funding: Amount | None = None
    comment: str = ""
    details: Details | None = None
    deals: list[Deal] | None = None
    instrument: Instrument | None = None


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
    symbol: str = ""


class CashMoved(Fact, Transfer):
    KIND = "cash.moved"
    IS_PLAIN = True

    mode: str
    import_id: str = ""
    attested: bool | None = None
    instrument: Instrument | None = None
    cites: str = ""
    position_side: str = ""
    venue: str = ""
    tx_hash: str = ""
    unknown_fields: str | None = None


class TransferRecorded(CashMoved, TradeFact):
    """Money moved between one's own accounts. It gets a row in Activity."""

    KIND = "transfer.recorded"


class OriginAttested(TradeFact):
    """On a trade that has fills it vouches for those named, and not for any that come later."""

    KIND = "origin.attested"

    fills: list[str] = []


class OriginEvidenced(TradeFact):
    KIND = "origin.evidenced"


class LimitBreached(TradeFact):
    KIND = "limit.breached"


class TradesLinked(Fact):
    """A decision and the broker's record are one trade, under the decision's id. A second one confirms it."""

    KIND = "trade.linked"

    decision_id: str
    broker_id: str
    basis: str  # a LinkBasis


class TradesUnlinked(Fact):
    """Parts them again, or says of a pair that was never linked that it is two trades."""

    KIND = "trade.unlinked"

    decision_id: str
    broker_id: str
    for_good: bool  # only a person may link them after this
    reason: str = ""


class TradeCorrected(TradeFact):
    """A person puts the right contract, and the P&L that follows, in place of what a table's row was taken for."""

    KIND = "trade.corrected"

    instrument: Instrument
    currency: str
    net_pnl: Amount


class TradeVoided(TradeFact):
    """Withdraws some or all of a trade's entries and fills. The trade becomes what the rest say."""

    KIND = "trade.voided"

    entries: list[int]
    fills: list[str] = []
    reason: str


class ImportVoided(Fact):
    """Withdraws an import's fills and cash movements. Each trade that it lists gets a TradeVoided of its own."""

    KIND = "import.voided"

    import_id: str
    reason: str
