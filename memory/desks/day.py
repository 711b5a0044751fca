"""A desk's trading day: what its accounts have lost, as their own limits would count it, against the desk's limit."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from audit import clock
from memory.amounts import EXACT, ZERO, counted
from memory.currencies import ecb
from memory.currencies.sums import ConvertedSum
from memory.desks.desk import Desk
from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.models import Account, AccountSettings, Trade
from memory.recording.exposure import Exposure
from memory.words import Mode, Status


class AccountDay(NamedTuple):
    net: ConvertedSum
    unknown: int  # trades that closed with no P&L


@dataclass(frozen=True)
class DeskDay:
    desk: Desk
    start: datetime
    net: ConvertedSum
    parts: dict[str, AccountDay]  # by account, for those that could be read
    faults: list[str]

    @property
    def loss(self) -> Decimal:
        return max(ZERO, self.net.net.copy_negate())

    @property
    def left(self) -> Decimal | None:
        limit = self.desk.max_daily_loss
        return None if limit is None else max(ZERO, EXACT.subtract(limit, self.loss))

    @property
    def is_at_limit(self) -> bool:
        return self.left == 0

    @property
    def gaps(self) -> list[str]:
        """What the day's net lacks."""
        found = [self.net.caveat] if self.net.missing else []
        for name, part in self.parts.items():
            if part.unknown:
                found.append(f"{name} closed {counted(part.unknown, 'trade')} with no P&L")
        return found + self.faults

    @property
    def doubt(self) -> str:
        if self.desk.max_daily_loss is None:
            return ""
        limit = f"The daily loss limit of the desk {self.desk.name}"
        if self.gaps:
            return f"{limit} was not checked in full: {'; '.join(self.gaps)}."
        return f"{limit} was checked, but {self.net.caveat}." if self.net.stale else ""

    def accepted_loss(self) -> Decimal | None:
        """Return the loss at which a person resumed the desk today."""
        state = self.desk.state
        return state.accepted_loss if state.accepted_day == self.start else None

    def calls_for_halt(self) -> bool:
        return self.is_at_limit and self.loss > (self.accepted_loss() or ZERO)


class _Question(NamedTuple):
    currency: str
    mode: str
    day_starts: str
    day: tuple[datetime, datetime]
    rates: object  # the edition of the ECB's file


class _AccountDays(LedgerCache[_Question, AccountDay]):
    """It reads the present. A write that comes between moves the head, so the next reader loads again."""

    def load(self, account: Account, question: _Question, index: int) -> AccountDay:
        rows, (start, end) = Rows.as_of(account, None), question.day
        settings = rows.require(AccountSettings, AccountSettings.KEY).replaced(currency=question.currency)
        # The day may have turned since it was asked for.
        now = min(clock.now(), end - end.resolution)
        net = Exposure(rows, settings, now).day_net(question.mode, question.day_starts)
        closed = rows.stored(Trade).filter(mode=question.mode, status=Status.CLOSED, at__gte=start, at__lt=end)
        return AccountDay(net, closed.filter(net_pnl__isnull=True).count())


_days = _AccountDays()


def today_of(desk: Desk, mode: str = Mode.LIVE) -> DeskDay:
    day = desk.day_at(clock.now())
    question = _Question(desk.currency, mode, desk.day_starts, day, ecb.edition())
    net, parts, faults = ConvertedSum(desk.currency), {}, []
    for account in desk.accounts:
        try:
            parts[account.name] = _days.get(account, question)
        except Exception as error:  # whatever is wrong with one account, the others' losses still count
            faults.append(f"{account.name} could not be read ({error})")
        else:
            net.include(parts[account.name].net)
    return DeskDay(desk, day[0], net, parts, faults)
