"""What the journal's forms share."""

import secrets
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.urls import reverse

from audit import clock
from memory.admin.account_page import AccountPage
from memory.admin.fields import SuggestingInput
from memory.inputs.fields import CLOCK_SKEW
from memory.inputs.strict_json import MAX_TEXT
from memory.models import Account
from memory.performance.trade_table import table_of

MOST_SUGGESTED = 200

F = TypeVar("F", bound=forms.Form)


class WordsField(forms.CharField):
    """Free text. A browser sends each line break as two characters, and one is kept."""

    def __init__(self, rows: int = 4, required: bool = False, **kwargs: Any) -> None:
        super().__init__(max_length=MAX_TEXT, widget=forms.Textarea({"rows": rows}), required=required, **kwargs)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class MomentField(forms.DateTimeField):
    """A past time on the account's clock."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, widget=forms.TextInput({"type": "datetime-local", "step": "1"}), **kwargs)

    def validate(self, value: Any) -> None:
        if value and value > clock.now() + CLOCK_SKEW:
            now = clock.now().astimezone(value.tzinfo)
            raise forms.ValidationError(f"That is in the future. On the account's clock it is {now:%Y-%m-%d %H:%M}.")


def number_field(required: bool = False, **kwargs: Any) -> forms.DecimalField:
    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})
    return forms.DecimalField(required=required, max_digits=40, widget=widget, **kwargs)


def strategy_field(**kwargs: Any) -> forms.CharField:
    return forms.CharField(required=False, max_length=200, widget=SuggestingInput, **kwargs)


def form_id_field() -> forms.CharField:
    """Tells a form that is sent twice from two forms that say the same."""
    return forms.CharField(required=False, max_length=64, widget=forms.HiddenInput, initial=secrets.token_hex)


def suggest_strategies(form: forms.Form, account: Account) -> None:
    names = [name for name in table_of(account).labels["strategy"] if name]
    form.fields["strategy"].widget.suggestions = sorted(names[-MOST_SUGGESTED:], key=str.casefold)


def filled(form: forms.Form, names: Any) -> dict[str, Any]:
    """Return those of the named fields that were filled in. Zero is a value."""
    return {name: value for name, value in form.cleaned_data.items() if name in names and value not in (None, "")}


class JournalPage(AccountPage, Generic[F]):
    """A page with one form, which comes back with what was typed if it is refused."""

    group: ClassVar[str] = "Journal"

    def make_form(self, data: Any) -> F:
        raise NotImplementedError

    @cached_property
    def form(self) -> F:
        form = self.make_form(self.request.POST if self.request.method == "POST" else None)
        form.label_suffix = ""
        return form

    def address(self, page: str, **query: str) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"{reverse(page)}?{urlencode({'account': self.account.name} | given)}"

    def warn(self, warnings: list[str]) -> None:
        for warning in dict.fromkeys(warnings):
            messages.warning(self.request, warning)
