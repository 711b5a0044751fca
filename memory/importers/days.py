"""What it does to days when an account keeps another time zone than its file."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from memory.amounts import counted

_SATURDAY = 5


def days_apart(moments: Sequence[datetime], file_zone: tzinfo, account_zone: tzinfo) -> dict[str, Any] | None:
    """Return nothing if the two clocks agree at every one of these moments."""
    times = [(moment.astimezone(file_zone), moment.astimezone(account_zone)) for moment in moments]
    if all(theirs.utcoffset() == ours.utcoffset() for theirs, ours in times):
        return None
    moved = [(theirs.date(), ours.date()) for theirs, ours in times if theirs.date() != ours.date()]
    return {
        "file_zone": str(file_zone),
        "account_zone": str(account_zone),
        "trades": len(times),
        "moved": len(moved),
        "moved_to_a_weekend": sum(theirs.weekday() < _SATURDAY <= ours.weekday() for theirs, ours in moved),
        "days_changed": len({day for both in moved for day in both}),
    }


def days_in_words(days: dict[str, Any]) -> str:
    zones = f"The account's time zone is {days['account_zone']}, and the one given for the file is {days['file_zone']}."
    if not (moved := days["moved"]):
        return f"{zones} No trade falls on another day for that, but the pages show other hours than the file."
    weekend = f", {days['moved_to_a_weekend']:,} of them on a weekend" * bool(days["moved_to_a_weekend"])
    return (
        f"{zones} So {moved:,} of {counted(days['trades'], 'trade')} fall{'s' * (moved == 1)} on another day than in "
        f"the file{weekend}. That changes {days['days_changed']:,} days in the calendar and in daily totals and limits."
    )
