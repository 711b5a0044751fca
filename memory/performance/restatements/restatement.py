"""One thing that the record now tells differently about the time up to a past moment."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from memory.amounts import EXACT, ZERO
from memory.facts.rows import Rows
from memory.models import Account

Subject = Literal["setting", "rate", "cash", "trade"]
Changes = dict[str, tuple[Any, Any]]


@dataclass(frozen=True)
class Restatement:
    subject: Subject
    key: str
    kind: str  # changed, voided, merged, late, attributed or re-evaluated
    changes: Changes = field(default_factory=dict)
    about: str = ""  # a trade's symbol, or the kind of a cash movement
    mode: str = ""
    net: dict[str, Decimal] = field(default_factory=dict)  # by currency, how far the net up to the moment has moved
    cash: dict[str, Decimal] = field(default_factory=dict)  # the same for deposits, withdrawals and transfers
    causes: list[str] = field(default_factory=list)  # the fills, payments and splits behind a trade's change


@dataclass(frozen=True)
class Tellings:
    """The time up to `moment`, as the ledger told it at two indexes."""

    account: Account
    moment: datetime
    then: int
    now: int

    @property
    def earlier(self) -> Rows:
        return Rows.as_of(self.account, self.then)

    @property
    def later(self) -> Rows:
        return Rows.as_of(self.account, self.now)


def differences(before: object, now: object, names: Iterable[str]) -> Changes:
    pairs = {name: (getattr(before, name), getattr(now, name)) for name in names}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def moved(before: dict[str, Decimal | None], now: dict[str, Decimal | None]) -> dict[str, Decimal]:
    """Subtract amounts by currency. One that is unknown was in no total, so it counts as nothing."""
    found = {
        currency: EXACT.subtract(now.get(currency) or ZERO, before.get(currency) or ZERO) for currency in before | now
    }
    return {currency: amount for currency, amount in found.items() if amount}
