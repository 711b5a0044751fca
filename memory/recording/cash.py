"""Recording deposits, withdrawals, transfers and funding."""

from dataclasses import dataclass
from datetime import datetime

from audit.proofs.entry import Entry
from memory.errors import Conflict, Invalid, Problem, quoted
from memory.executions.facts import ExecutionsSettled, NewFunding
from memory.executions.requests import Movement, Movements
from memory.facts.actor import Actor, Right
from memory.facts.writing import Writer, writing
from memory.instruments.instrument import Instrument
from memory.instruments.resolver import instrument_of
from memory.journal.explorers import link_warnings
from memory.journal.facts import CashMoved, TransferRecorded
from memory.journal.origin import caller_evidence
from memory.journal.repeats import answered_under
from memory.models import Account, CashMovement, LimitSet, Trade
from memory.recording.breaches import flag_breaches
from memory.words import MINOR_UNITS, CashKind


@dataclass(frozen=True)
class RecordedMovement:
    entry: Entry
    duplicate: bool
    movement: CashMovement


@dataclass(frozen=True)
class RecordedCash:
    results: list[RecordedMovement]
    warnings: list[str]
    duplicate: bool


def transfer_id(movement_id: str) -> str:
    return f"transfer:{movement_id}"


def record_cash(
    *, account: Account, actor: Actor, request: Movements, idempotency_key: str | None = None
) -> RecordedCash:
    """All of them or none."""
    warnings = request.unknown_fields("ignored")
    with writing(account, actor, Right.EXECUTE) as writer:
        digest, rows = request.digest(), writer.rows
        answered_under(writer, idempotency_key, digest)
        ids = [movement.id for movement in request.movements]
        rows.preload(CashMovement, ids)
        taken = []
        for number, movement in enumerate(request.movements):
            try:
                taken.append(_take(writer, movement))
            except Problem as problem:
                raise problem.within(f"movements[{number}]") from None
            warnings += movement.unknown_fields("kept") + link_warnings(movement.venue, movement.tx_hash)
            warnings += movement.clock_warnings()

        new = [entry for entry, duplicate in taken if not duplicate]
        if new:
            writer.record(
                ExecutionsSettled(request_digest=digest, idempotency_key=idempotency_key, funding=new_funding(new))
            )
            writer.flush()
        rows.preload(CashMovement, ids)
        results = [RecordedMovement(*one, rows.require(CashMovement, key)) for key, one in zip(ids, taken, strict=True)]
        paid = [
            one.movement for one in results if not one.duplicate and one.movement.trade_id and one.movement.amount < 0
        ]
        if any(one.movement.claimed for one in results) and any(row.limits for row in rows.find(LimitSet)):
            warnings.append("Money in that an agent reports is recorded, and loosens no limit. A feed's would count.")
        verdict = flag_breaches(writer, paid=paid)
        warnings += [f"Recorded as a breach. {one.message}" for one in verdict.violations] + verdict.warnings
    if loose := sum(one.movement.kind == CashKind.FUNDING and not one.movement.trade_id for one in results):
        warnings.append(f"No position in its symbol and currency was open for {loose} of the funding payments, so far.")
    return RecordedCash(results, list(dict.fromkeys(warnings)), not new)


def _take(writer: Writer, movement: Movement) -> tuple[Entry, bool]:
    """The entry that holds the movement, and whether it was there before."""
    if movement.currency in MINOR_UNITS:
        raise Invalid(f"currency must be {MINOR_UNITS[movement.currency]}, not its hundredths.", field="currency")
    wrong_sign = {CashKind.DEPOSIT: movement.amount <= 0, CashKind.WITHDRAWAL: movement.amount >= 0}
    if wrong_sign.get(movement.kind):
        raise Invalid("amount must be positive for a deposit, and negative for a withdrawal.", field="amount")
    fact, known = _fact(writer, movement), writer.rows.get(CashMovement, movement.id)
    if known:
        if all(
            getattr(known, name) == getattr(fact, name)
            for name in ("kind", "amount", "currency", "mode", "at", "symbol")
        ):
            return writer.log.entry(known.index), True
        if not known.voided:
            raise Conflict(f"Movement {quoted(known.key)} is already recorded with other content.", field="id")
    return writer.record(fact, movement.time), False


def _fact(writer: Writer, movement: Movement) -> CashMoved:
    cited = writer.rows.get(Trade, movement.trade_id) if movement.trade_id else None
    symbol = movement.symbol or (cited.symbol if cited else "")
    fact = CashMoved(
        movement_id=movement.id,
        kind=movement.kind,
        amount=movement.amount,
        currency=movement.currency or writer.settings.currency,
        at=movement.time,
        mode=movement.mode,
        comment=movement.comment,
        symbol=symbol,
        instrument=funded(symbol, movement.kind),
        cites=movement.trade_id or "",
        position_side=movement.position_side or "",
        venue=movement.venue or "",
        tx_hash=movement.tx_hash or "",
        unknown_fields=movement.unknown_as_json(),
    )
    if movement.kind != CashKind.TRANSFER:
        return fact
    return TransferRecorded(**dict(fact), trade_id=transfer_id(movement.id), evidence=caller_evidence(writer.actor))


def funded(symbol: str, kind: str) -> Instrument | None:
    """Return what a payment of funding was for, so that it finds its position in any spelling."""
    return instrument_of(symbol) if symbol and kind == CashKind.FUNDING else None


def new_funding(entries: list[Entry]) -> list[NewFunding]:
    since: dict[tuple[str, str], datetime] = {}
    for entry in sorted(entries, key=lambda entry: entry.occurred_at):
        if entry.body["kind"] == CashKind.FUNDING:
            since.setdefault((entry.body["symbol"], entry.body["mode"]), entry.occurred_at)
    return [NewFunding(symbol=symbol, mode=mode, since=moment) for (symbol, mode), moment in since.items()]
