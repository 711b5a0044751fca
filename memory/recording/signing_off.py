"""Signing off breaches: those of some trades, or those that a person was shown. Each call is all or nothing."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from memory.errors import Conflict, NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.facts.writing import Writer, writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, Breach
from memory.recording.hindsight import following_merges
from memory.risk.sign_offs import BreachesSignedOff

LONGEST_COMMENT = 2000  # each trade's fact holds it, and one sign-off may cover thousands


class _Review(Input):
    comment: Annotated[fields.FilledText, Field(max_length=LONGEST_COMMENT)]


def sign_off_trades(*, account: Account, actor: Actor, trade_ids: Iterable[str], comment: str) -> list[Breach]:
    """Each trade must have an open breach."""
    with writing(account, actor, Right.OVERSEE) as writer:
        breaches: dict[str, Breach] = {}
        for trade_id in trade_ids:
            breaches |= {one.key: one for one in _open_of(writer, trade_id)}
        return _sign(writer, breaches.values(), comment)


def sign_off_chosen(*, account: Account, actor: Actor, breach_ids: list[str], comment: str) -> list[Breach]:
    """Those that were signed off or voided meanwhile are left as they are."""
    with writing(account, actor, Right.OVERSEE) as writer:
        writer.rows.preload(Breach, breach_ids)
        chosen = []
        for breach_id in dict.fromkeys(breach_ids):
            breach = writer.rows.get(Breach, breach_id)
            if breach is None:
                raise NotFound(f"There is no breach {quoted(breach_id)}.")
            chosen.append(breach)
        return _sign(writer, chosen, comment)


def sign_off_all(*, account: Account, actor: Actor, through: int, mode: str, comment: str) -> list[Breach]:
    """`through` is the last ledger entry that the person's list took in. With no mode, it covers every mode."""
    with writing(account, actor, Right.OVERSEE) as writer:
        seen = writer.rows.select(Breach, signed_at__isnull=True, index__lte=through)
        return _sign(writer, [one for one in seen if mode in ("", one.mode)], comment)


def in_words(signed: list[Breach]) -> str:
    trades = len({one.trade_id for one in signed})
    breaches = "1 breach" if len(signed) == 1 else f"{len(signed):,} breaches"
    return f"Signed off {breaches} of {signed[0].trade_id if trades == 1 else f'{trades:,} trades'}."


def _open_of(writer: Writer, trade_id: str) -> list[Breach]:
    trade = following_merges(writer.rows, trade_id)
    breaches = writer.rows.find(Breach, trade_id=trade.key, refused=False, voided=False)
    if not breaches:
        raise Conflict(f"Trade {quoted(trade_id)} has no breach, so nothing was signed off.", code="no_breach")
    if not any(one.is_open for one in breaches):
        last = max(breaches, key=lambda one: one.signed_index or 0)
        signed = f"by {last.signed_by} at {last.signed_at:%Y-%m-%d %H:%M} UTC"
        raise Conflict(f"Trade {quoted(trade_id)} was already signed off {signed}. Nothing was changed.")
    return breaches


def _sign(writer: Writer, breaches: Iterable[Breach], comment: str) -> list[Breach]:
    review = _Review.parse({"comment": comment})
    waiting = sorted((one for one in breaches if one.is_open), key=lambda one: (one.index, one.key))
    if not waiting:
        raise Conflict("None of these breaches is open any more, so nothing was signed off.")
    writer.rows.preload(Breach, [one.key for one in waiting])
    by_trade: dict[str, list[str]] = defaultdict(list)
    for breach in waiting:
        by_trade[breach.trade_id].append(breach.key)
    for trade_id, breach_ids in by_trade.items():
        writer.record(BreachesSignedOff(trade_id=trade_id, breach_ids=breach_ids, comment=review.comment))
    return waiting
