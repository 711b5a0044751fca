"""A person's note on one trade, and the trades that still wait for one."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet

from memory.errors import Invalid
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.journal import pictures
from memory.journal.facts import Attachment, TradeAnnotated
from memory.journal.requests import Annotation
from memory.models import Account, Trade
from memory.recording.hindsight import annotation_fact, standing_trade


class TradeNote(Annotation):
    """An annotation with the parts that only the journal's form has."""

    lessons: fields.FilledText | None = None
    pictures: list[Attachment] | None = None
    remove_pictures: list[str] | None = None


def write_note(
    *, account: Account, actor: Actor, note: TradeNote, added: Sequence[pictures.NewPicture] = ()
) -> TradeAnnotated | None:
    """Record what the note changes, together with its pictures' bytes. Return None if it changes nothing."""
    with writing(account, actor, Right.ANNOTATE) as writer:
        trade = standing_trade(writer.rows, note.trade_id)
        changes = _changed_words(trade, note) | _changed_pictures(trade, note, added)
        for picture in added:
            pictures.store(account, picture)
        if not any(changes.values()):
            return None
        request = note.model_copy(update=changes)
        fact = annotation_fact(writer, trade, request, {"request_digest": request.digest(), "idempotency_key": None})
        writer.record(fact)
        return fact


def editable_reasoning(trade: Trade) -> str:
    """Return the reasoning that a note replaces, which is never a decision's own."""
    return trade.later_reasoning if trade.decided_at else trade.reasoning


def _changed_words(trade: Trade, note: TradeNote) -> dict[str, Any]:
    """Leave out what the trade says already, so that the same note twice is recorded once."""
    stored = {name: getattr(trade, name) for name in ("strategy", "stop", "lessons")}
    stored["reasoning"] = editable_reasoning(trade)
    changes = {name: None if getattr(note, name) == value else getattr(note, name) for name, value in stored.items()}
    tags = {tag.casefold() for tag in trade.tags}
    return changes | {
        "tags": [tag for tag in note.tags if tag.casefold() not in tags],
        "remove_tags": [tag for tag in note.remove_tags if tag.casefold() in tags],
    }


def _changed_pictures(trade: Trade, note: TradeNote, added: Sequence[pictures.NewPicture]) -> dict[str, Any]:
    held = {one["sha256"] for one in trade.pictures}
    sent = {one.attachment.sha256: one.attachment for one in added}
    new = [attachment for digest, attachment in sent.items() if digest not in held]
    removed = sorted(held.intersection(note.remove_pictures or ()) - sent.keys())
    count = len(held) + len(new) - len(removed)
    if new and count > pictures.MOST_PICTURES:
        message = f"A trade can have {pictures.MOST_PICTURES} pictures, and this one would have {count}."
        raise Invalid(message, field="pictures")
    return {"pictures": new or None, "remove_pictures": removed or None}


def without_a_note(account: Account, mode: str) -> QuerySet[Trade]:
    """Return the trades that have no reasoning, no lesson and no picture, the latest first."""
    counted = Trade.objects.current().filter(account=account, mode=mode, status__in=Trade.COUNTED)
    return counted.filter(reasoning="", later_reasoning="", lessons="", pictures=[]).order_by("-at", "-key")


def next_without_a_note(account: Account, after: Trade) -> Trade | None:
    """Go back in time from a trade, and then round to the latest, so that one that is skipped comes up last."""
    others = without_a_note(account, after.mode).exclude(key=after.key)
    return others.filter(Q(at__lt=after.at) | Q(at=after.at, key__lt=after.key)).first() or others.first()
