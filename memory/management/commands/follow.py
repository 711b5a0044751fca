import json
import os
import time
from argparse import ArgumentParser, ArgumentTypeError
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit import clock
from memory.management import base
from memory.management.files import key_from
from memory.management.following.folder import holding
from memory.management.following.follower import Follower
from memory.management.following.reports import BAD_SETUP, CONTRADICTED, Report, Status
from memory.management.following.server import Server

_MOST_SECONDS = 366 * 86_400


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) <= _MOST_SECONDS:
        raise ArgumentTypeError("must be a number of seconds above 0, and a year at most")
    return value


class _Finding(CommandError):
    """What a poll found, as against a mistake in how the command was run."""


class Command(base.Command):
    help = "Fetch, check and keep an account's checkpoints on another machine. It needs no database."
    has_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="the server's address; the token is in TRADEMEMORY_TOKEN")
        parser.add_argument("--key", required=True, help="what `public_key` printed, or a file that holds it")
        parser.add_argument("--dir", required=True, type=Path, help="where this account's checkpoints are kept")
        parser.add_argument("--once", action="store_true", help="poll once, and exit")
        for name, default, about in (
            ("--interval", 60, "between polls"),
            ("--quiet-after", 900, "with nothing proved, after which the server is reported as quiet"),
            ("--timeout", 30, "for one request"),
        ):
            parser.add_argument(name, metavar="SECONDS", type=seconds, default=default, help=f"{about} ({default})")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            super().handle(*args, **options)
        except CommandError as error:
            if not isinstance(error, _Finding):
                error.returncode = BAD_SETUP  # 1 is for a contradiction alone
            raise

    def run(self, url: str, key: str, once: bool, interval: float, timeout: float, **options: Any) -> None:
        server = Server(url, os.environ.get("TRADEMEMORY_TOKEN", "").strip(), timeout)
        if server.exposes_token:
            self.warn("Warning: over http, anyone on the way can read the token, and with it the account.")
        with holding(options["dir"].absolute(), key_from(key)) as folder:
            follower, started, said = Follower(server, folder), clock.now(), None
            while True:
                report = self._with_silence(follower.poll(), started)
                if self._is_news(report, said):
                    self._say(said := report)
                code = report.status.exit_code
                if code == CONTRADICTED or (once and code):
                    raise _Finding(_in_words(report), returncode=code)
                if once:
                    return
                time.sleep(interval)

    def _with_silence(self, report: Report, started: datetime) -> Report:
        """Say for how long nothing has been proved, once that is too long."""
        since = report.proved_at or started
        is_overdue = (report.at - since).total_seconds() >= self.options["quiet_after"]
        if report.status.exit_code in (0, CONTRADICTED) or not is_overdue:
            return report
        status = Status.QUIET if report.status == Status.NO_ANSWER else report.status
        message = f"{report.message} Nothing has been proved since {since:%Y-%m-%d %H:%M:%S} UTC."
        return report.model_copy(update={"status": status, "message": message})

    def _is_news(self, report: Report, said: Report | None) -> bool:
        """An idle account prints nothing, and trouble that lasts is repeated now and then."""
        if said is None:
            return True
        if report.status == Status.UNCHANGED:
            return bool(said.status.exit_code)
        return report.message != said.message or (report.at - said.at).total_seconds() >= self.options["quiet_after"]

    def _say(self, report: Report) -> None:
        if self.options.get("json"):
            self.stdout.write(json.dumps(report.model_dump(mode="json")))
        else:
            self.stdout.write(f"{report.at:%Y-%m-%d %H:%M:%S} UTC {_in_words(report)}")
        self.stdout.flush()


def _in_words(report: Report) -> str:
    name = report.status.replace("_", " ")
    lines = [f"{name.upper() if report.status.exit_code else name}: {report.message}"]
    return "\n".join(lines + [f"  Evidence: {path}" for path in report.evidence])
