"""Keeping each account's latest checkpoint stamped, at a pace that a public authority can bear."""

from typing import Any

from django.conf import settings

from audit import checkpoint_files, clock, stamps
from memory.models import Account, JobState

STAMPING = "Stamping"
TIMEOUT_SECONDS = 15


def stamp_latest(name: str, cursor: dict[str, Any]) -> list[str]:
    """A stamp of the latest checkpoint covers all earlier entries, so there is no backlog after an outage."""
    kept = checkpoint_files.kept(name)
    if not kept or stamps.stamp_of(kept[-1]):
        cursor["error"] = ""
        return []
    now = clock.now().timestamp()
    if not 0 <= now - cursor.get("asked_at", 0) < settings.TSA_SECONDS:  # a clock that was put back holds nothing up
        cursor["asked_at"] = now
        cursor["error"] = stamps.stamp(name, kept[-1], TIMEOUT_SECONDS)
    return [cursor["error"]] if cursor.get("error") else []


def stamping_of(account: Account) -> dict[str, Any]:
    """Return what Audit shows."""
    failing = JobState.objects.filter(job=STAMPING, account_name=account.name, is_failing=True).first()
    error = failing.error if failing else ""
    return {"stamp": stamps.last_stamp(account.log), "is_stamping": bool(settings.TSA_URL), "stamp_error": error}
