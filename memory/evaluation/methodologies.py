"""Saved frameworks. A decision that names one before it is executed counts toward its record."""

from pydantic import Field

from audit.proofs.entry import Entry
from memory.evaluation.facts import MethodologySaved
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Request
from memory.models import Account, Methodology


class MethodologyInput(Request):
    name: fields.Label = Field(description="Saving under a name that exists makes a new version.")
    description: fields.Text = ""
    retired: bool = Field(False, description="New decisions cannot use it. Its record stays.")


def save_methodology(*, account: Account, actor: Actor, request: MethodologyInput) -> tuple[Entry, bool]:
    """The entry of its current version, and whether that was there before."""
    with writing(account, actor, Right.TEACH) as writer:
        earlier = writer.rows.get(Methodology, request.name.casefold())
        if earlier and (earlier.description, earlier.retired) == (request.description, request.retired):
            return writer.log.entry(earlier.index), True
        name, version = (earlier.name, earlier.version + 1) if earlier else (request.name, 1)
        fact = MethodologySaved(name=name, description=request.description, version=version, retired=request.retired)
        return writer.record(fact), False
