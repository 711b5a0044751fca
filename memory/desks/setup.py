"""Making, changing and removing a desk. A change is a fact in each of its accounts, or in none."""

from dataclasses import replace
from operator import attrgetter
from typing import Annotated, Any

from pydantic import AfterValidator

from memory.accounts.names import account_named
from memory.amounts import money
from memory.desks.desk import Desk, desk_named, find_desk, locked
from memory.desks.facts import DeskSaved
from memory.desks.halting import require_oversight
from memory.errors import Conflict, Forbidden, Invalid
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, DeskState
from memory.risk import halts
from memory.risk.trading_day import DayStart


def _with_zone(text: str) -> str:
    """A desk's accounts may keep different zones, so its day names one."""
    start = DayStart.parse(text)
    return str(start._replace(zone_name=start.zone_name or "UTC"))


class Terms(Input):
    name: fields.AccountName
    accounts: list[fields.AccountName]
    currency: fields.Currency = "USD"
    max_daily_loss: fields.Positive | None = None
    day_starts: Annotated[fields.Label, AfterValidator(_with_zone)] = "00:00 UTC"
    reason: fields.Text = ""


def terms_of(desk: Desk) -> dict[str, Any]:
    terms = {name: getattr(desk, name) for name in ("name", "currency", "max_daily_loss", "day_starts")}
    return terms | {"accounts": desk.account_names}


def add_desk(*, actor: Actor, given: dict[str, Any]) -> Desk:
    if not actor.may(Right.MANAGE):
        raise Forbidden("Only an owner may add a desk.")
    terms = Terms.parse(given)
    with locked(terms.name) as state:
        if find_desk(terms.name):
            raise Conflict(f"A desk named {terms.name} already exists.", field="name")
        desk = _desk_from(terms, None)
        _record(replace(desk, accounts=()), desk, state, actor, terms.reason)
    return desk


def change_desk(*, name: str, actor: Actor, changes: dict[str, Any], revision: int | None = None) -> Desk:
    """Change some of the fields of Terms. With `revision`, it refuses to undo a change that was made since."""
    require_oversight(actor)
    with locked(desk_named(name).name) as state:
        before = desk_named(name)
        if revision not in (None, before.revision):
            raise Conflict("This desk was changed while you were editing it, so your edit was not saved. Reload it.")
        terms = Terms.parse(terms_of(before) | changes | {"name": before.name})
        after = _desk_from(terms, before)
        if terms_of(after) == terms_of(before):
            return before
        if not actor.may(Right.MANAGE):
            _require_tighter(before, after)
        if after.currency != before.currency and after.max_daily_loss and "max_daily_loss" not in changes:
            raise Invalid(f"Give the daily loss limit again, in {after.currency}.", field="max_daily_loss")
        if after.currency != before.currency or not set(before.accounts).issubset(after.accounts):
            state.accepted_loss = None  # it was another sum
            state.save()
        _record(before, after, state, actor, terms.reason)
    return after


def remove_desk(*, name: str, actor: Actor, reason: str = "") -> Desk:
    if not actor.may(Right.MANAGE):
        raise Forbidden("Only an owner may remove a desk.")
    with locked(desk_named(name).name) as state:
        before = desk_named(name)
        reason = Terms.parse(terms_of(before) | {"reason": reason}).reason
        _record(before, replace(before, revision=before.revision + 1, accounts=()), state, actor, reason)
        state.delete()
    return before


def _desk_from(terms: Terms, before: Desk | None) -> Desk:
    if not terms.accounts:
        raise Invalid("A desk needs at least one account.", field="accounts")
    accounts = tuple(account_named(name) for name in sorted(set(terms.accounts)))
    for account in accounts:
        if account.settings.archived and not (before and account in before.accounts):
            raise Invalid(f"The account {account.name} is archived, so it cannot join a desk.", field="accounts")
    revision = before.revision + 1 if before else 1
    return Desk(terms.name, revision, terms.currency, terms.max_daily_loss, terms.day_starts, accounts)


def _require_tighter(before: Desk, after: Desk) -> None:
    if terms_of(replace(after, max_daily_loss=before.max_daily_loss)) != terms_of(before):
        raise Forbidden("Only an owner may change a desk's accounts, its currency or the start of its day.")
    if _loosened_terms(before, after):
        raise Forbidden("A risk manager may set or lower a desk's daily loss limit. Only an owner may loosen it.")


def _record(before: Desk, after: Desk, state: DeskState, actor: Actor, reason: str) -> None:
    is_owner = actor.may(Right.MANAGE)
    # Logs are always locked in one order, so two desks that share accounts cannot deadlock.
    for account in sorted({*before.accounts, *after.accounts}, key=attrgetter("pk")):
        if account.settings.archived and not is_owner:
            continue
        is_member = account in after.accounts
        fact = DeskSaved(
            name=after.name,
            revision=after.revision,
            member=is_member,
            accounts=len(after.accounts),
            currency=after.currency,
            max_daily_loss=after.max_daily_loss,
            day_starts=after.day_starts,
            loosened=_loosened(before, after, account, is_halted=state.halted_at is not None),
            reason=reason,
        )
        with writing(account, actor, Right.MANAGE if is_owner else Right.TIGHTEN) as writer:
            writer.record(fact)
            # It is lifted here, since `halts.resume` refuses an archived account.
            for halt in halts.in_force(writer.rows):
                if halt.desk == after.name and not is_member:
                    why = "The account left the desk." if after.accounts else "The desk was removed."
                    writer.record(halts.TradingResumed(halt_id=halt.key, agent="", desk=halt.desk, reason=why))
        if state.halted_at and account not in before.accounts:
            halts.halt(account=account, actor=actor, reason=state.reason, desk=after.name)


def _loosened(before: Desk, after: Desk, account: Account, *, is_halted: bool) -> list[str]:
    """Return how the change allows an account more than before."""
    if account not in before.accounts:
        return []
    if account not in after.accounts:
        how = "This account left the desk" if after.accounts else "The desk was removed"
        freed = [f"{how}, so its daily loss limit of {_limit(before)} no longer binds"] if before.max_daily_loss else []
        return [*freed, f"{how}, so its halt was lifted"] if is_halted else freed
    found = _loosened_terms(before, after)
    if before.max_daily_loss and not set(before.accounts).issubset(after.accounts):
        found.append("Another account left the desk, so its losses no longer count")
    return found


def _loosened_terms(before: Desk, after: Desk) -> list[str]:
    if before.max_daily_loss is None:
        return []
    if after.max_daily_loss is None:
        return [f"The desk's daily loss limit: removed (was {_limit(before)})"]
    found = []
    # Amounts in two currencies cannot be compared for good, and any move of the day can leave a loss behind.
    if after.currency != before.currency or after.max_daily_loss > before.max_daily_loss:
        found.append(f"The desk's daily loss limit: {_limit(before)} → {_limit(after)}")
    if after.day_starts != before.day_starts:
        found.append(f"The desk's day starts: {before.day_starts} → {after.day_starts}")
    return found


def _limit(desk: Desk) -> str:
    return f"{money(desk.max_daily_loss or 0)} {desk.currency}"
