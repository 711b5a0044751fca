"""Moving each address's cursor along an account's ledger. It reads what is committed, and takes no lock on the log."""

from audit import ledger
from audit.models import Failure
from memory.alerts import entries, near_desks, near_limits, outbox
from memory.alerts.kinds import Kind
from memory.facts.head import Head
from memory.models import Account, AlertAddress, AlertCursor


def start_at_head(address: AlertAddress, account: Account) -> None:
    """What happened before an address was added is no news to it."""
    if not AlertAddress.objects.exclude(pk=address.pk).exists():
        Failure.objects.filter(cleared_at__isnull=False).update(is_told=True)  # no round has run to pass them
    cursor = AlertCursor(address=address, account_name=account.name)
    _move(cursor, account, Head.of(account))
    cursor.first_index = cursor.index
    if address.wants(Kind.NEAR_LIMIT):
        cursor.standing[Kind.NEAR_LIMIT] = sorted(near_limits.reached(account)[0])
        cursor.standing |= near_desks.standing(account)
    cursor.save()


def follow(account: Account) -> None:
    """Queue what is new for each of the account's addresses."""
    addresses = list(outbox.addresses_of(account.name))
    for address in addresses:
        _advance(address, account)
    near_limits.tell(account, addresses)
    near_desks.tell(account)


def moved_accounts(addresses: list[AlertAddress]) -> list[Account]:
    """Those whose ledger does not end where a cursor is. It costs two queries, whatever their number."""
    stored = AlertCursor.objects.values_list("address_id", "account_name", "index")
    seen = {(address_id, name): index for address_id, name, index in stored}
    return [
        account
        for account in Account.objects.select_related("log")
        if any(
            seen.get((address.pk, account.name)) != account.log.size - 1
            for address in addresses
            if address.account_name in (account.name, "")
        )
    ]


def _advance(address: AlertAddress, account: Account) -> None:
    seen, head = outbox.cursor_of(address, account.name), Head.of(account)
    if seen.leaf_hash == head.leaf_hash:
        return
    new = entries.alerts_in(account, range(_last_told(seen, account, head) + 1, head.index + 1))
    bursts = outbox.bursts_of(alert for alert in new if address.wants(alert.kind))
    with outbox.holding(address) as exists:
        cursor = outbox.cursor_of(address, account.name)
        if exists and cursor.leaf_hash == seen.leaf_hash:  # or another thread or server has queued them
            _move(cursor, account, head)
            outbox.queue(cursor, bursts)


def _last_told(cursor: AlertCursor, account: Account, head: Head) -> int:
    # A rebuild changes no entry, so the cursor holds in any generation.
    if cursor.recorded_at is None or head.follows(Head(head.generation, cursor.index, cursor.leaf_hash), account):
        return cursor.index
    # Entries were taken away, and others may have their indexes. Those were recorded later.
    return ledger.index_at(account.log_id, cursor.recorded_at)


def _move(cursor: AlertCursor, account: Account, head: Head) -> None:
    cursor.index, cursor.leaf_hash = head.index, head.leaf_hash
    cursor.recorded_at = account.log.entries.filter(index=head.index).values_list("recorded_at", flat=True).first()
