"""What a reader makes of a file."""

from dataclasses import dataclass, field
from decimal import Decimal

from memory.journal.facts import Ticket, Transfer
from memory.journal.origin import Evidence
from memory.words import Mode


@dataclass(frozen=True)
class Listed:
    row: int
    ticket: Ticket
    evidence: list[Evidence]


@dataclass
class Statement:
    format: str
    currency: str
    mode: str = Mode.LIVE
    trades: list[Listed] = field(default_factory=list)
    cash: list[tuple[int, Transfer]] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    stated_net: Decimal | None = None  # the total that the file itself prints
    warnings: list[str] = field(default_factory=list)
