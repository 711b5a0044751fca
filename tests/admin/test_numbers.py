from decimal import Decimal

import pytest
from django import forms

from memory.admin.currencies import currency_code
from memory.admin.numbers import NumberField, Unit, adopt_numbers


@pytest.mark.parametrize(
    ("unit", "typed", "meant"),
    [
        *((Unit.MONEY, typed, "10000") for typed in ("10,000", "10 000", "10\u202f000", "$10,000", "10'000 $")),
        (Unit.MONEY, "1,500", "1500"),
        (Unit.MONEY, "-$1,234,567.50", "-1234567.5"),
        (Unit.MONEY, "$−50", "-50"),
        (Unit.MONEY, "1.125", "1.125"),
        (Unit.PRICE, "150.250", "150.25"),
        (Unit.PRICE, "2,350.5", "2350.5"),
        (Unit.PRICE, "$2,350", "2350"),
        (Unit.PLAIN, "100,000", "100000"),
        (Unit.PLAIN, "0", "0"),
        (Unit.PERCENT, "1%", "1"),
        (Unit.PERCENT, "0.5 %", "0.5"),
        (Unit.FRACTION, "70%", "0.7"),
        (Unit.FRACTION, ".7", "0.7"),
    ],
)
def test_a_number_is_read_as_a_trader_means_it(unit, typed, meant):
    assert NumberField(unit).clean(typed) == Decimal(meant)


@pytest.mark.parametrize("unit", Unit)
@pytest.mark.parametrize(
    "typed",
    ["1,5", "1.000,50", "0,500", "10 000,5", "1,00,0", "1 5", "1,000 000", "1.000.000", "NaN", "$", "$1%", "1k"],
)
def test_no_field_guesses(unit, typed):
    with pytest.raises(forms.ValidationError):
        NumberField(unit).clean(typed)


@pytest.mark.parametrize(
    ("unit", "typed", "why"),
    [
        (Unit.PRICE, "1,085", "Write 1085 or 1.085"),
        (Unit.MONEY, "10.000", "Write 10000 or 10"),
        (Unit.PRICE, "1%", "cannot be a percentage"),
        (Unit.MONEY, "2%", "cannot be a percentage"),
        (Unit.PLAIN, "$500", "not an amount of money"),
        (Unit.PLAIN, "1e400", "digits before the point"),
    ],
)
def test_a_refusal_says_why(unit, typed, why):
    with pytest.raises(forms.ValidationError, match=why):
        NumberField(unit).clean(typed)


def test_a_form_with_djangos_decimal_fields_reads_numbers_in_the_same_way():
    class Form(forms.Form):
        exit_price = forms.DecimalField()
        pnl = forms.DecimalField(label="Net P&L in USD")
        fees = forms.DecimalField()
        lot_size = forms.DecimalField(max_value=5)

    form = Form({"exit_price": "65,000", "pnl": "-$1,200", "fees": "$3", "lot_size": "1,000"})
    adopt_numbers(form, "EUR")
    assert "is in EUR" in form.errors["fees"][0]
    assert "less than or equal to 5" in form.errors["lot_size"][0]
    assert form.cleaned_data == {"exit_price": 65000, "pnl": -1200}


@pytest.mark.parametrize(("typed", "meant"), [("dollars", "USD"), ("UDS", "USD"), ("$", "USD"), ("EURO", "EUR")])
def test_what_is_no_currency_gets_a_suggestion(typed, meant):
    with pytest.raises(forms.ValidationError, match=f"Did you mean {meant}"):
        currency_code(typed)


def test_currencies_and_coins_pass():
    assert [currency_code(typed) for typed in ("kes", "USDT", "GBp", "WIF coin")] == ["kes", "USDT", "GBp", "WIF"]
