from argparse import ArgumentParser
from typing import Any

from memory.accounts import accounts, people
from memory.accounts.names import account_named
from memory.amounts import money
from memory.errors import Invalid
from memory.management import base
from memory.models import Account, AccountSettings


class Command(base.Command):
    help = "Create, list, change or archive accounts, and choose their members."

    def add_arguments(self, parser: ArgumentParser) -> None:
        create, change, archive, unarchive, add, remove, _ = self.actions(
            parser,
            create="Create an account.",
            set="Change an account's settings.",
            archive="Hide an account and refuse its tokens. Its ledger stays.",
            unarchive="Bring an archived account back.",
            add_member="Let a trader see an account.",
            remove_member="Take a trader off an account.",
            list="List the accounts.",
        )
        for one in (create, change, archive, unarchive, add, remove):
            one.add_argument("name")
        for one in (add, remove):
            one.add_argument("user")
        for one in (create, change):
            one.add_argument("--currency", help="USD for a new account")
            one.add_argument("--starting-balance", metavar="N", help="equity before the first trade or deposit")
            one.add_argument("--timezone", help="where its days begin and end; UTC for a new account")
            one.add_argument("--default-market", metavar="MARKET", help="for decisions that name none")
            for option, pair, about in [
                (
                    "--multiplier",
                    "SYMBOL=N",
                    "units in one lot, or a contract's point value; a root covers every month",
                ),
                ("--settles", "SYMBOL=CURRENCY", "the currency of a contract's P&L"),
                ("--alias", "SYMBOL=OTHER", "use OTHER's candles"),
            ]:
                one.add_argument(option, metavar=pair, action="append", default=[], help=about)
            one.add_argument(
                "--stablecoins", choices=["dollars", "apart"], help="whether USDT, USDC and the like count as dollars"
            )

    def run(self, action: str, name: str = "", **options: Any) -> None:
        if action == "create":
            new = accounts.NewAccount.parse({"name": name} | _changes(options, None))
            name = accounts.create_account(actor=self.actor, new=new).name
        elif action != "list":
            account = account_named(name)
            if action.endswith("member"):
                person = people.person_named(options["user"])
                accounts.set_membership(account=account, actor=self.actor, person=person, active=action == "add_member")
            else:
                archiving = {"archived": action == "archive"}
                changes = _changes(options, account.settings) if action == "set" else archiving
                accounts.configure_account(account=account, actor=self.actor, changes=changes)
        listed = [_described(one) for one in ([account_named(name)] if name else Account.objects.all())]
        headings = ["Account", "Currency", "Starting balance", "Time zone", "Members", ""]
        self.result(listed[0] if name else {"accounts": listed}, *base.table(headings, list(map(_row, listed))))


def _changes(options: dict[str, Any], stored: AccountSettings | None) -> dict[str, Any]:
    """An empty value clears a setting."""
    names = ("currency", "starting_balance", "timezone", "default_market")
    changes = {name: options[name] or None for name in names if options[name] is not None}
    if options["stablecoins"]:
        changes["dollar_coins_apart"] = options["stablecoins"] == "apart"
    for name, option, example in [
        ("multipliers", "multiplier", "XAUUSD=100"),
        ("settlements", "settles", "FDAX=EUR"),
        ("aliases", "alias", "BTC=BTCUSDT"),
    ]:
        values = dict(getattr(stored, name, {}))
        for given in options[option]:
            symbol, equals, value = given.rpartition("=")
            if not equals:
                raise Invalid(f"--{option} takes a pair such as {example}.")
            values[symbol.strip().upper()] = value
        changes[name] = {symbol: value for symbol, value in values.items() if value}
    return changes


def _described(account: Account) -> dict[str, Any]:
    settings = {name: getattr(account.settings, name) for name in (*accounts.Settings.model_fields, "sample")}
    return {"name": account.name, **settings, "members": [person.username for person in accounts.members(account)]}


def _row(account: dict[str, Any]) -> list[str]:
    balance = "-" if account["starting_balance"] is None else money(account["starting_balance"])
    marks = ", ".join(mark for mark in ("sample", "archived") if account[mark])
    members = ", ".join(account["members"]) or "-"
    return [account["name"], account["currency"], balance, account["timezone"], members, marks]
