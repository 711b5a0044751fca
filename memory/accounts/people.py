"""People, and the single-use links that sign them in."""

from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from audit import clock
from memory.accounts.secrets import digest, new_secret
from memory.errors import Forbidden, Invalid, NotFound, quoted
from memory.models import Person, SignInLink
from memory.words import Role

LINK_LIFETIME = timedelta(minutes=30)


def owner() -> Person:
    first = Person.objects.filter(role=Role.OWNER, is_active=True).order_by("pk").first()
    if first is None:
        raise NotFound("No owner may sign in. Add one with `tradememory user create NAME --role owner`.")
    return first


def person_named(username: str) -> Person:
    try:
        return Person.objects.get_by_natural_key(username)
    except Person.DoesNotExist:
        raise NotFound(f"There is nobody named {quoted(username)}. See `tradememory user list`.") from None


def create_person(*, username: str, role: str) -> Person:
    try:
        return Person.objects.create_user(username, role=role)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None


def set_may_intervene(*, person: Person, allowed: bool) -> None:
    person.may_intervene = allowed
    try:
        person.clean()
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    person.save(update_fields=["may_intervene"])


def set_password(*, person: Person, password: str) -> None:
    try:
        validate_password(password, person)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    person.set_password(password)
    person.save(update_fields=["password"])


def create_link(person: Person) -> str:
    """The secret of a link that signs `person` in once."""
    if not person.is_active:
        raise Forbidden(f"{person} may not sign in.")
    secret, now = new_secret(), clock.now()
    with transaction.atomic():
        SignInLink.objects.filter(expires_at__lte=now).delete()
        SignInLink.objects.create(digest=digest(secret), person=person, expires_at=now + LINK_LIFETIME)
    return secret


def use_link(secret: str) -> Person | None:
    usable = SignInLink.objects.filter(digest=digest(secret), expires_at__gt=clock.now(), person__is_active=True)
    link = usable.select_related("person").first()
    # Of two requests that race for one link, only one deletes it.
    return link.person if link and link.delete()[0] else None
