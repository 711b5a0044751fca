"""Where a person corrects old trades, after seeing what they would become."""

from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.urls import reverse

from memory.admin.account_page import AccountPage
from memory.admin.base import checked, site
from memory.admin.currencies import CurrencyField
from memory.admin.numbers import NumberField, Unit
from memory.admin.wording import show
from memory.amounts import plain
from memory.errors import Problem
from memory.performance.correction_preview import preview
from memory.performance.doubts import old_doubts
from memory.recording.corrections import Correction, correct, doubt_about, suggestion
from memory.recording.old_doubts import OldDoubt, Spelling

MOST_SHOWN = 10


class CorrectionForm(forms.Form):
    multiplier = NumberField(
        Unit.PRICE,
        help_text="What one point is worth for a size of 1. For an inverse contract, its face value. For a bond "
        "priced in percent, 0.01 if its size is its face value.",
    )
    currency = CurrencyField(help_text="That it settles in. GBX for prices in pence, which are counted in pounds.")
    amounts_too = forms.BooleanField(
        required=False,
        label="Its stated costs and results are in this currency too",
        help_text="It matters only if the currency changes.",
    )

    def clean(self) -> None:
        self.correction = checked(self, Correction, self.cleaned_data)


@site.add_page
class OldTradesPage(AccountPage):
    name = "old_trades"
    title = "Old trades in doubt"

    def content(self) -> dict[str, Any]:
        return {"page": self.paged(old_doubts(self.account))}


@site.add_page
class CorrectionPage(AccountPage):
    name = "correction"
    title = "Correct old trades"
    is_listed = False

    def content(self) -> dict[str, Any]:
        form, doubt = self.form, self.doubt
        context = {"form": form, "doubt": doubt, "trades": list(doubt.trades.values())[:MOST_SHOWN]}
        if form.is_valid() and form.correction:
            try:
                context |= {"preview": preview(self.account, doubt, form.correction), "seen": _seen(form.correction)}
            except Problem as problem:
                show(problem, form)
        return context

    def act(self) -> str | None:
        correction = self.form.correction if self.form.is_valid() else None
        # What is recorded must be what was previewed.
        if correction is None or "confirm" not in self.request.POST or self.sent("seen") != _seen(correction):
            return None
        spelling = self.doubt.named
        count = correct(**self.by, spelling=spelling, correction=correction)
        return f"Corrected {count:,} trade{'' if count == 1 else 's'} in {spelling.symbol}."

    def afterwards(self) -> str:
        return f"{reverse('admin:old_trades')}?{urlencode({'account': self.account.name})}"

    @cached_property
    def doubt(self) -> OldDoubt:
        named = (self.request.GET.get(name, "") for name in Spelling._fields)
        return doubt_about(old_doubts(self.account), Spelling(*named))

    @cached_property
    def form(self) -> CorrectionForm:
        multiplier, currency = suggestion(self.doubt, self.account.settings)
        initial = {"currency": currency}
        if self.request.method == "POST":
            return CorrectionForm(self.request.POST, initial=initial)
        return CorrectionForm(
            None if multiplier is None else initial | {"multiplier": plain(multiplier)}, initial=initial
        )


def _seen(correction: Correction) -> str:
    return f"{plain(correction.multiplier)} {correction.currency} {correction.amounts_too}"
