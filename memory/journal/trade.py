"""A trade as a fold over its facts. Nothing here touches the database."""

import hashlib
import json
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from json.encoder import encode_basestring_ascii

from audit.proofs.entry import Entry, stamp
from memory.amounts import plain
from memory.facts.actor import Actor
from memory.facts.base import Fact, fact_of
from memory.instruments.instrument import Basis, Instrument, Kind
from memory.journal import facts, numbering
from memory.journal.backtest_runs import run_among
from memory.journal.derived_context import fill_context
from memory.journal.discrepancies import contradiction
from memory.journal.labels import hold_band, label_setup
from memory.journal.origin import Evidence, FillEvidence, Sign, gate
from memory.journal.r_multiple import score
from memory.journal.setups import setup_of
from memory.journal.terms import words_in
from memory.models import Trade
from memory.words import DecisionType, LinkBasis, Market, Origin, Status

SEALING_TIME = timedelta(minutes=1)
_VENUE_CLOCK = timedelta(seconds=5)
NO_FEES = "no fees were reported"

# What a trade keeps when its decision arrives after other facts.
_OUTLASTING = ("evidence", "breached", "broken_rules", "tags", "tag_keys", "from_candles", "pictures")
_AS_DECIDED = (
    *("symbol", "direction", "market", "mode", "currency", "decision_type", "strategy", "session", "confidence"),
    *("reasoning", "market_context", "references", "stop", "target"),
)
_WAITING: dict[type[Fact], Status] = {facts.DecisionRefused: Status.REFUSED, facts.PreviewCreated: Status.PREVIEWED}


def fold(entries: Iterable[Entry], trade: Trade | None = None) -> Trade | None:
    for entry in entries:
        trade = apply(trade, fact_of(entry), entry)
    return trade


def apply(trade: Trade | None, fact: Fact, entry: Entry) -> Trade | None:
    """The trade after one more fact, or None if the fact adds to a trade that is not there."""
    if isinstance(fact, facts.DecisionRecorded):
        earlier, trade = trade, _decided(fact, entry)
        for name in _OUTLASTING if earlier else ():
            setattr(trade, name, getattr(earlier, name))
        if earlier:
            _keep_hindsight(trade, earlier)
    elif isinstance(fact, facts.TradeImported):
        trade = _imported(trade or Trade(key=fact.trade_id), fact)
    elif isinstance(fact, facts.TransferRecorded):
        trade = _transferred(fact, entry)
    elif trade and isinstance(fact, facts.OutcomeRecorded):
        _close(trade, fact, entry)
    elif trade and isinstance(fact, facts.PreviewConfirmed):
        _confirm(trade, fact, entry)
    elif trade and isinstance(fact, facts.TradeAnnotated):
        _annotate(trade, fact, Actor.of(entry))
    elif trade and isinstance(fact, facts.TradeCorrected):
        trade.currency, trade.net_pnl = fact.currency, fact.net_pnl
        trade.gaps = [NO_FEES] if trade.fees is None else []
        identify(trade, fact.instrument)
    if trade and isinstance(fact, facts.TradeFact):
        if fact.breaches and not isinstance(fact, facts.DecisionRefused):
            trade.breached = True
            trade.broken_rules = sorted(
                {*trade.broken_rules, *(one.code for one in fact.breaches if not one.by_result)}
            )
        if not (isinstance(fact, facts.OriginAttested) and fact.fills):
            bodies = [one.body() for one in fact.evidence]
            trade.evidence = trade.evidence + [body for body in bodies if body not in trade.evidence]
        conclude(trade)
    return trade


def conclude(trade: Trade, fills: FillEvidence | None = None) -> None:
    """Work out the fields that follow from the others."""
    trade.at = trade.closed_at or trade.opened_at
    trade.hold_band = hold_band(trade)
    _entered_by(trade, trade.opened_at)
    # A trade of release 0.1.0 has no instrument. It stays as it was, and so does the data_hash of its exported record.
    if trade.instrument and _knew_its_result(trade):
        trade.sealed = False
    score(trade)
    fill_context(trade)
    # A fill shows when the execution was, so it gets no more grace than two clocks may differ by.
    is_late = fills is not None and trade.reasoned_at and trade.reasoned_at > trade.opened_at + _VENUE_CLOCK
    came_first = _came_first_in_its_run(trade) if trade.own_run else trade.sealed and not is_late
    trade.frameworks = trade.named_frameworks if came_first and not is_inferred(trade) else []
    trade.framework_keys = "".join(f"\n{one['name'].casefold()}\n" for one in trade.frameworks)
    trade.entry_basis = basis_of(trade.key, trade.symbol, trade.direction, trade.opened_at, trade.entry_price)
    trade.result_basis = basis_of(trade.entry_basis, trade.status, trade.net_pnl, trade.fees, trade.funding)
    evidence = [Evidence.model_validate(item) for item in trade.evidence]
    ruling = gate(trade.market, evidence, fills)
    trade.origin, trade.domain, trade.origin_reason = ruling.origin, ruling.domain, ruling.reason
    evidence += fills.evidence if fills else ()
    trade.attested = ruling.origin == Origin.MANUAL and any(item.sign == Sign.ATTESTATION for item in evidence)


