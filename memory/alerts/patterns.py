"""Newly established patterns. The search is slow, so it follows a reflection, which has just made the same one."""

from audit import clock
from memory.alerts import outbox
from memory.alerts.kinds import Alert, Kind, in_mode, page_path
from memory.learning.adjustments.adapting import ADAPTED_MODES
from memory.learning.patterns.search import search
from memory.learning.scope import Memory
from memory.models import Account


def tell_patterns(account: Account) -> None:
    for address in outbox.addresses_of(account.name):
        if not address.wants(Kind.PATTERN):
            continue
        cursor = outbox.cursor_of(address, account.name)
        if Kind.PATTERN not in cursor.standing and cursor.first_index >= 0:
            old = sorted(_established(account, cursor.first_index))
            with outbox.holding(address) as exists:
                if exists:
                    cursor.refresh_from_db()
                    cursor.standing.setdefault(Kind.PATTERN, old)
                    cursor.save()
        outbox.tell_once(address, account.name, Kind.PATTERN, _established(account), _explained(account))


def _explained(account: Account) -> set[str]:
    """One that was told, and is explained for a while, is no news when it returns."""
    searches = {mode: search(Memory.of(account, mode=mode).history) for mode in ADAPTED_MODES}
    return {f"{mode} {pattern.id}" for mode, done in searches.items() for pattern in done.explained}


def _established(account: Account, index: int | None = None) -> dict[str, Alert]:
    found = {}
    for mode in ADAPTED_MODES:
        for pattern in search(Memory.of(account, index, mode=mode).history).established:
            text, details = in_mode(pattern.description, mode), {"pattern_id": pattern.id, "mode": mode}
            path = page_path(f"learned/patterns/{pattern.id}", account.name, mode)
            at = pattern.established_at or clock.now()
            found[f"{mode} {pattern.id}"] = Alert(Kind.PATTERN, "A pattern was established", text, path, at, details)
    return found
