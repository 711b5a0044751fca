import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

import memory.projectors.trades  # noqa: F401 - first, since a signal is made from its trade's row
from audit.proofs.entry import Entry
from memory.accounts.facts import AccountConfigured
from memory.evaluation import facts
from memory.facts.base import projects
from memory.facts.rows import Rows
from memory.inputs import fields
from memory.instruments import format_1
from memory.journal import facts as journal
from memory.journal.checks import Check, checks_of_decision, read_checks, unpacked
from memory.models import Methodology, PriceBatch, Profile, Run, Signal, Trade
from memory.words import DecisionType

_REFUSALS: tuple[type[Any], ...] = (journal.DecisionRefused, journal.ConfirmationRejected)
_OF_A_RUN = [name for name in Run.content_fields() if name in facts.RunRecorded.model_fields]
_NOT_TRADED = (DecisionType.FILTERED, DecisionType.SKIP)


@projects(facts.PricesRecorded)
def _add_batch(rows: Rows, fact: facts.PricesRecorded, entry: Entry) -> None:
    given = fact.model_dump(exclude={"batch_id"})
    rows.add(PriceBatch(key=fact.batch_id, index=entry.index, recorded_at=entry.recorded_at, **given))


@projects(facts.PricesVoided)
def _void_batch(rows: Rows, fact: facts.PricesVoided, entry: Entry) -> None:
    batch = rows.require(PriceBatch, fact.batch_id)
    rows.put(batch.replaced(voided=True))
    spoilt = [run for run in rows.find(Run, stale=False, index__gt=batch.index) if batch.key in run.batches]
    rows.preload(Run, [run.key for run in spoilt])
    for run in spoilt:
        rows.put(run.replaced(stale=True))


@projects(facts.ProfileSaved)
def _save_profile(rows: Rows, fact: facts.ProfileSaved, entry: Entry) -> None:
    earlier = rows.get(Profile, fact.name)
    promotes_for = earlier.promotes_for if earlier else ""
    rows.put(Profile(key=fact.name, promotes_for=promotes_for, **fact.model_dump(exclude={"name"})))


@projects(AccountConfigured)
def _first_profiles(rows: Rows, fact: AccountConfigured, entry: Entry) -> None:
    for profile in facts.first_profiles() if entry.index == 0 else ():
        _save_profile(rows, profile, entry)


@projects(facts.PromotionDelegated)
def _delegate(rows: Rows, fact: facts.PromotionDelegated, entry: Entry) -> None:
    profile = rows.require(Profile, fact.profile)
    rows.put(profile.replaced(promotes_for=entry.actor["name"] if fact.always else ""))


@projects(facts.MethodologySaved)
def _save_methodology(rows: Rows, fact: facts.MethodologySaved, entry: Entry) -> None:
    changed = {"index": entry.index, "changed_at": entry.recorded_at, "changed_by": entry.actor["name"]}
    rows.put(Methodology(key=fact.name.casefold(), **dict(fact), **changed))


@projects(facts.RunRecorded)
def _add_run(rows: Rows, fact: facts.RunRecorded, entry: Entry) -> None:
    given = {name: getattr(fact, name) for name in _OF_A_RUN} | {"value": float(fact.value)}
    caveat = "; ".join(factor.missing_reason for factor in fact.factors if factor.missing_reason)
    rows.add(Run(**given, key=facts.run_id(entry.index), index=entry.index, caveat=caveat))


@projects(facts.RunPromoted)
def _promote(rows: Rows, fact: facts.RunPromoted, entry: Entry) -> None:
    """A trade counts once, so this takes the place of any run of it that was promoted before."""
    run = rows.require(Run, fact.run_id)
    for earlier in rows.find(Run, subject=run.subject, hypothetical=False, promoted=True):
        rows.put(earlier.replaced(promoted=False))
    rows.put(run.replaced(promoted=True))


@projects(journal.EventRecorded)
def _signal_of_event(rows: Rows, fact: journal.EventRecorded, entry: Entry) -> None:
    if fact.decision_type in _NOT_TRADED and fact.signal_triggered is not False:
        content = json.loads(fact.content)
        known = {"symbol": fact.symbol or "", "direction": fact.direction or "", "price": _price_in(content)}
        market = format_1.market_of(fact.symbol or "")
        named = {
            "event_id": fact.event_id,
            "trade_id": fact.trade_id or "",
            "rules": _blockers(fact.decision_type, read_checks(content, "filters")),
        }
        rows.add(
            Signal(key=f"event:{fact.event_id}", at=entry.occurred_at, mode=fact.mode, market=market, **known, **named)
        )


@projects(journal.DecisionRecorded)
def _signal_of_decision(rows: Rows, fact: journal.DecisionRecorded, entry: Entry) -> None:
    if fact.decision_type in _NOT_TRADED:
        filters = checks_of_decision(json.loads(fact.checks or "{}"), json.loads(fact.market_context), "filters")
        _put_signal(rows, fact.trade_id, entry, _blockers(fact.decision_type, filters))


@projects(*_REFUSALS)
def _signal_of_refusal(rows: Rows, fact: journal.DecisionRefused | journal.ConfirmationRejected, entry: Entry) -> None:
    if fact.trade_id and fact.breaches:
        limits = dict.fromkeys(one.limit for one in fact.breaches)
        _put_signal(rows, fact.trade_id, entry, [["limit", limit] for limit in limits])


def _put_signal(rows: Rows, trade_id: str, entry: Entry, rules: list[list[str]]) -> None:
    """One for each trade id, however often it was tried."""
    trade = rows.require(Trade, trade_id)
    shared = {name: getattr(trade, name) for name in ("mode", "symbol", "market", "direction")}
    rows.put(
        Signal(
            key=f"trade:{trade_id}",
            at=entry.occurred_at,
            price=trade.entry_price,
            rules=rules,
            trade_id=trade_id,
            **shared,
        )
    )


def _blockers(decision_type: str, filters: list[Check]) -> list[list[str]]:
    names = dict.fromkeys(check.name for check in filters if check.blocked)
    return [["filter", name] for name in names] or [
        ["filter", "unnamed"] if decision_type == DecisionType.FILTERED else ["skip", ""]
    ]


def _price_in(content: dict[str, object]) -> Decimal | None:
    nested = map(content.get, ("market_context", "execution", "indicators", "indicators_json"))
    for place in (content, *nested):
        with suppress(ValueError):
            if isinstance(inner := unpacked(place), dict):
                return fields.positive(inner.get("price"))
    return None
