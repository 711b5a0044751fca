from pydantic import Field

from memory.inputs import fields
from memory.inputs.schema import Query


class AsOf(Query):
    """A read that can also be asked of the past."""

    as_of: fields.DateOrTime | None = Field(None, description="Answer from what had been recorded by then.")
