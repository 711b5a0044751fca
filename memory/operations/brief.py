"""The one call that an agent makes before a trade."""

import json
from typing import Any

from memory.amounts import counted
from memory.facts.actor import Right
from memory.learning import recall
from memory.learning.affective import Mood
from memory.learning.brief import Briefing, BriefQuery
from memory.learning.conditions import IN_WORDS
from memory.learning.left_out import left_out
from memory.learning.plans import Checked
from memory.learning.recollection import Match, Recollection
from memory.models import Trade
from memory.operations import brief_reply as parts
from memory.operations.base import Call, operation
from memory.operations.brief_reply import BriefReply
from memory.operations.brief_size import fitted
from memory.operations.memories import mood_of, track_record
from memory.operations.recall import context_of, exposure_at
from memory.operations.risk import constraints_of

_ARGUMENTS = {"strategy": "strategy_name", "regime": "context_regime"}


@operation(Right.RECALL)
def before_trade(call: Call, request: BriefQuery) -> BriefReply:
    """Call this before each trade: the person's notes, halts and room left, and how similar setups went.

    Notes and halts outrank the rest. Judge by base_rate, since the nearest wins and losses are only examples. Cite the
    recall_id in the decision.
    """
    drafts = []

    def show(found: Recollection) -> recall.Shown:
        briefing = Briefing(request, found)
        drafts.append(fitted(_whole(call, briefing), request.max_characters))
        return _shown(briefing, drafts[-1])

    found, entry, duplicate = recall.recall(query=request, show=show, **call.writing)
    if duplicate:
        show(found)  # with the memories of the first time, and the halts and room of now
    return drafts[-1].model_copy(update={"recall_id": entry.body["recall_id"], "duplicate": duplicate})


def _shown(briefing: Briefing, reply: BriefReply) -> recall.Shown:
    (wins, losses), found = briefing.nearest, briefing.found
    note_ids = {note.note_id for note in reply.notes}
    return recall.Shown(
        memories=wins[: len(reply.nearest_wins)],
        losses=losses[: len(reply.nearest_losses)],
        methodologies=[one for one, _ in found.methodologies[: len(reply.methodologies)]],
        notes=[note for note in found.notes if note.key in note_ids],
        cases=[],
    )


def _whole(call: Call, briefing: Briefing) -> BriefReply:
    query, found = briefing.query, briefing.found
    about = {"agent": call.actor.name, "symbol": query.symbol or "", "mode": query.mode}
    with exposure_at(found) as exposure:
        constraints, doubts = constraints_of(exposure, **about), exposure.doubts(**about)
        stops = exposure.reasons_to_stop(**about)
        if not query.symbol and exposure.has_limits_on_a_symbol(call.actor.name):
            doubts.insert(0, "room and status leave out the limits that are set on one symbol. Send symbol.")
    mood = mood_of(call, found.memory, stops=stops)
    wins, losses = ([_near(match, match.trade, query) for match in side if match.trade] for side in briefing.nearest)
    return BriefReply(
        warnings=[*doubts, *mood.standing.warnings, *query.cautions, *found.method_warnings],
        recall_id="",
        duplicate=False,
        notes=[parts.BriefNote(note_id=one.key, statement=one.statement, hard=one.is_hard) for one in found.notes],
        halts=constraints.halts,
        room=constraints.room,
        status=constraints.status,
        base_rate=parts.BriefBaseRate(**_record(found), summary=found.base_rate_in_words),
        nearest_wins=wins,
        nearest_losses=losses,
        patterns=[
            parts.BriefPattern(pattern_id=one.id, finding=f"{one.name} {one.sides.compared}")
            for one in briefing.patterns.patterns
        ],
        methodologies=[
            parts.BriefMethodology(name=one.name, description=one.description) for one, _ in found.methodologies
        ],
        plans=[_plan(one) for one in briefing.plans],
        state=_state(mood),
        method=found.method,
        without_vector=found.matching.without_vector or None,
        scored=len(found.scores.episodes),
        left_out=left_out(found) + _not_asked_for(briefing),
    )


def _record(found: Recollection) -> dict[str, Any]:
    record: dict[str, Any] = {"n": 0, "wins": 0, "losses": 0} | track_record(found.base_rate)
    for name in ("win_rate", "mean_r"):
        record[name] = _rounded(record.get(name))
    for name in ("wilson", "mean_r_interval"):
        record[name] = record.get(name) and [_rounded(end) for end in record[name]]
    return record


def _near(match: Match, trade: Trade, query: BriefQuery) -> parts.NearTrade:
    has_only_money = trade.r is None and trade.net_pnl is not None
    return parts.NearTrade(
        trade_id=trade.key,
        symbol=None if query.symbol else trade.symbol,
        direction=trade.direction or None,
        closed=trade.closed_at and trade.closed_at.date(),
        similarity=round(match.parts["similarity"], 2),
        pnl_r=None if trade.r is None else round(trade.r, 2),
        pnl=trade.net_pnl if has_only_money else None,
        currency=trade.currency if has_only_money else None,
        context=context_of(trade),
        lesson=trade.lessons or trade.exit_reasoning,
    )


def _plan(checked: Checked) -> parts.BriefPlan:
    action = json.loads(checked.plan.planned_action)
    return parts.BriefPlan(
        plan_id=checked.plan.key,
        triggered=checked.triggered,
        action=", ".join(_step(name, value) for name, value in action.items()),
        unchecked="; ".join(test.text for test in checked.entry if test.met is None),
    )


def _step(name: str, value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if name == IN_WORDS else f"{name} {text}"


def _state(mood: Mood) -> parts.BriefState:
    action, reasons = mood.verdict
    return parts.BriefState(
        recommended_action=action,
        reasons=reasons,
        consecutive_losses=mood.form.losses,
        drawdown_pct=None if mood.standing.is_assumed else _rounded(mood.standing.drawdown.value),
        tilt=[sign.message for sign in mood.tilt],
    )


def _not_asked_for(briefing: Briefing) -> list[str]:
    said, applying = [], briefing.patterns
    if count := len(applying.undecided):
        lacking = ", ".join(_ARGUMENTS.get(name, name) for name in applying.lacking)
        said.append(f"Left out: {counted(count, 'established pattern')} that may apply. Send {lacking}.")
    if briefing.query.role:
        said.append("Left out: role cases, which only recall_memories gives.")
    return said


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
