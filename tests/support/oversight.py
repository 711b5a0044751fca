"""People with roles, commands run in this process, and breaches to sign off."""

import io
import json

from django.core.management import call_command
from django.test import Client

from memory.accounts.accounts import set_membership
from memory.facts.actor import Actor
from memory.models import Breach, Person

ALLOWED = "allowed"  # a risk manager who may intervene


def person_in(desk, kind):
    role = "risk_manager" if kind == ALLOWED else kind
    person = Person.objects.create(username=f"the-{kind}", role=role, may_intervene=kind == ALLOWED)
    if role == "trader":
        set_membership(person=person, active=True, **desk.by_owner)
    return person


def acting_as(desk, kind):
    return {"account": desk.account, "actor": Actor.person(person_in(desk, kind), "test")}


def browsing_as(desk, kind):
    client = Client(headers={"Accept": "text/html"})
    client.force_login(person_in(desk, kind))
    return client


def run(*arguments):
    """Return all that it printed, or its JSON."""
    output, errors = io.StringIO(), io.StringIO()
    call_command(*arguments, stdout=output, stderr=errors)
    return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue() + errors.getvalue()


def breach(bot, *trade_ids, **changes):
    """Each is a trade of 2 lots that has already been made."""
    for trade_id in trade_ids:
        assert bot.decide(trade_id=trade_id, lot_size=2, executed=True, **changes)["breaches"]


def signatures(desk):
    """The comment on each breach, by its trade and its limit."""
    breaches = Breach.objects.current().filter(account=desk.account, refused=False)
    return {(one.trade_id, one.limit): one.comment for one in breaches}
