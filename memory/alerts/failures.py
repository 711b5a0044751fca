"""Failed verifications and syncs. They are in no ledger, so whoever finds one queues it before it can clear."""

from audit import clock
from memory.alerts import outbox
from memory.alerts.kinds import Alert, Kind, page_path
from memory.models import Account, ConnectionState


def tell_verification(account_name: str, fault: str | None) -> None:
    """Call it after every check, since one that passes lets the next failure be told."""
    holds = {}
    if fault:
        text, audit = f"The check found that {fault}.", page_path("audit", account_name)
        holds["failed"] = Alert(Kind.VERIFICATION, "Verification failed", text, audit, clock.now())
    _tell(account_name, Kind.VERIFICATION, holds)


def tell_syncs(account: Account) -> None:
    """Call it after every sync. A connection's error has had its keys struck out."""
    holds = {}
    for state in ConnectionState.objects.filter(account=account).exclude(error="").order_by("name"):
        text, audit = f"The sync of {state.name} failed. {state.error}", page_path("audit", account.name)
        details = {"event": "failing", "connection": state.name}
        at = state.failed_at or clock.now()
        holds[state.name] = Alert(Kind.SYNC, "A connection is failing", text, audit, at, details)
    _tell(account.name, Kind.SYNC, holds)


def _tell(account_name: str, kind: Kind, holds: dict[str, Alert]) -> None:
    for address in outbox.addresses_of(account_name):
        if address.wants(kind):
            outbox.tell_once(address, account_name, kind, holds)