def _came_first_in_its_run(trade: Trade) -> bool:
    """Whether the decision came before the entry by the run's own clock. When it reached the server says nothing."""
    return trade.decided_at is not None and trade.decided_at <= trade.opened_at + _VENUE_CLOCK


def is_inferred(trade: Trade) -> bool:
    """Whether it is linked on a resemblance alone, which no person has confirmed."""
    return bool(trade.link) and trade.link["basis"] == LinkBasis.INFERRED


def identify(trade: Trade, instrument: Instrument | None, multiplier: Decimal | None = None) -> None:
    """`multiplier` outranks the instrument's. A quantity that only counts units needs none."""
    if instrument is None:
        trade.multiplier = multiplier or trade.multiplier
        return
    stated = None if instrument.basis in (Basis.UNITS, Basis.ASSUMED) else instrument.multiplier
    trade.instrument = instrument.body()
    trade.multiplier = instrument.scaled(multiplier or (instrument.multiplier if instrument.price_scale else stated))
    if instrument.kind == Kind.OPTION and instrument.expiry:
        trade.expires_on = date.fromisoformat(instrument.expiry)


def no_multiplier(symbol: str) -> str:
    return f"the contract multiplier of {symbol} is unknown"


def basis_of(*values: str | Decimal | datetime | None) -> str:
    """Return a digest of the values as a JSON array. Runs keep it in the ledger, so its spelling is fixed."""
    return hashlib.sha256(f"[{', '.join(map(_as_json, values))}]".encode()).hexdigest()[:24]


def _as_json(value: str | Decimal | datetime | None) -> str:
    if value is None:
        return "null"
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    return f'"{plain(value) if isinstance(value, Decimal) else stamp(value)}"'


def minutes(amount: Decimal) -> timedelta:
    return timedelta(minutes=float(amount))


def stands_against(trade: Trade, field: str, annotator: Actor) -> bool:
    """Whether a value outranks an annotation. Only a person corrects one, and nobody a decision's reasoning."""
    if field == "reasoning":
        return trade.decided_at is not None
    return bool(getattr(trade, field)) and field not in trade.annotated and not annotator.is_person


def _is_position(trade: Trade) -> bool:
    return trade.decision_type == DecisionType.ENTRY and trade.quantity is not None


def _decided(fact: facts.DecisionRecorded, entry: Entry) -> Trade:
    trade = Trade(
        **{name: getattr(fact, name) for name in _AS_DECIDED},
        key=fact.trade_id,
        serial=numbering.serial(fact.trade_id) if fact.numbered else None,
        agent=Actor.of(entry).agent,
        model_version=fact.model_version or "",
        run=fact.run or run_among(fact.unknown_fields),
        decision_index=entry.index,
        decided_at=entry.occurred_at,
        opened_at=entry.occurred_at,
        reasoned_at=entry.recorded_at,
        sealed=not (fact.remembered or fact.on_run_clock),
        remembered=bool(fact.remembered),
        timed=fact.timed or not fact.remembered,
        decided_price=fact.price,
        named_frameworks=[] if fact.executed else [one.body() for one in fact.methodologies],
        strategy_key=fact.strategy.casefold(),
        quantity=fact.lot_size,
        entry_price=fact.price,
    )
    identify(trade, fact.instrument, fact.multiplier)
    _read_setup(trade)
    trade.status = _WAITING.get(type(fact)) or (Status.OPEN if _is_position(trade) else Status.DECIDED)
    return trade


def _confirm(trade: Trade, fact: facts.PreviewConfirmed, entry: Entry) -> None:
    trade.confirmed = True
    if trade.status == Status.PREVIEWED:
        trade.status = Status.OPEN if _is_position(trade) else Status.DECIDED
        trade.opened_at = trade.opened_at if fact.timed else entry.occurred_at


def _close(trade: Trade, fact: facts.OutcomeRecorded, entry: Entry) -> None:
    trade.outcome_index = entry.index
    trade.came_with_result = trade.decision_index is not None and trade.decision_index >= entry.transaction
    if trade.remembered and fact.remembered:
        trade.run = trade.run or run_among(fact.unknown_fields)
    for name in ("exit_reasoning", "lessons", "slippage", "execution_quality"):
        if name not in trade.annotated:
            setattr(trade, name, getattr(fact, name))
    if trade.import_id and trade.closed_at and trade.net_pnl is not None and trade.decided_at:
        # The broker's figures count. The agent's R holds only if it is of the same result.
        trade.reported_r = fact.pnl_r if fact.pnl == trade.net_pnl else None
        return
    trade.status, trade.net_pnl, trade.reported_r = Status.CLOSED, fact.pnl, fact.pnl_r
    trade.opened_at, trade.closed_at = fact.entered_at or trade.opened_at, entry.occurred_at
    for name in ("fees", "funding", "exit_price", "hold_duration"):
        setattr(trade, name, getattr(fact, name))
    if fact.hold_duration is not None:
        _entered_by(trade, entry.occurred_at - minutes(fact.hold_duration))
    if not fact.is_past_a_split:
        check_outcome(trade)


