"""A person's own words on a day or a week. Each save is a new version."""

import re
from datetime import date

from django.db.models import QuerySet

from audit.proofs.entry import Entry
from memory.errors import Conflict, Invalid, quoted
from memory.facts.actor import Actor, Right
from memory.facts.base import Fact, projects
from memory.facts.rows import Rows
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.learning.reflection.periods import Period
from memory.models import Account, PeriodNote
from memory.words import ReportType


class PeriodNoteWritten(Fact):
    KIND = "note.written"

    report_type: str  # daily or weekly
    first_day: date
    words: str


class OwnWords(Input):
    words: fields.Text
    replaces: int | None = None  # the version that the writer had before them, and 0 if there was none


@projects(PeriodNoteWritten)
def _write(rows: Rows, fact: PeriodNoteWritten, entry: Entry) -> None:
    period = Period.around(fact.report_type, fact.first_day)
    earlier = rows.get(PeriodNote, period.name)
    rows.put(
        PeriodNote(
            **dict(fact),
            key=period.name,
            last_day=period.last,
            version=earlier.version + 1 if earlier else 1,
            changed_at=entry.recorded_at,
            changed_by=entry.actor["name"],
        )
    )


def period_named(report_type: str, name: str) -> Period:
    """Return the period that holds a date. A week can also be named as 2026-W12."""
    is_week = report_type == ReportType.WEEKLY
    try:
        day = date.fromisoformat(name.upper()) if is_week or re.fullmatch(r"[\d-]+", name) else None
    except ValueError:
        day = None
    if day is None or not fields.FIRST_YEAR <= day.year <= fields.LAST_YEAR:
        example = "a week such as 2026-W12" if is_week else "a day such as 2026-03-18"
        raise Invalid(f"{quoted(name)} is not {example}.")
    return Period.around(report_type, day)


def write_period_note(*, account: Account, actor: Actor, period: Period, note: OwnWords) -> bool:
    """Return whether it said anything new. Empty words take the note back."""
    with writing(account, actor, Right.EDIT) as writer:
        stored = writer.rows.get(PeriodNote, period.name)
        if note.words == (stored.words if stored else ""):
            return False
        if stored and note.replaces not in (None, stored.version):
            raise Conflict(
                f"{stored.changed_by} saved other words on this {period.unit} while you were writing. "
                "They are shown below. Press Save again to put yours in their place."
            )
        writer.record(PeriodNoteWritten(report_type=period.report_type, first_day=period.first, words=note.words))
        return True


def notes_within(account: Account, period: Period) -> QuerySet[PeriodNote]:
    """Return the notes on a period and on the days and weeks inside it. A week's comes before those of its days."""
    notes = PeriodNote.objects.current().filter(account=account).exclude(words="")
    return notes.filter(first_day__gte=period.first, last_day__lte=period.last).order_by("first_day", "-last_day")
