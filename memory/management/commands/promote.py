from argparse import ArgumentParser
from typing import Any

from memory.errors import Invalid
from memory.evaluation.promotion import delegate, promote, promote_delegated
from memory.management import base


class Command(base.AccountCommand):
    help = "Let runs count toward the statistics of methodologies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("runs", metavar="RUN", nargs="*", help="default: each trade's newest primary run")
        standing = parser.add_mutually_exclusive_group()
        standing.add_argument(
            "--always", action="store_true", help="promote each trade's first complete run, now and from now on"
        )
        standing.add_argument("--never", action="store_true", help="undo --always")
        parser.add_argument("--profile", metavar="NAME", help="for --always or --never; default: every primary profile")

    def run(self, runs: list[str], always: bool, never: bool, profile: str | None, **options: Any) -> None:
        account, actor = self.account, self.actor
        if not (always or never):
            if profile:
                raise Invalid("--profile goes with --always or --never.")
            promoted = len(promote(account=account, actor=actor, run_ids=runs))
            self.result({"promoted": promoted}, f"Promoted: {promoted:,}.")
            return
        if runs:
            raise Invalid("Name runs, or give --always or --never, but not both.")
        profiles = delegate(account=account, actor=actor, always=always, profile=profile and profile.lower())
        promoted = promote_delegated(account, actor)
        standing = f"The runner {'now promotes' if always else 'no longer promotes'} for {', '.join(profiles)}."
        self.result(
            {"promoted": promoted, "always": always, "profiles": profiles}, f"{standing} Promoted: {promoted:,}."
        )