def check_outcome(trade: Trade) -> None:
    trade.contradiction = contradiction(trade)
    trade.gaps = [trade.contradiction] if trade.contradiction else []


def _entered_by(trade: Trade, moment: datetime) -> None:
    if trade.reasoned_at and trade.reasoned_at > moment + SEALING_TIME:
        trade.sealed = False


def _knew_its_result(trade: Trade) -> bool:
    """The minute of grace after the entry does not outlast the trade."""
    is_after_exit = trade.reasoned_at and trade.closed_at and trade.reasoned_at > trade.closed_at
    return trade.came_with_result or bool(is_after_exit)


def _imported(trade: Trade, fact: facts.TradeImported) -> Trade:
    """The broker's figures replace a decision's. Its reasoning and its initial stop stay."""
    what = ("import_id", "comment", "symbol", "direction", "currency", "mode", "quantity", "entry_price", "exit_price")
    for name in (*what, "opened_at", "closed_at", "net_pnl", "fees", "funding"):
        setattr(trade, name, getattr(fact, name))
    trade.market, trade.session = trade.market or fact.market, trade.session or fact.session
    trade.status, trade.timed = Status.CLOSED if fact.closed_at else Status.OPEN, True
    trade.gaps, trade.contradiction = [NO_FEES] if fact.closed_at and fact.fees is None else [], ""
    if fact.instrument:
        identify(trade, fact.instrument, trade.multiplier if trade.decided_at else None)
        is_unpriced = fact.closed_at and fact.net_pnl is None and fact.instrument.multiplier is None
        trade.gaps = [no_multiplier(fact.symbol), *trade.gaps] if is_unpriced and not _has_result(fact) else trade.gaps
        # A broker's sizes and currencies need not be ours, but its sign must be that of its prices.
        trade.contradiction = contradiction(trade, by_sign_alone=True)
        trade.gaps += filter(None, [trade.contradiction])
    if fact.details and trade.decided_at is None:
        _detail(trade, fact.details)
    return trade


def _has_result(fact: facts.TradeImported) -> bool:
    return fact.details is not None and bool(fact.details.reported_r is not None or fact.details.reported_result)


def _detail(trade: Trade, details: facts.Details) -> None:
    for name, value in vars(details).items():
        if value is not None and name != "source" and name not in trade.annotated:
            setattr(trade, name, value)
    _read_setup(trade)
    trade.derived, trade.strategy_key = "", trade.strategy.casefold()


def _read_setup(trade: Trade) -> None:
    context = json.loads(trade.market_context) if trade.market_context else {}
    label_setup(trade, context)
    setup = setup_of(context, trade.reasoning)
    trade.regime, trade.volatility, trade.trend, trade.atr = setup.regime, setup.volatility, setup.trend, setup.atr
    trade.words = " ".join(setup.words)


def _transferred(fact: facts.TransferRecorded, entry: Entry) -> Trade:
    return Trade(
        key=fact.trade_id,
        status=Status.TRANSFER,
        symbol=fact.symbol or fact.currency,
        market=Market.OTHER,
        agent=Actor.of(entry).agent,
        quantity=fact.amount,
        opened_at=fact.at,
        **{name: getattr(fact, name) for name in ("mode", "currency", "comment", "venue", "tx_hash")},
    )


def _annotate(trade: Trade, fact: facts.TradeAnnotated, annotator: Actor) -> None:
    if fact.reasoning and stands_against(trade, "reasoning", annotator):
        trade.later_reasoning = fact.reasoning
    for field in ("strategy", "stop", "reasoning", "lessons"):
        if (value := getattr(fact, field)) and not stands_against(trade, field, annotator):
            setattr(trade, field, value)
            trade.annotated = sorted({*trade.annotated, field})
    trade.strategy_key, trade.relabelled = trade.strategy.casefold(), "strategy" in trade.annotated
    if "reasoning" in trade.annotated:
        trade.words = " ".join(words_in(trade.reasoning))
    tags = {tag.casefold(): tag for tag in (*fact.tags, *trade.tags)}
    kept = sorted(tags.keys() - {tag.casefold() for tag in fact.remove_tags})
    trade.tags, trade.tag_keys = [tags[key] for key in kept], "".join(f"\n{key}\n" for key in kept)
    pictures = {one["sha256"]: one for one in (*trade.pictures, *(added.body() for added in fact.pictures or ()))}
    trade.pictures = [one for digest, one in pictures.items() if digest not in (fact.remove_pictures or ())]


def _keep_hindsight(trade: Trade, earlier: Trade) -> None:
    """A decision that comes after a person's notes does not wipe them out."""
    trade.later_reasoning = earlier.reasoning if "reasoning" in earlier.annotated else earlier.later_reasoning
    if "lessons" in earlier.annotated:
        trade.lessons, trade.annotated = earlier.lessons, ["lessons"]
