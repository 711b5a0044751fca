"""What people tell the memory in their own words."""

from typing import Annotated, Any

from pydantic import Field

from audit.proofs.entry import Entry
from memory.errors import Forbidden, NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.facts.writing import Writer, writing
from memory.inputs import fields
from memory.inputs.schema import Input, Request
from memory.models import Account, Note
from memory.risk.facts import NoteSaved
from memory.words import NoteType


class NoteInput(Input):
    statement: fields.FilledText
    fact_type: Annotated[NoteType, fields.any_case()] = NoteType.FACT
    tickers: Annotated[list[fields.Symbol], Field(max_length=200)] = []
    retired: bool = False


class ToldNote(Request):
    statement: fields.FilledText = Field(description="In the person's own words.")
    fact_type: Annotated[NoteType, fields.any_case()] = NoteType.FACT
    tickers: Annotated[list[fields.Symbol], Field(max_length=200, description="Empty means every symbol.")] = []
    note_id: fields.Label | None = Field(None, description="The fact or preference that this corrects.")
    retired: bool = Field(False, description="With note_id: it no longer holds.")


def save_note(*, account: Account, actor: Actor, note: NoteInput, note_id: str | None = None) -> str:
    """Add a note, or a new version of the one named. Returns its id."""
    with writing(account, actor, Right.EDIT) as writer:
        return str(_save(writer, note.model_dump(), note_id)[0].body["note_id"])


def relay_note(*, account: Account, actor: Actor, note: ToldNote) -> tuple[Entry, bool]:
    """A note that an assistant passes on. Returns its entry, and whether that was there before."""
    content = {name: getattr(note, name) for name in NoteInput.model_fields}
    with writing(account, actor, Right.NOTE) as writer:
        if note.note_id is None:
            same = (row.key for row in writer.rows.find(Note, statement=note.statement) if _says(row, content))
            return _save(writer, content, next(same, None))
        stored = writer.rows.get(Note, note.note_id)
        if stored and stored.is_hard and not _says(stored, content):
            raise Forbidden(f"Only a person may change {stored.key}, in Memory settings.", field="note_id")
        return _save(writer, content, note.note_id)


def _save(writer: Writer, content: dict[str, Any], note_id: str | None) -> tuple[Entry, bool]:
    if note_id is None:
        note_id = f"N-{writer.rows.count(Note) + 1:04}"
    elif (stored := writer.rows.get(Note, note_id)) is None:
        raise NotFound(f"There is no note {quoted(note_id)}.", field="note_id")
    elif _says(stored, content):
        return writer.log.entry(stored.valid_from), True
    return writer.record(NoteSaved(note_id=note_id, **content)), False


def _says(note: Note, content: dict[str, Any]) -> bool:
    return all(getattr(note, name) == value for name, value in content.items())
