"""A person's second factor: the key of their authenticator app, and their recovery codes."""

import re
from datetime import datetime, timedelta
from math import ceil

import pyotp
from django.db import transaction
from django.db.models import F

from audit import clock
from memory.accounts.secrets import digest, new_secret
from memory.connections import keys
from memory.connections.venue import VenueError
from memory.errors import Conflict, Invalid, Problem, TooFast
from memory.models import Person, RecoveryCode, SecondFactor

ISSUER = "Trading Memory"
RECOVERY_CODES = 10
FREE_GUESSES = 5
LONGEST_WAIT_MINUTES = 60

_RECOVERY_LETTERS = 16  # 80 bits, which cannot be found from a digest
_DRIFT_STEPS = 1  # a phone's clock may be 30 seconds out


def factor_of(person: Person) -> SecondFactor | None:
    return SecondFactor.objects.filter(person=person).first()


def new_key() -> str:
    return pyotp.random_base32()


def app_address(person: Person, key: str) -> str:
    """The text of the QR code that an authenticator app reads."""
    return pyotp.TOTP(key).provisioning_uri(person.username, issuer_name=ISSUER)


def enrol(*, person: Person, key: str, code: str) -> SecondFactor:
    step = _step_of(key, _plain(code))
    if step is None:
        raise Invalid("That code does not fit this key. Check the phone's clock, and enter the code that it shows now.")
    fields = {"secrets": keys.sealed({"key": key}), "stamp": new_secret(), "last_step": step}
    factor, is_new = SecondFactor.objects.get_or_create(person=person, defaults=fields)
    if not is_new:
        raise Conflict("You already have a second factor.")
    return factor


def renew_recovery_codes(factor: SecondFactor) -> list[str]:
    """Returns the new codes, which are not stored and cannot be shown again."""
    codes = [pyotp.random_base32()[:_RECOVERY_LETTERS].lower() for _ in range(RECOVERY_CODES)]
    with transaction.atomic():
        factor.recovery_codes.all().delete()
        RecoveryCode.objects.bulk_create(RecoveryCode(factor=factor, digest=digest(code)) for code in codes)
    return ["-".join(re.findall("....", code)) for code in codes]


def use_code(*, person: Person, code: str) -> SecondFactor:
    """Spend an app's code or a recovery code. Call it outside a transaction, which would undo the count of guesses."""
    with transaction.atomic():
        # Under the lock, guesses that are sent at once are counted in turn, and only one request spends a code.
        factor = SecondFactor.objects.select_for_update().filter(person=person).first()
        if factor is None:
            raise Conflict("You have no second factor.")
        refusal = _spend(factor, _plain(code), clock.now())
        factor.save()
    if refusal:
        raise refusal
    return factor


def is_recovery_code(code: str) -> bool:
    return len(_plain(code)) == _RECOVERY_LETTERS


def remove(person: Person) -> None:
    """It also signs the person out everywhere: a lost phone may be signed in, or a thief be waiting at the code."""
    with transaction.atomic():
        if not SecondFactor.objects.filter(person=person).delete()[0]:
            raise Conflict(f"{person} has no second factor.")
        Person.objects.filter(pk=person.pk).update(sign_outs=F("sign_outs") + 1)
    person.refresh_from_db()


def key_of(factor: SecondFactor) -> str | None:
    """None if this home cannot decrypt it, as after a restore without keys."""
    try:
        return keys.opened(factor.secrets).get("key")
    except VenueError:
        return None


def people_with_unreadable_keys() -> list[str]:
    return sorted(one.person.username for one in SecondFactor.objects.select_related("person") if not key_of(one))


def _spend(factor: SecondFactor, code: str, now: datetime) -> Problem | None:
    # A recovery code cannot be guessed, so it need not wait. It is the way in while someone else is guessing.
    if is_recovery_code(code):
        if not factor.recovery_codes.filter(digest=digest(code)).delete()[0]:
            return Invalid("That recovery code is wrong, or has been used.")
    elif refusal := _spend_app_code(factor, code, now):
        return refusal
    factor.wrong_codes, factor.waits_until = 0, None
    return None


def _spend_app_code(factor: SecondFactor, code: str, now: datetime) -> Problem | None:
    key = key_of(factor)
    if key is None:
        return Conflict("This server cannot check your app's codes. Enter a recovery code.")
    if factor.waits_until and now < factor.waits_until:
        seconds = ceil((factor.waits_until - now).total_seconds())
        said = f"There were too many wrong codes. Try again in {ceil(seconds / 60)} min, or enter a recovery code."
        return TooFast(said, wait=seconds)
    step = _step_of(key, code)
    if step is None:
        factor.wrong_codes += 1
        if factor.wrong_codes >= FREE_GUESSES:
            minutes = min(2 ** (factor.wrong_codes - FREE_GUESSES), LONGEST_WAIT_MINUTES)
            factor.waits_until = now + timedelta(minutes=minutes)
        return Invalid("That code is wrong. Enter the one that your app shows now.")
    if step <= factor.last_step:
        return Invalid("That code has been used. Wait for your app's next one.")
    factor.last_step = step
    return None


def _step_of(key: str, code: str) -> int | None:
    """The 30-second step that the code belongs to, if it is a current one."""
    try:
        return pyotp.TOTP(key).verify_and_get_timecode(code, for_time=clock.now(), valid_window=_DRIFT_STEPS)
    except pyotp.OTPVerificationError:
        return None


def _plain(code: str) -> str:
    return re.sub(r"[\s-]", "", code).lower()
