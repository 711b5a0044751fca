"""From fills and cash movements to their rows, and on to the trades that they change."""

from copy import copy

from audit.proofs.entry import Entry
from memory.accounts.facts import AccountConfigured
from memory.executions import facts
from memory.executions.funding import attribute_funding
from memory.executions.restatement import restate
from memory.executions.settlement import book_of, settle
from memory.facts.actor import Actor
from memory.facts.base import projects
from memory.facts.rows import Rows
from memory.instruments.instrument import Instrument
from memory.instruments.overrides import setting_for
from memory.instruments.traded import note_symbol, resolved_alike
from memory.journal.facts import CashMoved, OriginAttested, TransferRecorded
from memory.journal.origin import Evidence, Sign, caller_evidence, gate
from memory.models import AccountSettings, CashMovement, Fill, Trade, TradedSymbol
from memory.words import CashKind, Market


@projects(facts.FillRecorded)
def _add_fill(rows: Rows, fact: facts.FillRecorded, entry: Entry) -> None:
    given = {name: value for name, value in fact if value is not None and name in Fill.content_fields()}
    given |= {"evidence": entry.body["evidence"], "instrument": entry.body.get("instrument")}
    note_symbol(rows, fact.symbol, fact.market, fact.currency, fact.instrument, is_old_fill=not fact.instrument)
    fill = Fill(**given, key=fact.fill_id, index=entry.index, at=entry.occurred_at)
    voided = rows.get(Fill, fact.fill_id)
    fill.agent, fill.book, fill.voids = Actor.of(entry).agent, book_of(fill), voided.voids if voided else 0
    rows.put(fill)


def _add_evidence(fill: Fill, evidence: list[Evidence]) -> Fill:
    news = [item.body() for item in evidence if item.body() not in fill.evidence]
    return fill.replaced(evidence=fill.evidence + news, settled=False)


@projects(facts.FillEvidenced)
def _evidence_fill(rows: Rows, fact: facts.FillEvidenced, entry: Entry) -> None:
    fill = _add_evidence(rows.require(Fill, fact.fill_id), fact.evidence)
    if fact.cites:
        fill.cites, fill.owner = fact.cites, fact.owner or ""
        fill.linked = "" if fact.owner else fill.linked
        fill.book = book_of(fill)
    rows.put(fill)


@projects(facts.FillCharged)
def _charge_fill(rows: Rows, fact: facts.FillCharged, entry: Entry) -> None:
    fees = {name: getattr(fact, name) for name in ("fee", "fee_currency", "fee_value", "fee_quantity")}
    rows.put(rows.require(Fill, fact.fill_id).replaced(**fees, settled=False))


@projects(OriginAttested)
def _attest_fills(rows: Rows, fact: OriginAttested, entry: Entry) -> None:
    if fact.fills:
        rows.preload(Fill, fact.fills)
        for fill_id in fact.fills:
            rows.put(_add_evidence(rows.require(Fill, fill_id), fact.evidence))
        settle(rows)


def void_fills(rows: Rows, fill_ids: list[str]) -> None:
    rows.preload(Fill, fill_ids)
    for fill in (rows.require(Fill, fill_id) for fill_id in fill_ids):
        rows.put(fill.replaced(voided=True, voids=fill.voids + 1, settled=False))
    settle(rows)


@projects(CashMoved, TransferRecorded)
def _move_cash(rows: Rows, fact: CashMoved, entry: Entry) -> None:
    given = {name: value for name, value in fact if name in CashMovement.content_fields() and name != "trade_id"}
    movement = CashMovement(**given, key=fact.movement_id, index=entry.index)
    voided = rows.get(CashMovement, fact.movement_id)
    movement.voids = voided.voids if voided else 0
    movement.by_agent = Actor.of(entry).is_bound_by_limits
    movement.claimed = movement.by_agent and fact.amount > 0
    note_symbol(rows, fact.symbol, fact.instrument.market if fact.instrument else "", fact.currency, fact.instrument)
    if fact.kind == CashKind.FUNDING:
        attested = [Evidence(sign=Sign.ATTESTATION)] if fact.attested else []
        movement.domain = gate(Market.PERP, caller_evidence(Actor.of(entry)) + attested).domain
    rows.put(movement)


@projects(facts.ExecutionsSettled)
def _settle(rows: Rows, fact: facts.ExecutionsSettled, entry: Entry) -> None:
    settle(rows)
    for one in fact.funding:
        attribute_funding(rows, one.symbol, one.mode, one.since)


def void_movement(rows: Rows, movement: CashMovement) -> None:
    rows.put(movement.replaced(voided=True, voids=movement.voids + 1))
    if movement.trade_id:
        attribute_funding(rows, movement.symbol, movement.mode, movement.at)


@projects(facts.CashVoided)
def _void_cash(rows: Rows, fact: facts.CashVoided, entry: Entry) -> None:
    void_movement(rows, rows.require(CashMovement, fact.movement_id))


@projects(AccountConfigured)
def _apply_multipliers(rows: Rows, fact: AccountConfigured, entry: Entry) -> None:
    """A multiplier that is set late prices the fills that waited for it."""
    earlier = rows.versions(AccountSettings).as_of(rows.start - 1).first()
    if earlier is None:
        return
    now = rows.require(AccountSettings, AccountSettings.KEY)
    changed = {one.symbol for one in rows.find(TradedSymbol) if _own_size(one, earlier) != _own_size(one, now)}
    for symbol in sorted({alike for one in changed for alike in resolved_alike(rows, one)}):
        for trade in rows.find(Trade, symbol=symbol):
            if trade.position:
                restate(rows, copy(trade))


def _own_size(traded: TradedSymbol, settings: AccountSettings) -> str | None:
    by_symbol: dict[str, str] = settings.multipliers
    if traded.instrument is None:
        return by_symbol.get(traded.symbol)
    instrument = Instrument.model_validate(traded.instrument)
    return setting_for(traded.symbol, instrument, by_symbol, settings.point_values)
