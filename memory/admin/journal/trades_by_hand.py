"""Where a person records a trade by hand, and closes one."""

from datetime import datetime
from functools import cached_property
from typing import Any

from django import forms

from memory.admin.base import checked, site
from memory.admin.journal.parts import (
    JournalPage,
    MomentField,
    WordsField,
    filled,
    form_id_field,
    number_field,
    strategy_field,
    suggest_strategies,
)
from memory.errors import Conflict
from memory.facts.actor import Right
from memory.models import Trade
from memory.recording.agent_records import record
from memory.recording.by_hand import TypedEntry, TypedExit, can_be_closed_by_hand, record_by_hand
from memory.recording.hindsight import trade_named
from memory.words import Direction, Market, Mode


class _ExitFields(forms.Form):
    exit_price = number_field()
    exit_timestamp = MomentField(label="Exit time")
    pnl = number_field(help_text="After costs, as your broker shows it. A loss has a minus sign.")
    fees = number_field(help_text="What you paid. Net P&L has them taken off already.")
    lessons = WordsField(rows=2, label="Lesson")

    def __init__(self, data: Any, currency: str) -> None:
        super().__init__(data)
        self.fields["pnl"].label, self.fields["fees"].label = f"Net P&L in {currency}", f"Fees in {currency}"
        self.fields["pnl"].widget.attrs.pop("inputmode", None)  # a phone's number pad has no minus sign

    def demand(self, why: str, *names: str) -> None:
        for name in names:
            if self.cleaned_data.get(name) in (None, "") and name not in self.errors:
                self.add_error(name, why)

    def checked_exit(self, entered: datetime | None) -> TypedExit | None:
        closed = self.cleaned_data.get("exit_timestamp")
        if entered and closed and closed <= entered:
            entry = f"{entered.astimezone(closed.tzinfo):%Y-%m-%d %H:%M:%S}"
            self.add_error("exit_timestamp", f"The exit must be after the entry, which was at {entry}.")
        return checked(self, TypedExit, filled(self, TypedExit.model_fields))


class TradeForm(_ExitFields):
    form_id = form_id_field()
    symbol = forms.CharField(max_length=200, help_text="As your broker spells it.")
    direction = forms.ChoiceField(label="Side", choices=Direction.choices)
    lot_size = number_field(label="Size", required=True, help_text="In lots, contracts, shares or coins.")
    price = number_field(label="Entry price", required=True)
    timestamp = MomentField(label="Entry time", help_text="Leave it empty if you entered just now.")
    stop = number_field(label="Initial stop", help_text="A price. It gives the trade an R.")
    target = number_field()
    strategy = strategy_field()
    market = forms.ChoiceField(required=False, choices=[("", "Tell from the symbol"), *Market.choices])
    mode = forms.ChoiceField(choices=Mode.choices)
    reasoning = WordsField(
        help_text="Why did you take it? Within a minute of the entry it is sealed, and after that it is hindsight."
    )
    is_manual = forms.BooleanField(label="I placed this trade by hand", required=False, initial=True)

    def clean(self) -> None:
        self.closing = None
        if filled(self, TypedExit.model_fields):
            self.demand("A closed trade needs this.", "timestamp", "exit_price", "exit_timestamp", "pnl")
            self.closing = self.checked_exit(self.cleaned_data.get("timestamp"))
        else:
            # An empty reason would be sealed, and would earn a grade.
            self.demand("Say why you took it, while you do not know how it ends.", "reasoning")
        self.entry = checked(self, TypedEntry, filled(self, TypedEntry.model_fields))


class CloseForm(_ExitFields):
    def __init__(self, data: Any, trade: Trade) -> None:
        super().__init__(data, trade.currency)
        self.trade = trade
        self.fields["exit_price"].required = self.fields["pnl"].required = True
        self.fields["exit_timestamp"].help_text = "Leave it empty if you closed it just now."

    def clean(self) -> None:
        self.closing = self.checked_exit(self.trade.opened_at)


@site.add_page
class RecordTradePage(JournalPage[TradeForm]):
    name = "record_trade"
    title = "Record a trade"
    about = "Type in an open or a closed trade that no file or connection brings."
    right = Right.DECIDE

    def make_form(self, data: Any) -> TradeForm:
        return TradeForm(data, self.account.settings.currency)

    def content(self) -> dict[str, Any]:
        suggest_strategies(self.form, self.account)
        return {"form": self.form}

    def act(self) -> str | None:
        form = self.form
        if not (form.is_valid() and form.entry):
            return None
        typed = record_by_hand(**self.by, entry=form.entry, closing=form.closing, form_id=form.cleaned_data["form_id"])
        self.warn(typed.warnings)
        self.trade = typed.trade
        return f"Recorded {typed.trade.key}, a {typed.trade.direction} in {typed.trade.symbol}."

    def afterwards(self) -> str:
        return Trade.url_of("trades", self.account, self.trade.key)


@site.add_page
class CloseTradePage(JournalPage[CloseForm]):
    name = "close_trade"
    title = "Close a trade"
    is_listed = False
    right = Right.DECIDE

    def make_form(self, data: Any) -> CloseForm:
        return CloseForm(data, self.trade)

    def content(self) -> dict[str, Any]:
        return {"form": self.form, "trade": self.trade}

    def act(self) -> str | None:
        if not (self.form.is_valid() and self.form.closing):
            return None
        # The service tells a repeat of an outcome from a second one.
        if self.trade.outcome_index is None and not can_be_closed_by_hand(self.trade):
            raise Conflict(f"{self.trade.key} is not open, or only its broker's record can close it.")
        self.warn(record(**self.by, request=self.form.closing.outcome_of(self.trade.key)).fact.warnings)
        return f"Closed {self.trade.key}."

    def afterwards(self) -> str:
        return Trade.url_of("trades", self.account, self.trade.key)

    @cached_property
    def trade(self) -> Trade:
        return trade_named(self.account, self.sent("trade"))
