"""Decision events: from a request to its fact, and from the fact to a sentence."""

import json
from collections.abc import Iterator

from memory.facts.rows import Rows
from memory.facts.writing import Writer
from memory.inputs import strict_json
from memory.journal.checks import read_checks
from memory.journal.facts import EventRecorded
from memory.journal.origin import Evidence, caller_evidence
from memory.journal.repeats import RepeatMark
from memory.journal.requests import Event
from memory.models import DecisionEvent, Trade
from memory.words import DecisionType

_AS_SENT = (EventRecorded.model_fields.keys() & Event.model_fields.keys()) - {"event_id"}
_SETUPS = ("breakout", "pullback", "reversal", "crossover", "sweep")
_DID = {
    DecisionType.ENTRY: "the agent entered",
    DecisionType.EXIT: "the agent exited",
    DecisionType.HOLD: "the agent held",
    DecisionType.SKIP: "the agent did not trade",
    DecisionType.FILTERED: "a filter stopped it",
}


def event_fact(writer: Writer, event: Event, mark: RepeatMark) -> EventRecorded:
    event_id = event.event_id or f"E-{writer.log.next_index}"
    while not event.event_id and writer.rows.get(DecisionEvent, event_id):
        event_id += "+"
    is_orphan = event.trade_id and writer.rows.get(Trade, event.trade_id) is None
    return EventRecorded(
        **{name: getattr(event, name) for name in _AS_SENT},
        **mark,
        evidence=caller_evidence(writer.actor) if event.decision_type == DecisionType.ENTRY else [],
        event_id=event_id,
        agent=event.agent_id or writer.actor.name,
        content=strict_json.dumps({name: value for name, value in event.sent.items() if name != "op"}),
        warnings=([f"There is no trade {event.trade_id} yet."] if is_orphan else []) + event.clock_warnings(),
    )


def earlier_markers(rows: Rows, trade_id: str) -> list[Evidence]:
    """What events said about a trade id before there was a trade."""
    return [
        Evidence.model_validate(item)
        for event in rows.find(DecisionEvent, trade_id=trade_id)
        for item in event.evidence
    ]


def searchable_words(event: EventRecorded) -> str:
    """Each word once: of its checks' names, and of all the text that was sent."""
    content = json.loads(event.content)
    names = [check.name for kind in ("conditions", "filters") for check in read_checks(content, kind)]
    text = " ".join([*names, *_texts_in(content)]).replace("\0", " ")  # PostgreSQL cannot store a NUL
    return " ".join(dict.fromkeys(text.split()))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)


def in_words(event: EventRecorded) -> str:
    """Such as: A valid short breakout, blocked by sell_allowed."""
    content = json.loads(event.content)
    conditions, filters = read_checks(content, "conditions"), read_checks(content, "filters")
    names = " ".join([*(check.name for check in conditions if check.passed), event.strategy or ""]).lower()
    setup = " ".join(filter(None, [event.direction, next((word for word in _SETUPS if word in names), "signal")]))
    blockers = " and ".join(check.name for check in filters if check.blocked)
    did = _DID[DecisionType(event.decision_type)]
    if blockers and event.decision_type in (DecisionType.FILTERED, DecisionType.SKIP):
        did = f"blocked by {blockers}"
    elif blockers:
        did += f" although {blockers} blocked it"
    if event.signal_triggered is None and not event.direction:
        return f"{did[0].upper()}{did[1:]}."
    saw = "No signal" if event.signal_triggered is False else f"A {'valid ' if event.signal_triggered else ''}{setup}"
    return f"{saw}, {did if did.startswith('blocked') else f'and {did}'}."
