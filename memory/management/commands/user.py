import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.db import transaction

from memory.accounts import accounts, people
from memory.errors import Invalid
from memory.management import base
from memory.models import Person
from memory.words import Role


class Command(base.Command):
    help = "Create or list people, set a password, or allow a risk manager to intervene."

    def add_arguments(self, parser: ArgumentParser) -> None:
        create, password, allow, disallow, _ = self.actions(
            parser,
            create="Add a person. `signin_link --user NAME` then lets them in.",
            password="Set a password. It is asked for, or read from standard input.",  # noqa: S106
            allow="Let a risk manager halt, resume, tighten limits and sign off.",
            disallow="Let a risk manager only read again.",
            list="List the people.",
        )
        for action in (create, password, allow, disallow):
            action.add_argument("name")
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
                for account in map(accounts.account_named, options["account"]):
                    accounts.set_membership(account=account, actor=self.actor, person=person, active=True)
        elif action == "password":
            people.set_password(person=people.person_named(name), password=_ask_password())
        elif action in ("allow", "disallow"):
            people.set_may_intervene(person=people.person_named(name), allowed=action == "allow")
        listed = [people.person_named(name)] if name else list(Person.objects.all())
        described = [
            {
                "username": one.username,
                "role": one.role,
                "may_intervene": one.may_intervene,
                "active": one.is_active,
                "has_password": one.has_usable_password(),
            }
            for one in listed
        ]
        rows = [[one.username, one.role + ", may intervene" * one.may_intervene, _signs_in_by(one)] for one in listed]
        self.result(described[0] if name else {"people": described}, *base.table(["Name", "Role", "Signs in"], rows))


def _signs_in_by(person: Person) -> str:
    return "never" if not person.is_active else "by password or link" if person.has_usable_password() else "by link"


def _ask_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if getpass("Again: ") != password:
        raise Invalid("The two passwords differ.")
    return password
