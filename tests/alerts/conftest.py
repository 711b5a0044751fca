import io
import json
import ssl
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.core.management import call_command

from audit import clock
from memory.alerts import delivery, failures, following
from memory.models import Account, AlertAddress
from tests.alerts.receiver import Receiver

SITE = "https://memory.example.test"


@pytest.fixture(autouse=True)
def _site(settings, monkeypatch):
    settings.PUBLIC_URL = SITE
    # Loading the certificates for each request would take most of these tests' time.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *arguments, **options: None)


@pytest.fixture
def run(desk):
    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue().strip()

    return run


@pytest.fixture
def listen(run):
    """Adds a webhook, with options of `alert add`, and gives its receiver."""
    with ExitStack() as receivers:

        def add(*options, name="hook"):
            receiver = receivers.enter_context(Receiver())
            receiver.secret = run("alert", "add", name, "--url", f"{receiver.url}/t0ken", *options, "--json")["secret"]
            return receiver

        yield add


def collect():
    failures.tell_verifications(list(AlertAddress.objects.all()))
    for account in following.moved_accounts(list(AlertAddress.objects.all())):
        following.follow(Account.objects.get(pk=account.pk))


def send(after=2):
    """Deliver as the server would some seconds later, but in this thread, which has the test's transaction."""
    with clock.stopped_at(clock.now() + timedelta(seconds=after)):
        for address in AlertAddress.objects.all():
            if not delivery.is_resting(address):
                delivery.deliver(address)


def serve(after=2):
    collect()
    send(after)
