"""The index of Memory settings: its pages, grouped by what a person comes to do."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from memory.models import Account

# Each page is named by its URL, in the order shown. One that is not here brings its own group, title and line.
_TASKS = {
    "Journal": {
        "journal": ("Journal a trade", "Add reasoning, a lesson and pictures to the trades that have no note."),
        "day_note": ("Write about a day or a week", "Keep your own words beside its figures."),
        "record_trade": ("Record a trade", "Enter one by hand, when no file or connection brings it."),
        "record_plan": ("Record a plan", "Say what you will do if the market does something."),
        "end_plan": ("End a plan", "Mark one that no longer stands."),
        "memory_trade_changelist": ("Trades", "Give many trades a strategy, a stop or tags, or vouch for them."),
    },
    "Bring trades in": {
        "memory_import_add": ("Import files", "Upload a broker's statement or candles, and see a preview first."),
        "connections": ("Connections", "Let an exchange, a broker or a folder send trades by itself."),
        "memory_import_changelist": ("Imports", "See what each file brought, and void one that went wrong."),
        "candles": ("Candles", "See the prices that draw your charts and score your trades."),
    },
    "Limits and notes": {
        "memory_limitset_changelist": ("Limits", "Cap size, risk and losses for the account, an agent or a symbol."),
        "memory_adjustment_changelist": ("Limit adjustments", "Approve or reject changes that your results call for."),
        "memory_note_changelist": ("Notes", "Write down the rules and facts that your agents should know."),
        "halts": ("Halt or resume", "Stop new entries for the account or one agent, and allow them again."),
        "sign_off": ("Sign off breaches", "Record that you have reviewed a broken limit."),
        "memory_deskstate_changelist": ("Desks", "Put several accounts under one daily loss limit."),
    },
    "Agents and people": {
        "memory_token_changelist": ("Tokens", "Connect an assistant, a bot or TradingView, or revoke its access."),
        "memory_person_changelist": ("People", "Add a trader or a risk manager, and make their sign-in link."),
        "alerts": ("Alerts", "Choose who is told of a breach, a halt or a failed sync."),
    },
    "Scoring": {
        "memory_methodology_changelist": ("Methodologies", "Name the frameworks that you trade by."),
        "memory_profile_changelist": ("Evaluation profiles", "Set how a call is scored against what the market did."),
    },
    "Mend the record": {
        "links": ("Doubtful pairs and links", "Say whether a decision and a broker's trade are one trade."),
        "void": ("Void a record", "Withdraw a trade, a fill or a cash movement that is wrong."),
        "instruments": ("Instruments", "Check the multiplier and the currency of each symbol."),
        "splits": ("Splits", "Record a stock split, so that shares and prices add up."),
        "expired_options": ("Options past expiry", "Close the options that still show as open."),
        "old_trades": ("Old trades in doubt", "Correct a P&L that an earlier release may have got wrong."),
    },
    "Running it": {
        "memory_accountsettings_changelist": ("Accounts", "Set a currency, a balance and a time zone, or add one."),
        "check": ("Check the ledger", "Verify that nothing was changed after it was recorded."),
        "memory_jobstate_changelist": ("Scheduled jobs", "See when each background job last ran, and how it went."),
    },
}
OTHER = "More"


@dataclass(frozen=True)
class Link:
    name: str
    group: str
    title: str
    about: str
    path: str
    by_id: bool  # Django's lists take an account's id, and the other pages take its name

    @property
    def parameter(self) -> str:
        return "account__id__exact" if self.by_id else "account"

    def address(self, account: Account | None) -> str:
        if account is None:
            return self.path
        return f"{self.path}?{urlencode({self.parameter: account.pk if self.by_id else account.name})}"


def link(name: str, title: str, *, group: str = OTHER, about: str = "", by_id: bool = False) -> Link:
    for task, pages in _TASKS.items():
        if name in pages:
            group, (title, about) = task, pages[name]
    return Link(name, group, title, about, reverse(f"admin:{name}"), by_id)


def grouped(links: list[Link], account: Account | None) -> dict[str, list[dict[str, Any]]]:
    """A page that brings its own group comes after those that are named above."""
    known = [name for pages in _TASKS.values() for name in pages]
    groups: dict[str, list[dict[str, Any]]] = {task: [] for task in _TASKS}
    for one in sorted(links, key=lambda one: known.index(one.name) if one.name in known else len(known)):
        groups.setdefault(one.group, []).append({"link": one, "address": one.address(account)})
    return {task: shown for task, shown in groups.items() if shown}
