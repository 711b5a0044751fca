"""Halting and resuming an agent or an account. A halt binds those who ask, and cancels no order."""

from collections.abc import Iterable
from datetime import datetime

from audit.proofs.entry import Entry
from memory.errors import Conflict
from memory.facts.actor import Actor, Right
from memory.facts.base import Fact, projects
from memory.facts.rows import Rows
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, Halt
from memory.risk.facts import Violation, scope_key
from memory.risk.wording import HALTED
from memory.words import Role


class TradingHalted(Fact):
    """With no agent it is the whole account's. A desk's halt is one such fact in each of its accounts."""

    KIND = "trading.halted"

    agent: str
    desk: str
    reason: str


class TradingResumed(Fact):
    KIND = "trading.resumed"

    halt_id: str
    agent: str
    desk: str
    reason: str


class _Order(Input):
    agent: fields.Label | None = None
    reason: fields.FilledText


@projects(TradingHalted)
def _begin(rows: Rows, fact: TradingHalted, entry: Entry) -> None:
    who = {"halted_by": entry.actor["name"], "role": entry.actor["kind"]}
    rows.add(Halt(key=str(entry.index), halted_at=entry.recorded_at, **who, **dict(fact)))


@projects(TradingResumed)
def _end(rows: Rows, fact: TradingResumed, entry: Entry) -> None:
    ending = {"resumed_at": entry.recorded_at, "resumed_by": entry.actor["name"], "resume_reason": fact.reason}
    rows.put(rows.require(Halt, fact.halt_id).replaced(**ending))


def halt(*, account: Account, actor: Actor, reason: str, agent: str = "", desk: str = "") -> tuple[Halt, bool]:
    """Return the halt, and whether it was in force already."""
    order = _Order.parse({"agent": agent or None, "reason": reason})
    with writing(account, actor, Right.HALT) as writer:
        if standing := same_halt(in_force(writer.rows), actor, order.agent or "", desk):
            return standing, True
        entry = writer.record(TradingHalted(agent=order.agent or "", desk=desk, reason=order.reason))
        return writer.rows.require(Halt, str(entry.index)), False


def resume(*, account: Account, actor: Actor, reason: str, agent: str = "", desk: str = "") -> list[Halt]:
    """Lift the halt of just this agent, desk or account. Return the account's halts that remain."""
    order = _Order.parse({"agent": agent or None, "reason": reason})
    with writing(account, actor, Right.HALT) as writer:
        lifted = _of_just(in_force(writer.rows), order.agent or "", desk)
        if not lifted:
            others = ", ".join(map(str, in_force(writer.rows)))
            hint = f" A halt is in force for {others}." if others else ""
            raise Conflict(f"There is no halt of {Halt(agent=agent, desk=desk)} to lift.{hint}", code="not_halted")
        for one in lifted:
            actor.require(right_to_lift(one))
            writer.record(TradingResumed(halt_id=one.key, agent=one.agent, desk=one.desk, reason=order.reason))
        return in_force(writer.rows)


def in_force(rows: Rows) -> list[Halt]:
    return sorted((one for one in rows.find(Halt) if one.resumed_at is None), key=lambda one: one.halted_at)


def standing_in(accounts: Iterable[Account]) -> list[Halt]:
    """For a reader: the halts in force in any of these accounts."""
    halts = Halt.objects.current().filter(account__in=accounts, resumed_at=None)
    return list(halts.select_related("account").order_by("account__name", "valid_from"))


def same_halt(halts: Iterable[Halt], actor: Actor, agent: str, desk: str = "") -> Halt | None:
    """Return the one to which this actor's halt would add nothing. A wider one may be lifted first, so it is not it."""
    for one in _of_just(halts, agent, desk):
        # A trader could lift their own halt, so it does not stand in for another person's.
        if one.role != Role.TRADER or actor.kind == Role.TRADER:
            return one
    return None


def right_to_lift(halt: Halt) -> Right:
    return Right.HALT if halt.role == Role.TRADER else Right.OVERSEE


def binds(halt: Halt, agent: str, moment: datetime | None) -> bool:
    """With no moment it is the present, which goes by the ledger's order and not by any clock."""
    if halt.agent.casefold() not in ("", agent.casefold()):
        return False
    if moment is None:
        return halt.resumed_at is None
    return halt.halted_at <= moment and (halt.resumed_at is None or moment < halt.resumed_at)


def violation_of(halt: Halt) -> Violation:
    message = f"Trading was halted for {halt} by {halt.halted_by} at {halt.halted_at:%Y-%m-%d %H:%M} UTC: {halt.reason}"
    return Violation(limit_set=scope_key(halt.agent, ""), limit=HALTED, message=message)


def _of_just(halts: Iterable[Halt], agent: str, desk: str) -> list[Halt]:
    return [one for one in halts if (one.agent.casefold(), one.desk) == (agent.casefold(), desk)]
