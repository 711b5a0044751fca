"""Cutting a brief to size. Binding notes are the last to go, and whatever goes is counted in the reply."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from memory.operations.brief_reply import BriefNote, BriefReply

_EVERYTHING = 10**6
_ROOM_FOR_AN_ID = 20
_SHORTEST_WARNING = 200
_MOST_PASSED_OVER = 10  # each try copies the brief


class _Allowance(NamedTuple):
    characters: int  # of each text that somebody wrote
    trades: int  # on each side, so that a cut never tilts the brief
    items: int  # of each other list


_ALLOWANCES = (
    _Allowance(_EVERYTHING, _EVERYTHING, _EVERYTHING),
    _Allowance(400, _EVERYTHING, 10),
    _Allowance(160, _EVERYTHING, 5),
    _Allowance(160, 3, 3),
    _Allowance(160, 2, 3),
    _Allowance(100, 2, 2),
    _Allowance(100, 1, 2),
    _Allowance(60, 1, 1),
)
_BARE = _Allowance(60, 0, 0)


def fitted(whole: BriefReply, most: int) -> BriefReply:
    """Return as much of a brief as stays under `most` characters. Each list but the notes keeps its beginning."""
    binding = [note for note in whole.notes if note.hard]
    for allowance, notes in _choices(binding):
        if _fits(_cut(whole, allowance, notes), most):
            return _with_more_notes(whole, allowance, notes, most)
    return _cut(whole, _BARE, [])


def _choices(binding: list[BriefNote]) -> Iterator[tuple[_Allowance, list[BriefNote]]]:
    for allowance in _ALLOWANCES:
        yield allowance, binding
    yield _BARE, binding
    # The agent must fetch its notes anyway, so the rest of the brief need not go too.
    yield _ALLOWANCES[-1], []
    yield _BARE, []


def _with_more_notes(whole: BriefReply, allowance: _Allowance, notes: list[BriefNote], most: int) -> BriefReply:
    """A note that is too long is passed over, so that it does not hide the short ones behind it."""
    reply = _cut(whole, allowance, notes)
    for place, note in enumerate(whole.notes[len(notes) :], len(notes)):
        longer = _cut(whole, allowance, [*reply.notes, note])
        if _fits(longer, most):
            reply = longer
        elif len(reply.notes) + _MOST_PASSED_OVER <= place:
            break
    return reply


def _fits(reply: BriefReply, most: int) -> bool:
    # A client may put spaces between the fields before a model reads them.
    return len(json.dumps(reply.model_dump(mode="json"), ensure_ascii=False)) + _ROOM_FOR_AN_ID < most


def _cut(whole: BriefReply, allowance: _Allowance, notes: list[BriefNote]) -> BriefReply:
    reply = whole.model_copy(update={"notes": []}).model_copy(deep=True)
    reply.notes = notes
    del reply.nearest_wins[allowance.trades :], reply.nearest_losses[allowance.trades :]
    del reply.patterns[allowance.items :], reply.methodologies[allowance.items :], reply.plans[allowance.items :]
    for sentences in (reply.state.tilt, reply.state.reasons or [], reply.halts):
        del sentences[max(allowance.items, 1) :]
    del reply.warnings[max(allowance.items, 2) :], reply.left_out[max(allowance.items, 2) :]
    _shorten_texts(reply, allowance.characters)
    dropped = _dropped(whole, reply)
    if dropped:
        reply.left_out.append(f"Did not fit: {dropped}. A higher max_characters shows more.")
    if missing := sum(note.hard for note in whole.notes) - sum(note.hard for note in notes):
        binding = "1 binding note" if missing == 1 else f"{missing} binding notes"
        reply.warnings.insert(
            0, f"{binding} did not fit. Read them all with list_notes (/notes/list) before you trade."
        )
    return reply


def _shorten_texts(reply: BriefReply, most: int) -> None:
    for trade in reply.nearest_wins + reply.nearest_losses:
        trade.context, trade.lesson = _short(trade.context, most), _short(trade.lesson, most)
    for methodology in reply.methodologies:
        methodology.description = _short(methodology.description, most)
    for plan in reply.plans:
        plan.action, plan.unchecked = _short(plan.action, most), _short(plan.unchecked, most)
    for sentences in (reply.warnings, reply.halts, reply.left_out, reply.state.tilt, reply.state.reasons or []):
        sentences[:] = [_short(sentence, max(most, _SHORTEST_WARNING)) for sentence in sentences]


def _short(text: str | None, most: int) -> str:
    text = text or ""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def _dropped(whole: BriefReply, reply: BriefReply) -> str:
    counts = {
        "note": len(whole.notes) - len(reply.notes),
        "halt": len(whole.halts) - len(reply.halts),
        "warning": len(whole.warnings + whole.left_out) - len(reply.warnings + reply.left_out),
        "near trade": len(whole.nearest_wins + whole.nearest_losses) - len(reply.nearest_wins + reply.nearest_losses),
        "pattern": len(whole.patterns) - len(reply.patterns),
        "methodology": len(whole.methodologies) - len(reply.methodologies),
        "plan": len(whole.plans) - len(reply.plans),
        "tilt sign": len(whole.state.tilt) - len(reply.state.tilt),
        "reason": len(whole.state.reasons or []) - len(reply.state.reasons or []),
    }
    named = [f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count]
    return ", ".join(named).replace("methodologys", "methodologies")
