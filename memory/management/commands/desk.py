from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from memory.amounts import money
from memory.desks import halting, setup
from memory.desks.desk import Desk, all_desks, desk_named
from memory.desks.exposure import Holding
from memory.desks.standing import Part, Standing
from memory.management import base
from memory.operations.desk_lapses import lapses_of
from memory.words import Mode


class Command(base.Command):
    help = "Add, change, list, show, remove, halt or resume desks: groups of accounts with one total and one limit."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, change, show, remove, halt, resume, _ = self.actions(
            parser,
            add="Add a desk.",
            set="Change a desk. What is left out stays as it is.",
            show="Show its total, each account's part and its exposure.",
            remove="Remove a desk, and lift its halt. Its accounts stay.",
            halt="Refuse entries in all of its accounts. It cancels no order.",
            resume="Lift the desk's halt.",
            list="List the desks.",
        )
        for one in (add, change, show, remove, halt, resume):
            one.add_argument("name")
        for one in (add, change):
            one.add_argument(
                "--accounts", metavar="A,B", type=_names, default=SUPPRESS, required=one is add, help="all of them"
            )
            one.add_argument("--currency", default=SUPPRESS, help="USD for a new desk")
            one.add_argument("--max-daily-loss", metavar="N", default=SUPPRESS, help="in that currency, or none")
            one.add_argument("--day-starts", metavar="TIME", default=SUPPRESS, help="such as '17:00 America/Chicago'")
        for one in (add, change, remove, halt, resume):
            one.add_argument("--reason", metavar="TEXT", default="", required=one in (halt, resume))
        show.add_argument("--mode", type=str.lower, choices=Mode.values, default=Mode.LIVE)

    def run(self, action: str, **options: Any) -> None:
        if action == "list":
            self._list()
        elif action == "show":
            self._show(Standing(desk_named(options["name"]), options["mode"]))
        elif action == "remove":
            desk = setup.remove_desk(name=options["name"], actor=self.actor, reason=options["reason"])
            self.result({"name": desk.name, "removed": True}, f"Removed the desk {desk.name}, with any halt of it.")
        elif action in ("halt", "resume"):
            self._order(action, options["name"], options["reason"])
        else:
            self._save(action, {name: options[name] for name in setup.Terms.model_fields if name in options})

    def _save(self, action: str, given: dict[str, Any]) -> None:
        if given.get("max_daily_loss", "").strip().lower() == "none":
            given["max_daily_loss"] = None
        if action == "add":
            desk = setup.add_desk(actor=self.actor, given=given)
        else:
            desk = setup.change_desk(name=given["name"], actor=self.actor, changes=given)
        lines = [f"Saved the desk {desk.name}: {', '.join(desk.account_names)}. Daily loss limit: {_limit(desk)}."]
        if desk.max_daily_loss:
            lines.append("A running server halts its accounts within seconds of that loss.")
        self.result(_described(desk), *lines)

    def _order(self, action: str, name: str, reason: str) -> None:
        service = halting.halt_desk if action == "halt" else halting.resume_desk
        outcome = service(name=name, actor=self.actor, reason=reason)
        changes = {"changed": outcome.accounts, "failures": outcome.failures}
        self.result(_described(desk_named(name)) | changes, outcome.said)
        if outcome.failures:
            raise CommandError(" ".join(outcome.failures))

    def _list(self) -> None:
        desks = all_desks()
        rows = [[one.name, ", ".join(one.account_names), _limit(one), one.day_starts, _state(one)] for one in desks]
        headings = ["Name", "Accounts", "Daily loss limit", "Day starts", "State"]
        lines = base.table(headings, rows) if rows else ["There are no desks."]
        self.result({"desks": [_described(desk) for desk in desks]}, *lines)

    def _show(self, standing: Standing) -> None:
        desk, holdings, warnings = standing.desk, standing.book.holdings, standing.warnings()
        warnings += lapses_of(desk)
        whole = {
            "net": standing.net.net,
            "today": standing.day.net.net,
            "open_pnl": standing.open_pnl.net if standing.has_open_pnl else None,
        }
        parts, exposure = [_part(part) for part in standing.parts], [_holding(one) for one in holdings]
        warnings += [f"{one.instrument}: {doubt}" for one in holdings for doubt in one.doubts]
        lines = [f"{desk.name}: {standing.mode} trades, in {desk.currency}. Daily loss limit: {_limit(desk)}."]
        if desk.is_halted:
            lines.append(f"Halted by {desk.state.halted_by}: {desk.state.reason}")
        rows = [
            [one["account"], *(_amount(one[name]) for name in whole)] for one in [*parts, whole | {"account": "All"}]
        ]
        lines += ["", *base.table(["Account", "Net", "Today", "Open P&L"], rows)]
        if exposure:
            rows = [[one["instrument"], *(_amount(one[name]) for name in _SIDES), _basis(one)] for one in exposure]
            lines += ["", *base.table(["Instrument", "Long", "Short", "Net", "Trades"], rows)]
        room = standing.day.left if standing.mode == Mode.LIVE else None
        rest = {"mode": standing.mode, "room": room, "parts": parts, "exposure": exposure, "warnings": warnings}
        self.result(_described(desk) | whole | rest, *lines, *warnings)


_SIDES = ("long", "short", "net")
_BASES = ("at_mark", "at_cost", "at_face")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _limit(desk: Desk) -> str:
    return f"{money(desk.max_daily_loss)} {desk.currency}" if desk.max_daily_loss else "none"


def _state(desk: Desk) -> str:
    if desk.is_halted:
        return "halted"
    return "partly halted" if desk.halted_accounts() else "trading"


def _amount(amount: Any) -> str:
    return "-" if amount is None else money(amount)


def _basis(holding: dict[str, Any]) -> str:
    return ", ".join(f"{holding[name]:,} {name.replace('_', ' ')}" for name in _BASES if holding[name]) or "-"


def _described(desk: Desk) -> dict[str, Any]:
    state = desk.state
    halt = {"at": state.halted_at, "by": state.halted_by, "reason": state.reason} if desk.is_halted else None
    return setup.terms_of(desk) | {"halted": desk.is_halted, "halt": halt}


def _part(part: Part) -> dict[str, Any]:
    return {
        "account": part.account.name,
        "net": part.net.net,
        "today": part.today.net.net if part.today else None,
        "open_pnl": part.open.pnl.net if part.open.marked.by_currency else None,
    }


def _holding(one: Holding) -> dict[str, Any]:
    sides = zip(_SIDES, (one.long.net, one.short.net, one.net), strict=True)
    amounts = {name: amount if one.is_valued else None for name, amount in sides}
    return {"instrument": one.instrument} | amounts | {name: getattr(one, name) for name in _BASES}
