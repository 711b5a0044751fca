"""Recalling, and recording what was shown."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from audit.proofs.entry import Entry
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import strict_json
from memory.journal.facts import Framework
from memory.journal.repeats import answered_under
from memory.learning.facts import Recalled, RecallMade
from memory.learning.recall_query import RecallQuery
from memory.learning.recollection import Match, Recollection
from memory.models import Account, Methodology, Note, RoleCase


@dataclass(frozen=True)
class Shown:
    """What a reply holds of a recollection. The ledger keeps this, and a decision's Frameworks come from it."""

    memories: list[Match]
    losses: list[Match]
    methodologies: list[Methodology]
    notes: list[Note]
    cases: list[RoleCase]

    @classmethod
    def in_full(cls, found: Recollection) -> "Shown":
        methodologies = [one for one, _ in found.methodologies]
        return cls(found.memories, found.similar_losses, methodologies, found.notes, found.cases)


def recall(
    *,
    account: Account,
    actor: Actor,
    query: RecallQuery,
    idempotency_key: str | None = None,
    show: Callable[[Recollection], Shown] = Shown.in_full,
) -> tuple[Recollection, Entry, bool]:
    """What came to mind, the entry that says so, and whether that was there before."""
    actor.require(Right.RECALL, account)
    # Scored before the lock is taken, so that writers do not wait. The fact names the index that it saw.
    found, digest = Recollection.of(account, query), query.digest()
    chosen = show(found)
    shown: dict[str, Any] = {
        "memories": [_kept(match) for match in chosen.memories],
        "similar_losses": [_kept(match) for match in chosen.losses],
        "base_rate": found.base_rate_in_words,
        "methodologies": [Framework(name=one.name, version=one.version) for one in chosen.methodologies],
        "notes": [note.key for note in chosen.notes],
        "cases": [case.key for case in chosen.cases] or None,
        "method": found.method,
        "model": found.matching.model,
        "without_vector": found.matching.without_vector,
        "last_vector": found.matching.last_vector,
        "method_warnings": found.method_warnings or None,
    }
    with writing(account, actor, Right.RECALL) as writer:
        first = answered_under(writer, idempotency_key, digest)
        if first is None:
            fact = RecallMade(
                **shown,
                recall_id=f"RC-{writer.log.next_index}",
                symbol=query.symbol or "",
                mode=query.mode,
                query=strict_json.dumps(_as_asked(query)),
                seen=found.memory.index,
                now=found.memory.now,
                scored=len(found.scores.episodes),
                request_digest=digest,
                idempotency_key=idempotency_key,
                hindsight=query.searches_hindsight or None,
                warnings=query.cautions,
            )
            return found, writer.record(fact), False
    made = RecallMade.model_validate(first.body)
    return replace(Recollection.of(account, query, made.seen, made.now), repeats=made), first, True


def _as_asked(query: RecallQuery) -> dict[str, Any]:
    sent = query.model_fields_set
    asked = {name: value for name, value in vars(query).items() if name in sent} | (query.model_extra or {})
    return asked | {name: asked[name].isoformat() for name in ("at", "as_of") if asked.get(name)}


def _kept(match: Match) -> Recalled:
    shown: dict[str, Any] = {"memory_id": match.memory_id, "memory_type": match.memory_type}
    if trade := match.trade:
        shown |= {"pnl": trade.net_pnl, "currency": trade.currency, "pnl_r": trade.r, "result": trade.result}
    if match.belief:
        shown["proposition"] = match.belief.proposition
    return Recalled(
        score=Decimal(f"{match.score:.6f}"), similarity=Decimal(f"{match.parts['similarity']:.6f}"), **shown
    )
