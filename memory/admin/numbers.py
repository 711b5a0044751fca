"""The one field for a number. It takes what traders type, and refuses what can be read in two ways."""

import re
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from django import forms

from memory.amounts import plain
from memory.errors import quoted
from memory.inputs.fields import number
from memory.words import DOLLAR_COINS

_SIGNS = {
    "$": {"USD", "AUD", "CAD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", *DOLLAR_COINS},
    "€": {"EUR", "EURC"},
    "£": {"GBP"},
    "¥": {"JPY", "CNY", "CNH"},
    "₹": {"INR"},
    "₩": {"KRW"},
}
_SIGN = f"[{''.join(_SIGNS)}]"
_TYPED = re.compile(rf"(?P<minus>[+-]?)(?P<before>{_SIGN}?) ?(?P<digits>.*?) ?(?P<after>{_SIGN}|%|)")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[, '’])\d{3}((?P=mark)\d{3})*(\.\d*)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[+-]?[\d. ]*,[\d,.]*", re.ASCII)
# 1,085 is a price of the euro to some people, and of gold to others.
_DOUBTFUL_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},(?!000)\d{3}", re.ASCII)
# 10.000 is ten thousand in much of Europe. A stored amount is shown without such zeros.
_DOUBTFUL_POINT = re.compile(r"[+-]?[1-9]\d{0,2}\.\d\d0", re.ASCII)


class Unit(Enum):
    PLAIN = auto()  # a size, a count or a multiple
    PRICE = auto()
    MONEY = auto()
    PERCENT = auto()  # 1% is 1
    FRACTION = auto()  # 70% is 0.7


class NumberField(forms.DecimalField):
    """Where its form sets `currency`, the sign of another currency is refused."""

    currency = ""

    def __init__(self, unit: Unit = Unit.PLAIN, **kwargs: Any) -> None:
        # A browser's own number input would refuse the separators, or read them by its language.
        kwargs.setdefault("widget", forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}))
        super().__init__(**kwargs)
        self.unit = unit

    def to_python(self, value: Any) -> Decimal | None:  # type: ignore[override]
        if value is None or isinstance(value, Decimal):
            return value
        typed = " ".join(str(value).replace("−", "-").split())
        return self._read(typed) if typed else None

    def prepare_value(self, value: Any) -> Any:
        return plain(value) if isinstance(value, Decimal) else value

    def _read(self, typed: str) -> Decimal:
        parts = _TYPED.fullmatch(typed[:250])
        if parts is None or (parts["before"] and parts["after"]):
            raise _no_number(typed)
        sign, digits = parts["before"] or parts["after"], parts["minus"] + parts["digits"]
        self._check_sign(sign)
        try:
            amount = number(self._without_separators(digits, has_sign=sign == "$"))
        except ValueError as fault:
            if "digits before" in str(fault):
                raise forms.ValidationError(f"It {fault}.") from None
            raise _no_number(typed) from None
        return amount / 100 if sign == "%" and self.unit is Unit.FRACTION else amount

    def _check_sign(self, sign: str) -> None:
        if sign == "%" and self.unit not in (Unit.PERCENT, Unit.FRACTION):
            wanted = {Unit.PRICE: "in price", Unit.MONEY: "an amount of money"}.get(self.unit, "a plain number")
            raise forms.ValidationError(f"This is {wanted}, and cannot be a percentage.")
        if sign in _SIGNS and self.unit not in (Unit.PRICE, Unit.MONEY):
            raise forms.ValidationError(f"This is not an amount of money, so it cannot be in {sign}.")
        if sign in _SIGNS and self.currency and self.currency not in _SIGNS[sign]:
            raise forms.ValidationError(f"This amount is in {self.currency}, and {sign} is not converted.")

    def _without_separators(self, digits: str, *, has_sign: bool) -> str:
        if self.unit is Unit.MONEY:
            is_doubtful = _DOUBTFUL_POINT.fullmatch(digits)
        else:
            is_doubtful = None if has_sign else _DOUBTFUL_COMMA.fullmatch(digits)
        if is_doubtful:
            large, small = re.sub("[.,]", "", digits), plain(Decimal(digits.replace(",", ".")))
            raise forms.ValidationError(f"{digits} can be read in two ways. Write {large} or {small}.")
        if grouped := _GROUPED.fullmatch(digits):
            return digits.replace(grouped["mark"], "")
        if _DECIMAL_COMMA.fullmatch(digits):
            raise forms.ValidationError(
                f"The comma in {quoted(digits)} is unclear. Write decimals with a point, as in 1.5 or 1,000.50."
            )
        return digits


def _no_number(typed: str) -> forms.ValidationError:
    return forms.ValidationError(f"Enter a number, such as 0.5 or 10,000. {quoted(typed)} is not one.")


def set_currency(form: forms.BaseForm, currency: str) -> None:
    """Say what a form's amounts of money are in."""
    for field in form.fields.values():
        if isinstance(field, NumberField) and field.unit is Unit.MONEY:
            field.currency = currency.strip().upper()


def unit_of(name: str) -> Unit:
    """Return the unit that a field's name shows."""
    last = name.rpartition("_")[2]
    if last in ("pnl", "fees", "balance", "loss", "drawdown", "notional") or name == "drawdown_stops_at":
        return Unit.MONEY
    if last in ("price", "stop", "target", "distance"):
        return Unit.PRICE
    return {"percent": Unit.PERCENT, "confidence": Unit.FRACTION}.get(last, Unit.PLAIN)


def adopt_numbers(form: forms.BaseForm, currency: str) -> None:
    """Put a NumberField in the place of each of Django's decimal fields, before the form is checked."""
    for name, field in form.fields.items():
        if type(field) is not forms.DecimalField:
            continue
        kept = ("required", "label", "initial", "help_text", "show_hidden_initial", "disabled", "error_messages")
        options = {option: getattr(field, option) for option in kept}
        if not isinstance(field.widget, forms.NumberInput):
            options["widget"] = field.widget
        form.fields[name] = adopted = NumberField(unit_of(name), **options)
        adopted.validators = field.validators
        if adopted.unit is Unit.MONEY:
            stated = re.search(r" in ([A-Z0-9]{2,12})$", str(field.label))  # such as Fees in EUR
            adopted.currency = stated[1] if stated else currency
