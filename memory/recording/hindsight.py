"""What is added to trades afterwards: annotations, and a person's word on who placed them."""

from collections.abc import Iterable

from memory.errors import Conflict, Invalid, NotFound, quoted
from memory.executions.settlement import fills_of
from memory.facts.actor import Actor, Right
from memory.facts.rows import Rows
from memory.facts.writing import Writer, writing
from memory.journal.facts import OriginAttested, TradeAnnotated
from memory.journal.origin import Evidence, Sign
from memory.journal.repeats import RepeatMark
from memory.journal.requests import Annotation
from memory.journal.trade import stands_against
from memory.models import Account, Trade
from memory.risk.stops import stop_fault
from memory.words import Origin, Status


def trade_named(account: Account, trade_id: str) -> Trade:
    return following_merges(Rows(account, start=-1), trade_id)


def following_merges(rows: Rows, trade_id: str) -> Trade:
    trade = rows.get(Trade, trade_id)
    while trade and trade.merged_into:
        trade = rows.get(Trade, trade.merged_into)
    if trade is None:
        raise NotFound(f"There is no trade {quoted(trade_id)}.", field="trade_id")
    return trade


def standing_trade(rows: Rows, trade_id: str) -> Trade:
    """The counted trade under an id, or the one that it was merged into."""
    trade = following_merges(rows, trade_id)
    if trade.status not in Trade.COUNTED:
        state = "a transfer" if trade.status == Status.TRANSFER else trade.status
        raise Conflict(f"Trade {quoted(trade_id)} is {state}, so it counts nowhere.", field="trade_id")
    return trade


def annotation_fact(writer: Writer, trade: Trade, request: Annotation, mark: RepeatMark) -> TradeAnnotated:
    given = {name: getattr(request, name) for name in type(request).model_fields if name != "trade_id"}
    if not any(given.values()):
        raise Invalid("Send at least one of strategy, stop, tags, remove_tags and reasoning.", code="required")
    overruled = [
        name for name in ("strategy", "stop", "reasoning") if given[name] and stands_against(trade, name, writer.actor)
    ]
    warnings = request.unknown_fields("kept")
    warnings += [f"The decision's own {name} stands. This one is kept beside it, as hindsight." for name in overruled]
    if request.stop and (fault := stop_fault(trade.direction, trade.entry_price, request.stop)):
        warnings.append(f"The stop gives no R: {fault}.")
    return TradeAnnotated(
        **given, **mark, trade_id=trade.key, unknown_fields=request.unknown_as_json(), warnings=warnings
    )


def annotate_all(*, account: Account, actor: Actor, requests: Iterable[Annotation]) -> list[str]:
    """In one transaction. Returns the warnings, each after its trade's id."""
    warnings = []
    with writing(account, actor, Right.ANNOTATE) as writer:
        for request in requests:
            trade = standing_trade(writer.rows, request.trade_id)
            fact = annotation_fact(
                writer, trade, request, {"request_digest": request.digest(), "idempotency_key": None}
            )
            writer.record(fact)
            warnings += [f"{trade.key}: {warning}" for warning in fact.warnings]
    return warnings


def attest(*, account: Account, actor: Actor, trade_ids: Iterable[str]) -> list[Trade]:
    """A person vouches that these were placed by hand. Returns them as the gate now rules."""
    attested = []
    with writing(account, actor, Right.ATTEST) as writer:
        for trade_id in trade_ids:
            trade = standing_trade(writer.rows, trade_id)
            if trade.origin == Origin.UNKNOWN:
                writer.record(attestation(writer, trade))
            attested.append(writer.rows.require(Trade, trade.key))
    return attested


def attestation(writer: Writer, trade: Trade) -> OriginAttested:
    word = Evidence(sign=Sign.ATTESTATION, by=writer.actor.name)
    fills = fills_of(writer.rows, trade.key) if trade.position else []
    # A flip that only closes this trade is the next one's to prove.
    own = [fill.key for fill in fills if fill.next_trade_id in ("", trade.key)]
    evidence = [word] if own or not fills else []
    if trade.position and trade.position["mid_position"]:
        evidence.append(word.model_copy(update={"detail": trade.key}))
    return OriginAttested(trade_id=trade.key, evidence=evidence, fills=own or [fill.key for fill in fills])
