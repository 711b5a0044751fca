"""What people tell the memory in their own words."""

from typing import Annotated

from pydantic import Field

from memory.errors import NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, Note
from memory.risk.facts import NoteSaved
from memory.words import NoteType


class NoteInput(Input):
    statement: fields.FilledText
    fact_type: Annotated[NoteType, fields.any_case()] = NoteType.FACT
    tickers: Annotated[list[fields.Symbol], Field(max_length=200)] = []
    retired: bool = False


def save_note(*, account: Account, actor: Actor, note: NoteInput, note_id: str | None = None) -> str:
    """Add a note, or a new version of the one named. Returns its id."""
    content = note.model_dump()
    with writing(account, actor, Right.EDIT) as writer:
        if note_id is None:
            note_id = f"N-{writer.rows.count(Note) + 1:04}"
        elif (stored := writer.rows.get(Note, note_id)) is None:
            raise NotFound(f"There is no note {quoted(note_id)}.")
        elif all(getattr(stored, name) == value for name, value in content.items()):
            return note_id
        writer.record(NoteSaved(note_id=note_id, **content))
    return note_id
