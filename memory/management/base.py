"""What our commands share: set-up, --account, --json, progress, and failure without a traceback."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error as DatabaseError

from audit import ledger
from audit.errors import Fault
from audit.models import Log
from memory.accounts import people
from memory.accounts.names import DEFAULT_ACCOUNT, account_named
from memory.errors import Problem
from memory.facts.actor import Actor
from memory.inputs.strict_json import text_fault
from memory.installation.prepare import prepare
from memory.models import Account


class Command(BaseCommand):
    has_json = has_database = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def run(self, *args: Any, **options: Any) -> None:
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        self.add_shared_arguments(parser)
        return parser

    def add_shared_arguments(self, parser: ArgumentParser) -> None:
        # With no default, an option given before an action's name is not undone by the action's own parser.
        if self.has_json:
            parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print the result as JSON")

    def actions(self, parser: ArgumentParser, **helps: str) -> list[ArgumentParser]:
        """A parser for each action, as `create` is of `token`. The chosen one arrives as `action`."""
        choices = parser.add_subparsers(dest="action", required=True)
        parsers = [choices.add_parser(name, help=text, description=text) for name, text in helps.items()]
        for one in parsers:
            self.add_shared_arguments(one)
        return parsers

    def handle(self, *args: Any, **options: Any) -> None:
        self.options = options
        for name, value in options.items():
            for text in value if isinstance(value, list) else [value]:
                if isinstance(text, str) and (fault := text_fault(text)):
                    raise CommandError(f"{name} {fault}.")
        try:
            with self._prepared() if self.has_database else nullcontext():
                self.run(**options)
        except Problem as problem:
            raise CommandError(problem.message) from problem
        except Fault as fault:
            raise CommandError(f"The ledger is damaged, so nothing was changed: {fault}.") from fault
        except DatabaseError as error:
            raise CommandError(f"The database failed: {error}") from error
        except OSError as error:
            raise CommandError(str(error)) from error

    @contextmanager
    def _prepared(self) -> Iterator[None]:
        prepare(self.warn)
        try:
            yield
        finally:
            if ledger.written_to:
                self._sign_what_was_written()

    def _sign_what_was_written(self) -> None:
        from memory.replay.signatures import sign_all  # here, since a command that only reads needs no cryptography

        written = [ledger.written_to.pop() for _ in list(ledger.written_to)]
        for failure in sign_all(Log.objects.filter(pk__in=written)):
            self.warn(failure)

    def run_from_argv(self, argv: list[str]) -> None:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")  # a console may not have a symbol's script
        super().run_from_argv(argv)

    @cached_property
    def actor(self) -> Actor:
        """Whoever can run commands holds the database, so they act as the owner."""
        return Actor.person(people.owner(), "command")

    def result(self, data: Any, *lines: str) -> None:
        self.stdout.write(
            json.dumps(data, indent=2, default=_jsonable) if self.options.get("json") else "\n".join(lines)
        )

    def warn(self, text: str) -> None:
        self.stderr.write(text, style_func=self.style.WARNING)

    @contextmanager
    def progress(self, description: str, total: int | None) -> Iterator[Callable[[], None]]:
        from rich.console import Console  # here, since most commands show no progress
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task(description, total=total)
            yield lambda: bar.advance(task)


class AccountCommand(Command):
    account_help = f"default: {DEFAULT_ACCOUNT}"

    def add_shared_arguments(self, parser: ArgumentParser) -> None:
        super().add_shared_arguments(parser)
        parser.add_argument("--account", metavar="NAME", default=SUPPRESS, help=self.account_help)

    @cached_property
    def account(self) -> Account:
        return account_named(self.options.get("account", DEFAULT_ACCOUNT))

    def named_or_all_accounts(self) -> list[Account]:
        return [self.account] if "account" in self.options else list(Account.objects.all())


def table(headings: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *rows)]


def _jsonable(value: object) -> float | str:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")
