import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.db import transaction

from memory.accounts import accounts, people
from memory.accounts.names import account_named
from memory.errors import Invalid
from memory.management import base
from memory.models import Person
from memory.second_factor import factors, requiring
from memory.words import Role


class Command(base.Command):
    help = "Create or list people, set a password, require or reset a second factor, or let a risk manager intervene."

    def add_arguments(self, parser: ArgumentParser) -> None:
        create, password, allow, disallow, require, waive, reset, _ = self.actions(
            parser,
            create="Add a person. `signin_link --user NAME` then lets them in.",
            password="Set a password. It is asked for, or read from standard input.",  # noqa: S106
            allow="Let a risk manager halt, resume, tighten limits and sign off.",
            disallow="Let a risk manager only read again.",
            require_second_factor="Let a person without a second factor only set one up.",
            waive_second_factor="Stop requiring a second factor. One that is set up stays on.",
            reset_second_factor="Remove a lost second factor, and sign the person out everywhere.",
            list="List the people.",
        )
        for action in (create, password, allow, disallow, reset):
            action.add_argument("name")
        for action in (require, waive):
            whom = action.add_mutually_exclusive_group(required=True)
            whom.add_argument("name", nargs="?")
            whom.add_argument("--everyone", action="store_true", help="also those who are added later")
        create.add_argument("--may-intervene", action="store_true", help="for a risk manager: as `user allow`")
        create.add_argument(
            "--role", type=lambda role: role.lower().replace("-", "_"), choices=Role.values, default="trader"
        )
        create.add_argument("--account", metavar="NAME", action="append", default=[], help="an account to belong to")

    def run(self, action: str, name: str = "", **options: Any) -> None:
        if action == "create":
            with transaction.atomic():
                person = people.create_person(username=name, role=options["role"])
                people.set_may_intervene(person=person, allowed=options["may_intervene"])
                for account in map(account_named, options["account"]):
                    accounts.set_membership(account=account, actor=self.actor, person=person, active=True)
        elif action == "password":
            people.set_password(person=people.person_named(name), password=_ask_password())
        elif action in ("allow", "disallow"):
            people.set_may_intervene(person=people.person_named(name), allowed=action == "allow")
        elif action in ("require_second_factor", "waive_second_factor"):
            self._require(name, options["everyone"], required=action == "require_second_factor")
        elif action == "reset_second_factor":
            factors.remove(people.person_named(name))
        listed = [people.person_named(name)] if name else list(Person.objects.all())
        described = [
            {
                "username": one.username,
                "role": one.role,
                "may_intervene": one.may_intervene,
                "active": one.is_active,
                "has_password": one.has_usable_password(),
                "has_second_factor": hasattr(one, "second_factor"),
                "needs_second_factor": requiring.is_required_of(one),
            }
            for one in listed
        ]
        rows = [
            [one.username, one.role + ", may intervene" * one.may_intervene, _signs_in_by(one), requiring.state_of(one)]
            for one in listed
        ]
        table = base.table(["Name", "Role", "Signs in", "Second factor"], rows)
        self.result(described[0] if name else {"people": described}, *table)

    def _require(self, name: str, everyone: bool, *, required: bool) -> None:
        if everyone:
            requiring.require_of_everyone(required=required)
            return
        requiring.require_of(people.person_named(name), required=required)
        if not required and requiring.is_required_of_everyone():
            self.warn("It is still required of everyone. `user waive_second_factor --everyone` ends that.")


def _signs_in_by(person: Person) -> str:
    return "never" if not person.is_active else "by password or link" if person.has_usable_password() else "by link"


def _ask_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if getpass("Again: ") != password:
        raise Invalid("The two passwords differ.")
    return password
