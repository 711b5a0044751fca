"""Halting and resuming a desk. Each account has a transaction of its own, so one that fails holds up no other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from audit import clock
from memory.amounts import money
from memory.desks.day import today_of
from memory.desks.desk import Desk, desk_named, find_desk, locked
from memory.errors import Conflict, Forbidden
from memory.facts.actor import RUNNER, Actor, Right
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, DeskState
from memory.risk import halts


class _Order(Input):
    reason: fields.FilledText


@dataclass
class Outcome:
    said: str
    accounts: list[str] = field(default_factory=list)  # those that it changed
    failures: list[str] = field(default_factory=list)


def require_oversight(actor: Actor) -> None:
    """A trader who could resume a desk could also trade on past its limit."""
    if not actor.may(Right.OVERSEE):
        raise Forbidden("Only an owner, or a risk manager whom an owner has allowed, may act on a desk.")


def halt_desk(*, name: str, actor: Actor, reason: str) -> Outcome:
    require_oversight(actor)
    reason = _Order.parse({"reason": reason}).reason
    with locked(desk_named(name).name) as state:
        desk, was_halted = desk_named(name), state.halted_at is not None
        if not was_halted:
            _mark_halted(state, actor, reason)
    said = f"The desk {desk.name} {'was already' if was_halted else 'is'} halted."
    return _halt_accounts(desk, actor, said)


def resume_desk(*, name: str, actor: Actor, reason: str) -> Outcome:
    require_oversight(actor)
    reason = _Order.parse({"reason": reason}).reason
    with locked(desk_named(name).name) as state:
        desk = desk_named(name)
        if not desk.is_halted and not desk.halted_accounts():
            raise Conflict(f"The desk {desk.name} is not halted.", code="not_halted")
        outcome, day = Outcome(f"The desk {desk.name} is resumed."), today_of(desk)
        if desk.is_halted:
            state.accepted_day = day.start
            state.accepted_loss = day.loss if day.is_at_limit else None
            state.halted_at, state.halted_by, state.reason = None, "", ""
            state.save()
        if day.is_at_limit:
            outcome.said += f" It halts again if today's loss grows past {money(day.loss)} {desk.currency}."
    for account in desk.halted_accounts():
        _attempt(outcome, account, "resumed", partial(_resume_account, desk, account, actor, reason))
    if others := sorted({halt.account.name for halt in desk.halts() if halt.desk != desk.name}):
        outcome.said += f" Other halts are still in force in {', '.join(others)}."
    return outcome


def watch(desk: Desk, via: str) -> list[str]:
    """Halt a desk that has reached its limit, and any account that its halt has missed. Return what went wrong."""
    runner, doubt = Actor("Trading Memory", RUNNER, via), ""
    is_halted = desk.is_halted
    if desk.max_daily_loss is not None:
        day = today_of(desk)
        doubt = day.doubt if day.gaps else ""
        if not is_halted and day.calls_for_halt():
            is_halted = _halt_at_limit(desk.name, runner)
    failures = _halt_accounts(desk, runner, "").failures if is_halted else []
    return [*failures, doubt] if doubt else failures


def _halt_at_limit(name: str, runner: Actor) -> bool:
    """It judges again under the lock, since a person may just have resumed the desk or raised its limit."""
    with locked(name) as state:
        desk = find_desk(name)
        if desk and desk.max_daily_loss and not desk.is_halted and (day := today_of(desk)).calls_for_halt():
            reason = (
                f"The desk has lost {money(day.loss)} {desk.currency} since {day.start:%Y-%m-%d %H:%M} UTC, "
                f"and its daily loss limit is {money(desk.max_daily_loss)} {desk.currency}."
            )
            _mark_halted(state, runner, reason)
        return state.halted_at is not None


def _mark_halted(state: DeskState, actor: Actor, reason: str) -> None:
    state.halted_at, state.halted_by, state.reason = clock.now(), actor.name, reason
    state.save()


def _halt_accounts(desk: Desk, actor: Actor, said: str) -> Outcome:
    outcome = Outcome(said)
    for account in desk.unhalted_accounts():
        _attempt(outcome, account, "halted", partial(_halt_account, desk.name, account, actor))
    return outcome


def _halt_account(name: str, account: Account, actor: Actor) -> bool:
    with locked(name) as state:
        desk = find_desk(name)
        if state.halted_at is None or desk is None or account not in desk.accounts:
            return False
        _, was_halted = halts.halt(account=account, actor=actor, reason=state.reason, desk=name)
        return not was_halted


def _resume_account(desk: Desk, account: Account, actor: Actor, reason: str) -> bool:
    with locked(desk.name) as state:
        if state.halted_at:
            raise Conflict("The desk has been halted again.")
        halts.resume(account=account, actor=actor, reason=reason, desk=desk.name)
        return True


def _attempt(outcome: Outcome, account: Account, done: str, change: Callable[[], bool]) -> None:
    try:
        if change():
            outcome.accounts.append(account.name)
    except Exception as error:  # whatever is wrong with one account, the others must still be reached
        outcome.failures.append(f"The account {account.name} could not be {done}: {str(error).rstrip('.')}.")
