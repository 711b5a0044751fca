from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower

from memory.words import Role


class People(BaseUserManager["Person"]):
    def get_by_natural_key(self, username: str | None) -> "Person":
        return self.get(username__iexact=username)

    def create_user(self, username: str, password: str | None = None, role: str = Role.TRADER) -> "Person":
        person = self.model(username=username, role=role)
        person.set_password(password)
        person.full_clean()
        person.save()
        return person

    def create_superuser(self, username: str, password: str | None = None) -> "Person":
        return self.create_user(username, password, Role.OWNER)


class Person(AbstractBaseUser):
    username = models.CharField(
        max_length=150,
        unique=True,
        validators=[UnicodeUsernameValidator()],
        help_text="The ledger names people by it, so it cannot be changed later.",
    )
    role = models.CharField(
        max_length=20,
        choices=Role,
        default=Role.TRADER,
        help_text="An owner manages everything. A trader sees the accounts that they belong to. "
        "A risk manager reads every account.",
    )
    may_intervene = models.BooleanField(
        "may halt, resume, tighten and sign off",
        default=False,
        help_text="For a risk manager, who otherwise changes nothing. They can never loosen a limit.",
    )
    is_active = models.BooleanField("may sign in", default=True)
    needs_second_factor = models.BooleanField(
        "must have a second factor",
        default=False,
        help_text="Until they have set one up, they can only do that or sign out.",
    )
    sign_outs = models.PositiveIntegerField(default=0, editable=False)  # raising it ends all the person's sessions

    objects: ClassVar[People] = People()

    USERNAME_FIELD = "username"
    # Everyone may open Memory settings. The role decides what they can do there.
    is_staff = True

    class Meta:
        verbose_name_plural = "people"
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="one_person_a_name",
                violation_error_message="Someone already has that username.",
            )
        ]

    def get_session_auth_hash(self) -> str:
        usual = super().get_session_auth_hash()
        return f"{usual}:{self.sign_outs}" if self.sign_outs else usual

    def clean(self) -> None:
        super().clean()
        if self.may_intervene and self.role != Role.RISK_MANAGER:
            raise ValidationError({"may_intervene": "Only a risk manager can be allowed to intervene."})

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @property
    def may_edit(self) -> bool:
        return self.role != Role.RISK_MANAGER

    @property
    def may_tighten(self) -> bool:
        return self.may_edit or self.may_intervene


class SignInLink(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    person = models.ForeignKey(Person, on_delete=models.CASCADE)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link for {self.person}"


class SignInAttempt(models.Model):
    """An attempt that failed or is still being checked."""

    username = models.CharField(max_length=150)
    address = models.CharField(max_length=64)
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.username} from {self.address}"


class SecondFactor(models.Model):
    """A person's authenticator app."""

    person = models.OneToOneField(Person, on_delete=models.CASCADE, related_name="second_factor")
    secrets = models.TextField(help_text="Its key, encrypted as a connection's keys are.")
    stamp = models.CharField(max_length=64, help_text="A session that has given one of its codes holds this.")
    last_step = models.BigIntegerField(help_text="The 30-second step of the last code taken. No code up to it works.")
    wrong_codes = models.PositiveIntegerField(default=0, help_text="Since the last right one.")
    waits_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"second factor of {self.person}"


class RecoveryCode(models.Model):
    factor = models.ForeignKey(SecondFactor, on_delete=models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"recovery code for the {self.factor}"


class SignInPolicy(models.Model):
    """What an owner asks of everyone. There is one row at most."""

    needs_second_factor = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "sign-in policy"
