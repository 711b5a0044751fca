"""What an account's symbols stand for, the splits of its shares, and its options that have expired."""

from functools import cached_property
from typing import Any

from django import forms

from memory.admin.account_page import AccountPage
from memory.admin.base import checked, site
from memory.admin.numbers import NumberField
from memory.amounts import money
from memory.executions.requests import NewSplit
from memory.executions.splits import Split
from memory.instruments.instrument import Instrument
from memory.instruments.resolver import instrument_of
from memory.journal.contracts import as_the_account_has_it
from memory.models import Splits, TradedSymbol
from memory.recording.expiries import close_as_worthless, past_expiry
from memory.recording.splits import record_split
from memory.recording.voids import Void, void
from memory.words import Mode


@site.add_page
class InstrumentsPage(AccountPage):
    name = "instruments"
    title = "Instruments"

    def content(self) -> dict[str, Any]:
        used = TradedSymbol.objects.current().filter(account=self.account).exclude(symbol="")
        page = self.paged(used.filter(symbol__icontains=self.sent("q")).order_by("symbol", "key"))
        return {"page": page, "rows": [(traded, self._instrument(traded)) for traded in page]}

    def _instrument(self, traded: TradedSymbol) -> Instrument:
        if traded.instrument:
            instrument = Instrument.model_validate(traded.instrument)
        else:
            instrument = instrument_of(traded.symbol, traded.market)
        return as_the_account_has_it(traded.symbol, instrument, self.account.settings)


class SplitForm(forms.Form):
    symbol = forms.CharField()
    time = forms.DateTimeField(
        label="From",
        widget=forms.DateTimeInput({"type": "datetime-local"}),
        help_text="In the account's time zone. Fills from then on are in new shares.",
    )
    new = NumberField(label="New shares", help_text="4 for a split of 4 for 1, and 1 for a reverse split.")
    old = NumberField(label="For old shares", help_text="1 for a split of 4 for 1, and 10 for one of 1 for 10.")
    mode = forms.ChoiceField(choices=Mode.choices)

    def clean(self) -> None:
        given = dict(self.cleaned_data)
        if "time" in given:
            given["time"] = given["time"].isoformat()
        self.split = checked(self, NewSplit, given)


@site.add_page
class SplitsPage(AccountPage):
    name = "splits"
    title = "Splits"

    def content(self) -> dict[str, Any]:
        rows = Splits.objects.current().filter(account=self.account)
        splits = [(row, Split.model_validate(one)) for row in rows for one in row.splits]
        return {"form": self.form, "page": self.paged(sorted(splits, key=lambda one: one[1].at, reverse=True))}

    def act(self) -> str | None:
        if split_id := self.sent("void"):
            void(**self.by, request=Void.parse({"id": split_id, "reason": self.sent("reason"), "only": "split"}))
            return f"The split {split_id} is void."
        if not (self.form.is_valid() and self.form.split):
            return None
        entry, is_known = record_split(**self.by, request=self.form.split)
        return f"The split is {'already ' * is_known}recorded as {entry.body['split_id']}."

    @cached_property
    def form(self) -> SplitForm:
        is_sent = self.request.method == "POST" and "void" not in self.request.POST
        return SplitForm(self.request.POST if is_sent else None, initial=self.request.GET.dict())


@site.add_page
class ExpiredOptionsPage(AccountPage):
    name = "expired_options"
    title = "Options past expiry"

    def content(self) -> dict[str, Any]:
        options = past_expiry(self.account).prefetch_related("account")
        if trade_id := self.sent("trade"):
            options = options.filter(key=trade_id)
        return {"page": self.paged(options)}

    def act(self) -> str:
        trade = close_as_worthless(**self.by, trade_id=self.sent("trade_id"))
        net = "" if trade.net_pnl is None else f", for {money(trade.net_pnl, signed=True)} {trade.currency}"
        return f"{trade.symbol} is closed as worthless{net}."
