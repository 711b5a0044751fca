"""Failed verifications and syncs. They are in no ledger, so no cursor finds them."""

from audit import clock
from audit.models import Failure
from memory.alerts import outbox
from memory.alerts.kinds import Alert, Kind, page_path
from memory.models import Account, AlertAddress, ConnectionState


def tell_verifications(addresses: list[AlertAddress]) -> None:
    """Queue each failure once, even one that has cleared since. With none to tell it costs one query."""
    for failure in Failure.objects.filter(is_told=False).order_by("pk"):
        name = failure.log_name
        text, audit = f"The check found that {failure.fault}.", page_path("audit", name)
        alert = Alert(Kind.VERIFICATION, "Verification failed", text, audit, failure.found_at)
        for address in addresses:
            if address.account_name in (name, "") and address.wants(Kind.VERIFICATION):
                outbox.tell_once(address, name, Kind.VERIFICATION, {str(failure.pk): alert})
        Failure.objects.filter(pk=failure.pk).update(is_told=True)


def tell_syncs(account: Account) -> None:
    """Call it after every sync. A connection's error has had its keys struck out."""
    holds = {}
    for state in ConnectionState.objects.filter(account=account).exclude(error="").order_by("name"):
        text, audit = f"The sync of {state.name} failed. {state.error}", page_path("audit", account.name)
        details = {"event": "failing", "connection": state.name}
        at = state.failed_at or clock.now()
        holds[state.name] = Alert(Kind.SYNC, "A connection is failing", text, audit, at, details)
    for address in outbox.addresses_of(account.name):
        if address.wants(Kind.SYNC):
            outbox.tell_once(address, account.name, Kind.SYNC, holds)
