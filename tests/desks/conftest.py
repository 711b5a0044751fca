"""A desk of two accounts, one in dollars and one in euros, with round rates for hand sums."""

from types import SimpleNamespace

import pytest
from django.test import Client

from memory.accounts import people
from memory.accounts.accounts import set_membership
from memory.desks.setup import add_desk, change_desk
from memory.facts.actor import Actor
from memory.jobs.registry import watching_desks
from memory.jobs.scheduler import Scheduler
from memory.models import JobState

# Dollars to the euro. At noon on the 18th, that of the 17th counts.
RATES = "Date,USD,\n2026-03-17,1.25,\n2026-03-09,1.10,\n"


@pytest.fixture
def floor(noon, settings, tmp_path, open_desk):
    settings.ECB_RATES = tmp_path / "eurofxref-hist.csv"
    settings.ECB_RATES.write_text(RATES)
    york, paris = open_desk("york"), open_desk("paris", currency="EUR")
    add_desk(actor=york.actor, given={"name": "macro", "accounts": ["york", "paris"], "max_daily_loss": 1000})

    def change(actor=york.actor, **changes):
        return change_desk(name="macro", actor=actor, changes=changes)

    bots = {"york_bot": york.agent("scout"), "paris_bot": paris.agent("scout")}
    order = {"name": "macro", "actor": york.actor, "reason": "The data is wrong."}
    return SimpleNamespace(york=york, paris=paris, owner=york.actor, change=change, order=order, **bots)


def watched():
    """Run the job once, and return its errors."""
    scheduler = Scheduler()
    scheduler.run(watching_desks)
    scheduler.save()
    return [state.error for state in JobState.objects.filter(job=watching_desks.name, is_failing=True)]


def facts(books, kind):
    return [entry for entry in books.entries() if entry.kind == kind]


def someone(role, *memberships, allowed=False):
    person = people.create_person(username=f"{role}-{len(memberships)}-{allowed}", role=role)
    person.may_intervene = allowed
    person.save()
    for books in memberships:
        set_membership(person=person, active=True, **books.by_owner)
    client = Client(headers={"Accept": "text/html"})
    client.force_login(person)
    return SimpleNamespace(actor=Actor.person(person, "test"), client=client)
