"""Adding, listing, testing and removing addresses, which only an owner may do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Sum

from audit import clock
from memory.alerts import delivery, following, mail_and_chat, outbox, webhooks
from memory.alerts.kinds import Kind, page_path
from memory.connections import keys
from memory.connections.venue import VenueError
from memory.errors import Conflict, Forbidden, Invalid, NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, AlertAddress, AlertMessage

_URL = re.compile(r"([a-z0-9]{1,32})://\S{0,4000}", re.IGNORECASE | re.ASCII)


class _Name(Input):
    name: fields.AccountName


@dataclass(frozen=True)
class Listed:
    address: AlertAddress
    waiting: int  # alerts that are queued
    unread: int  # entries that no server has looked at for it

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in Kind if self.address.wants(kind)]


def add_address(
    *, account: Account, actor: Actor, name: str, url: str, kinds: Sequence[str] = (), all_accounts: bool = False
) -> tuple[AlertAddress, str | None]:
    """Return the address and, for a webhook, its signing secret, which is never shown again."""
    _require_owner(actor)
    name, chosen, url = _Name.parse({"name": name}).name, _known(kinds), url.strip()
    scheme = _checked_scheme(url)
    secret = webhooks.new_secret() if scheme in webhooks.SCHEMES else None
    try:
        secrets = keys.sealed({"url": url, "secret": secret or ""})
    except VenueError as fault:
        raise Conflict(str(fault)) from None
    with transaction.atomic():
        rivals = AlertAddress.objects.all() if all_accounts else outbox.addresses_of(account.name)
        if rival := rivals.filter(name=name).first():
            raise Conflict(
                f"There is already an address {name} for {rival.account_name or 'all accounts'}.", field="name"
            )
        address = AlertAddress.objects.create(
            account_name="" if all_accounts else account.name, name=name, scheme=scheme, kinds=chosen, secrets=secrets
        )
        for followed in Account.objects.all() if all_accounts else [account]:
            following.start_at_head(address, followed)
    return address, secret


def list_addresses(*, account: Account, actor: Actor) -> list[Listed]:
    _require_owner(actor)
    return [
        Listed(
            delivery.checked(address),
            waiting=address.messages.aggregate(alerts=Sum("count"))["alerts"] or 0,
            unread=max(account.last_index - outbox.cursor_of(address, account.name).index, 0),
        )
        for address in outbox.addresses_of(account.name)
    ]


def try_address(*, account: Account, actor: Actor, name: str) -> str:
    """Send a test message now, and return what went wrong. It is not retried."""
    address, now = _named(account, actor, name), clock.now()
    text = f"{actor.name} is testing the address {address}. Nothing needs your attention."
    item = {"title": "A test", "text": text, "path": page_path("audit", account.name), "at": now.isoformat()}
    message = AlertMessage(account_name=account.name, kind="test", count=1, items=[item], grew_at=now)
    error = delivery.attempt(address, message)
    delivery.note(address, error)
    return error


def remove_address(*, account: Account, actor: Actor, name: str) -> AlertAddress:
    """It forgets the URL, the secret and whatever was waiting."""
    address = _named(account, actor, name)
    with outbox.holding(address):
        address.delete()
    return address


def _named(account: Account, actor: Actor, name: str) -> AlertAddress:
    _require_owner(actor)
    if address := outbox.addresses_of(account.name).filter(name=name.lower()).first():
        return address
    raise NotFound(f"The account {account} has no alert address {quoted(name)}.")


def _require_owner(actor: Actor) -> None:
    if not actor.may(Right.MANAGE):
        raise Forbidden("Only an owner may see or set where alerts go.")


def _known(kinds: Sequence[str]) -> list[str]:
    asked = [kind.strip().lower() for kind in kinds]
    for kind in asked:
        if kind not in Kind.values:
            raise Invalid(f"{quoted(kind)} is no kind of alert. The kinds are {', '.join(Kind.values)}.", field="kinds")
    return [kind for kind in Kind.values if kind in asked]


def _checked_scheme(url: str) -> str:
    """No complaint repeats the URL, which may hold a secret."""
    found = _URL.fullmatch(url)
    if not (found and url.isprintable()):
        raise Invalid(
            "The URL must be one address with no spaces, such as https://example.com/alerts or slack://TOKEN.",
            field="url",
        )
    scheme = found[1].lower()
    if scheme in webhooks.SCHEMES:
        webhooks.check(url)
    else:
        mail_and_chat.check(url)
    return scheme
