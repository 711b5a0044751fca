import os
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from memory.alerts import addresses
from memory.alerts.addresses import Listed
from memory.alerts.kinds import Kind
from memory.errors import Invalid
from memory.management import base


class Command(base.AccountCommand):
    help = "Add, list, test or remove the addresses that alerts go to. A running server delivers them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, test, remove, _ = self.actions(
            parser,
            add="Add an address. An http or https URL gets signed JSON, and any other is one of Apprise's.",
            test="Send a test message now.",
            remove="Forget an address, and whatever waits for it.",
            list="List the addresses, and how each last went.",
        )
        add.add_argument("name")
        remove.add_argument("name")
        test.add_argument("name", nargs="?", help="default: every address of the account")
        url = add.add_mutually_exclusive_group(required=True)
        url.add_argument("--url")
        url.add_argument("--url-env", metavar="VARIABLE", help="the environment variable that holds a secret URL")
        add.add_argument("--on", metavar="KIND,…", action="append", help=f"default: all of {', '.join(Kind.values)}")
        add.add_argument("--all-accounts", action="store_true", help="for every account, and those made later")

    def run(self, action: str, **options: Any) -> None:
        self.by: dict[str, Any] = {"account": self.account, "actor": self.actor}
        if action == "add":
            self._add(**options)
        elif action == "test":
            self._test(options["name"])
        elif action == "remove":
            address = addresses.remove_address(**self.by, name=options["name"])
            self.result({"name": address.name, "removed": True}, f"Removed {address}.")
        else:
            self._list()

    def _add(
        self, name: str, url: str | None, url_env: str | None, on: list[str] | None, all_accounts: bool, **options: Any
    ) -> None:
        if all_accounts and "account" in options:
            raise Invalid("Give --account or --all-accounts, and not both.")
        if url is None and not (url := os.environ.get(url_env or "", "").strip()):
            raise Invalid("The environment variable that --url-env names is not set, or is empty.")
        kinds = [kind for listed in on or [] for kind in listed.split(",")]
        address, secret = addresses.add_address(**self.by, name=name, url=url, kinds=kinds, all_accounts=all_accounts)
        lines = [f"Added {address}. A running server sends it what happens from now on."]
        if secret:
            lines += ["Its signing secret is shown only this once:", secret]
        self.result(_described(Listed(address, 0, 0)) | {"secret": secret}, *lines)

    def _test(self, name: str | None) -> None:
        names = [name] if name else [one.address.name for one in addresses.list_addresses(**self.by)]
        if not names:
            raise Invalid(f"The account {self.account} has no alert address to test.")
        errors = {one: addresses.try_address(**self.by, name=one) for one in names}
        tests = [{"name": one, "delivered": not error, "error": error or None} for one, error in errors.items()]
        self.result({"tests": tests}, *(f"{one}: {error or 'Delivered.'}" for one, error in errors.items()))
        if failed := [f"The test of {one} was not delivered. {error}" for one, error in errors.items() if error]:
            raise CommandError(failed[0])

    def _list(self) -> None:
        listed = addresses.list_addresses(**self.by)
        headings = ["Name", "Account", "Scheme", "Kinds", "Waiting", "Last delivery"]
        lines = base.table(headings, [_row(one) for one in listed]) if listed else ["There are no alert addresses."]
        if unread := max((one.unread for one in listed), default=0):
            lines.append(f"Ledger entries that no server has looked at yet: {unread:,}.")
        self.result({"alerts": [_described(one) for one in listed]}, *lines)


def _row(listed: Listed) -> list[str]:
    address = listed.address
    last = f"{address.delivered_at:%Y-%m-%d %H:%M} UTC." if address.delivered_at else "None yet."
    if address.error:
        last += f" Failed {address.failed_at:%Y-%m-%d %H:%M} UTC: {address.error}"
    kinds = ",".join(address.kinds) or "all"
    return [address.name, address.account_name or "(all)", address.scheme, kinds, f"{listed.waiting:,}", last]


def _described(listed: Listed) -> dict[str, Any]:
    address = listed.address
    return {
        "name": address.name,
        "account": address.account_name or None,
        "scheme": address.scheme,
        "kinds": listed.kinds,
        "last_delivery": address.delivered_at,
        "error": address.error or None,
        "waiting": listed.waiting,
        "unread_entries": listed.unread,
    }
