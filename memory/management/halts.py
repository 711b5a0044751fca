"""What the commands `halt` and `resume` share."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from memory.management import base
from memory.models import Halt


class HaltCommand(base.AccountCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", metavar="NAME", type=_name, help="default: the whole account")
        parser.add_argument("--reason", metavar="TEXT", required=True)


def described(halt: Halt) -> dict[str, Any]:
    scope = {"agent": halt.agent or None, "desk": halt.desk or None}
    return scope | {"reason": halt.reason, "halted_by": halt.halted_by, "halted_at": halt.halted_at}


def _name(text: str) -> str:
    """A script's unset variable must not stand for the whole account."""
    if not text.strip():
        raise ArgumentTypeError("it is empty. Leave it out for the whole account")
    return text
