"""A desk as its accounts' ledgers have it, and who may see it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from operator import attrgetter

from django.db import transaction
from django.db.models import Min, Q, QuerySet

from memory.errors import NotFound, quoted
from memory.models import Account, AccountSettings, DeskMember, DeskState, Halt, Member, Person
from memory.risk.trading_day import trading_day
from memory.words import Role


@dataclass(frozen=True)
class Desk:
    name: str
    revision: int
    currency: str
    max_daily_loss: Decimal | None
    day_starts: str
    accounts: tuple[Account, ...]  # archived ones too, or archiving would take a loss off the day

    @property
    def account_names(self) -> list[str]:
        return [account.name for account in self.accounts]

    @property
    def oldest(self) -> Account:
        return min(self.accounts, key=attrgetter("pk"))

    @cached_property
    def state(self) -> DeskState:
        return DeskState.objects.filter(name=self.name).first() or DeskState(name=self.name)

    @cached_property
    def unarchived(self) -> list[Account]:
        """It reads no account's own settings, so a damaged account cannot keep the others from a halt."""
        settings = AccountSettings.objects.current().filter(account__in=self.accounts, archived=True)
        archived = set(settings.values_list("account", flat=True))
        return [account for account in self.accounts if account.pk not in archived]

    @property
    def is_halted(self) -> bool:
        return self.state.halted_at is not None

    def day_at(self, moment: datetime) -> tuple[datetime, datetime]:
        return trading_day(moment, self.day_starts, UTC)

    def settings_of(self, account: Account) -> AccountSettings:
        """Return the account's settings with the desk's currency, so that its money is converted only once."""
        return account.settings.replaced(currency=self.currency)

    def halts(self) -> list[Halt]:
        """Return every halt that is in force in an account that can trade, whoever it was made for."""
        standing = Halt.objects.current().filter(account__in=self.unarchived, resumed_at__isnull=True)
        return list(standing.select_related("account").order_by("account__name", "halted_at"))

    def halted_accounts(self) -> list[Account]:
        """Return those that hold the desk's own halt."""
        holding = {halt.account_id for halt in self.halts() if halt.desk == self.name}
        return [account for account in self.accounts if account.pk in holding]

    def unhalted_accounts(self) -> list[Account]:
        halted = self.halted_accounts()
        return [account for account in self.unarchived if account not in halted]


def all_desks(*narrowed: Q) -> list[Desk]:
    by_name = defaultdict(list)
    for member in _members().filter(*narrowed).select_related("account").order_by("account__name"):
        by_name[member.key].append(member)
    return [_desk_of(members) for _, members in sorted(by_name.items())]


def find_desk(name: str) -> Desk | None:
    return next(iter(all_desks(Q(key=name.strip().lower()))), None)


def desk_named(name: str) -> Desk:
    if desk := find_desk(name):
        return desk
    raise NotFound(f"There is no desk named {quoted(name)}.")


def visible_desks(person: Person) -> list[Desk]:
    """A desk's total gives away each of its accounts, so a trader must belong to them all."""
    if person.role != Role.TRADER:
        return all_desks()
    own = set(Member.objects.current().filter(key=person.username, active=True).values_list("account", flat=True))
    return [desk for desk in all_desks() if own.issuperset(account.pk for account in desk.accounts)]


def first_accounts() -> QuerySet[Account]:
    """Return the oldest account of each desk."""
    return Account.objects.filter(pk__in=_members().values("key").annotate(first=Min("account")).values("first"))


def desks_of(account: Account) -> list[Desk]:
    return all_desks(Q(key__in=_members().filter(account=account).values("key")))


def desks_led_by(account: Account) -> list[Desk]:
    """Return the desks whose oldest account this is."""
    return [desk for desk in desks_of(account) if desk.oldest == account]


@contextmanager
def locked(name: str) -> Iterator[DeskState]:
    """Lock a desk, before any of its accounts. What is written inside the block commits together."""
    with transaction.atomic():
        state, _ = DeskState.objects.select_for_update().get_or_create(name=name)
        yield state


def _members() -> QuerySet[DeskMember]:
    return DeskMember.objects.current().filter(active=True)


def _desk_of(members: list[DeskMember]) -> Desk:
    # An archived account takes no fact from a risk manager, so it may have missed a tightening.
    newest = max(members, key=attrgetter("revision"))
    accounts = tuple(member.account for member in members)
    return Desk(newest.key, newest.revision, newest.currency, newest.max_daily_loss, newest.day_starts, accounts)
