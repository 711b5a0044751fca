"""What one poll found, as it is printed and, for a contradiction, stored."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from audit import clock

CONTRADICTED, BAD_SETUP, SILENT, IN_DOUBT = 1, 2, 3, 4  # exit codes


class Status(StrEnum):
    KEPT = "kept"
    UNCHANGED = "unchanged"
    FORK = "fork"
    ROLLBACK = "rollback"
    REFUSED = "refused"
    NO_ANSWER = "no_answer"
    QUIET = "quiet"
    UNPROVEN = "unproven"
    NEW_KEY = "new_key"

    @property
    def exit_code(self) -> int:
        if self in (Status.FORK, Status.ROLLBACK, Status.REFUSED):
            return CONTRADICTED
        if self in (Status.NO_ANSWER, Status.QUIET):
            return SILENT
        return IN_DOUBT if self in (Status.UNPROVEN, Status.NEW_KEY) else 0


class NewEpoch(BaseModel):
    number: int
    key: str
    reason: str | None = None  # only if its entry was proved to be in a signed checkpoint
    gave_up_entries: bool | None = None


class Report(BaseModel):
    status: Status
    message: str
    at: datetime = Field(default_factory=clock.now)
    size: int | None = None  # of the newest checkpoint that is kept
    file: str | None = None
    proved_at: datetime | None = None
    epoch: NewEpoch | None = None
    evidence: list[str] = []
    is_final: bool = False  # one key signed both sides of a contradiction, so no later reply can undo it
