"""Creating and changing accounts, and who may see them."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from audit.models import Log
from memory.accounts.facts import AccountConfigured, MemberChanged
from memory.apps import PROJECTION_VERSION
from memory.errors import Conflict
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.instruments.overrides import by_instrument
from memory.models import Account, AccountSettings, Member, Person
from memory.words import Role


class Settings(Input):
    currency: fields.Currency = "USD"
    starting_balance: fields.NotNegative | None = None
    timezone: fields.ZoneName = "UTC"
    default_market: fields.Market | None = None
    multipliers: dict[fields.Symbol, fields.Positive] = {}
    settlements: dict[fields.Symbol, fields.Currency] = {}
    dollar_coins_apart: bool = False
    aliases: dict[fields.Symbol, fields.Symbol] = {}
    archived: bool = False


class NewAccount(Settings):
    name: fields.AccountName


def create_account(*, actor: Actor, new: NewAccount, sample: bool = False) -> Account:
    actor.require(Right.MANAGE)
    with transaction.atomic():
        try:
            log = Log.objects.create(name=new.name)
        except IntegrityError:
            raise Conflict(f"An account named {new.name} already exists.", field="name") from None
        account = Account.objects.create(name=new.name, log=log, projection_version=PROJECTION_VERSION)
        with writing(account, actor, Right.MANAGE) as writer:
            writer.record(_configured(new, sample=sample))
    return account


def _configured(settings: Settings, *, sample: bool) -> AccountConfigured:
    given = settings.model_dump(exclude={"name"})
    return AccountConfigured(**given, point_values=by_instrument(settings.multipliers), sample=sample)


def configure_account(*, account: Account, actor: Actor, changes: dict[str, Any]) -> None:
    """Change some of the fields of Settings. Recorded trades keep the currency that they were recorded in."""
    with writing(account, actor, Right.MANAGE) as writer:
        stored = {name: getattr(writer.settings, name) for name in Settings.model_fields}
        stored["default_market"] = stored["default_market"] or None
        changed = Settings.parse(stored | changes)
        if changed != Settings.parse(stored):
            writer.record(_configured(changed, sample=writer.settings.sample))
    account.__dict__.pop("settings", None)


def set_membership(*, account: Account, actor: Actor, person: Person, active: bool) -> None:
    with writing(account, actor, Right.MANAGE) as writer:
        member = writer.rows.get(Member, person.username)
        if bool(member and member.active) != active:
            writer.record(MemberChanged(username=person.username, active=active))


def members(account: Account) -> QuerySet[Person]:
    belonging = Member.objects.current().filter(account=account, active=True)
    return Person.objects.filter(username__in=belonging.values("key"))


def visible_accounts(person: Person) -> QuerySet[Account]:
    """The accounts that a person may read. Archived ones are hidden from everyone."""
    archived = AccountSettings.objects.current().filter(archived=True)
    accounts = Account.objects.exclude(pk__in=archived.values("account"))
    if person.role != Role.TRADER:
        return accounts
    memberships = Member.objects.current().filter(key=person.username, active=True)
    return accounts.filter(pk__in=memberships.values("account"))
