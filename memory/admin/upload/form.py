"""The options of an upload, which are those of the three commands."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from memory.admin.base import checked
from memory.admin.currencies import CurrencyField
from memory.admin.upload.columns import PREFIX
from memory.importers.given_files import MAX_FILE_BYTES
from memory.importers.importing import ImportOptions
from memory.importers.prices import PriceOptions
from memory.models import Account
from memory.words import Market, Mode

_AS_SHOWN = ("", "As the file shows")
_DATE_ORDERS = [_AS_SHOWN, ("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first")]
_DECIMAL_MARKS = [_AS_SHOWN, ("point", "Point, as in 1,234.50"), ("comma", "Comma, as in 1.234,50")]


class _Files(forms.FileField):
    widget = type("Several", (forms.FileInput,), {"allow_multiple_selected": True})

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile[Any]]:
        files = [file for one in data or () if (file := super(_Files, self).clean(one, initial))]
        if any((file.size or 0) > MAX_FILE_BYTES for file in files):
            raise forms.ValidationError(f"A file may be {MAX_FILE_BYTES // 2**20} MiB at most.")
        return files


class UploadForm(forms.Form):
    account = forms.ModelChoiceField(Account.objects.none(), empty_label=None)
    chosen = _Files(label="Files", required=False, help_text="As your platform saved them. The format is detected.")
    timezone = forms.CharField(
        label="Time zone",
        required=False,
        widget=forms.TextInput({"list": "zones"}),
        help_text="Of the file's times, if it names none: broker for MetaTrader, or Europe/London, or +02:00.",
    )
    source_account = forms.CharField(
        label="Broker account", required=False, help_text="For a file that has several. They are imported one by one."
    )
    origin = forms.BooleanField(
        label="I placed these trades by hand",
        required=False,
        help_text="Recorded in your name. Without it, perps wait in quarantine, also those already imported.",
    )
    date_order = forms.ChoiceField(label="Date order", required=False, choices=_DATE_ORDERS)
    decimal = forms.ChoiceField(label="Decimal mark", required=False, choices=_DECIMAL_MARKS)
    clock = forms.CharField(label="Time of day", required=False, help_text="Such as 16:00, for fills with only a date.")
    encoding = forms.CharField(required=False, help_text="Such as utf-8, cp1250 or gbk. Default: guessed.")
    symbol = forms.CharField(required=False, help_text="For a file that names none, such as TradingView's.")
    currency = CurrencyField(required=False, help_text="For a file that names none. Default: the account's.")
    market = forms.ChoiceField(required=False, choices=[_AS_SHOWN, *Market.choices])
    mode = forms.ChoiceField(required=False, choices=[_AS_SHOWN, *Mode.choices])
    interval = forms.CharField(required=False, help_text="Of candles, such as 1h. Default: worked out from the file.")
    map = forms.CharField(
        label="Columns as text", required=False, help_text="In place of the lists: time=When, price=Px, quantity=Shares"
    )
    upload = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.leading = ["account", "chosen", "timezone", "origin"]

    def clean(self) -> None:
        data = self.cleaned_data
        given = {name: value for name, value in data.items() if value}
        pairs = [data.get("map", ""), *(f"{name}={given[name]}" for name in ("decimal", "clock") if name in given)]
        of_trades = {name: given[name] for name in ImportOptions.model_fields.keys() & given.keys()}
        self.options = checked(
            self, ImportOptions, of_trades | {"map": pairs, "origin": "manual" if data.get("origin") else None}
        )
        of_prices = {name: given[name] for name in PriceOptions.model_fields.keys() & given.keys()}
        self.price_options = checked(self, PriceOptions, of_prices)

    def offer_accounts(self, names: list[str]) -> None:
        choices = [("", "Choose one"), *((name, name) for name in names)]
        self.fields["source_account"].widget = forms.Select(choices=choices)
        self.leading.insert(-1, "source_account")

    def leading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.leading]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in self.leading]

    def uses_other_fields(self) -> bool:
        return any(field.value() or field.errors for field in self.other_fields())

    def picked_columns(self) -> list[tuple[str, Any]]:
        """A page that cannot show the lists still carries what was picked in them."""
        return [(name, value) for name, value in self.data.items() if name.startswith(PREFIX)]

    def given_besides(self, used: set[str]) -> list[str]:
        """Return the labels of the options that were filled in, apart from these."""
        others = (field for field in self.visible_fields() if field.name not in {"account", "chosen", *used})
        return [str(field.label) for field in others if self.cleaned_data[field.name]]
