from memory.facts.base import Amount, Fact, Moment, Part
from memory.instruments.instrument import Instrument
from memory.journal.facts import Answered
from memory.journal.origin import Evidence


class FillRecorded(Fact):
    """Its time is the entry's `occurred_at`. The fields are those of the Fill model."""

    KIND = "fill.recorded"
    IS_PLAIN = True

    fill_id: str
    digest: str
    symbol: str
    market: str
    mode: str
    currency: str
    side: str
    quantity: Amount
    price: Amount
    session: str
    sequence: Amount | None = None
    fee: Amount | None = None
    fee_currency: str | None = None
    fee_rate: Amount | None = None
    fee_value: Amount | None = None
    fee_quantity: Amount | None = None
    multiplier: Amount | None = None
    notional: Amount | None = None
    instrument: Instrument | None = None
    old_book: str | None = None
    event: str | None = None
    start_position: Amount | None = None
    only_closes: bool | None = None
    source_account: str | None = None
    position_side: str | None = None
    position_id: str | None = None
    realized_pnl: Amount | None = None
    venue: str | None = None
    tx_hash: str | None = None
    cites: str | None = None
    owner: str | None = None
    linked: str | None = None
    import_id: str | None = None
    inferred: bool | None = None
    evidence: list[Evidence]
    warnings: list[str]
    unknown_fields: str | None = None


class FillEvidenced(Fact):
    """A fill came again, with more to say about who placed it or which decision it belongs to."""

    KIND = "fill.evidenced"

    fill_id: str
    evidence: list[Evidence]
    cites: str | None = None
    owner: str | None = None


class FillCharged(Fact):
    """A broker posted a fill's fee after the fill. These figures replace the fill's own."""

    KIND = "fill.charged"

    fill_id: str
    fee: Amount
    fee_currency: str
    fee_value: Amount | None = None
    fee_quantity: Amount | None = None
    import_id: str


class NewFunding(Part):
    symbol: str
    mode: str
    since: Moment


class ExecutionsSettled(Answered):
    """Ends a request's fills or cash movements. Positions are worked out here, once for all of them."""

    KIND = "executions.settled"

    funding: list[NewFunding] = []


class CashVoided(Fact):
    KIND = "cash.voided"

    movement_id: str
    reason: str


class SplitRecorded(Fact):
    """Each `old` shares became `new` ones, at the entry's `occurred_at`."""

    KIND = "split.recorded"

    split_id: str
    symbol: str
    instrument_id: str
    mode: str
    new: Amount
    old: Amount
    import_id: str = ""


class SplitVoided(Fact):
    KIND = "split.voided"

    split_id: str
    symbol: str
    instrument_id: str
    mode: str
    reason: str


class FillsCorrected(Fact):
    """A person has one symbol's fills netted again, as this instrument and by today's rules."""

    KIND = "fills.corrected"

    symbol: str
    market: str  # that they were recorded in
    currency: str  # the same
    instrument: Instrument
    settles_in: str
