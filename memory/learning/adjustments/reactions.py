"""Limits adapt as soon as a result, the equity or a size limit changes. New patterns wait for a reflection."""

from contextlib import suppress

from memory.accounts.facts import AccountConfigured
from memory.currencies.facts import RatesRecorded, RatesVoided
from memory.executions.facts import CashVoided, ExecutionsSettled
from memory.facts.actor import Actor
from memory.facts.cache import Warming, waiting_at_most
from memory.facts.reactions import reacts_to
from memory.journal.facts import ImportRecorded, ImportVoided, OutcomeRecorded, TradeAnnotated, TradeVoided
from memory.models import Account, Adjustment
from memory.risk.facts import LimitsSet

PATIENCE = 0.5  # seconds


@reacts_to(
    *(OutcomeRecorded, ExecutionsSettled, ImportRecorded, TradeAnnotated),
    *(TradeVoided, ImportVoided, CashVoided, AccountConfigured, RatesRecorded, RatesVoided),
)
def adapt_limits(account: Account, actor: Actor) -> None:
    _adapt(account, actor, patterns=False)


@reacts_to(LimitsSet)
def adapt_to_new_limits(account: Account, actor: Actor) -> None:
    """What a pattern has proposed, or a person approved, may have waited for this limit."""
    from memory.learning.adjustments.causes import follows_reflection

    standing = Adjustment.objects.current().filter(account=account, lifted_at=None)
    _adapt(account, actor, patterns=any(map(follows_reflection, standing.only("cause"))))


def _adapt(account: Account, actor: Actor, *, patterns: bool) -> None:
    from memory.learning.adjustments.adapting import adapt  # here, or every command would wait for numpy

    # A server that is still loading the trades adapts once it has them.
    with suppress(Warming), waiting_at_most(PATIENCE):
        adapt(account, actor.via, patterns=patterns)
