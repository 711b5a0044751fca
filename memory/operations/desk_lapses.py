"""What a desk's accounts may not have heard from their venues. Its totals and its limit cannot count that."""

from memory.desks.desk import Desk
from memory.operations.agreement import agreements_of


def lapses_of(desk: Desk) -> list[str]:
    found = []
    for account in desk.unarchived:
        for one in agreements_of(account):
            if one.is_stale:
                found.append(f"Trades may be missing from {account.name}: its connection {one.name} is stale.")
            if one.differences:
                found.append(f"The ledger of {account.name} differs from what its connection {one.name} reports.")
    return found
