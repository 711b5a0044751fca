"""The field for a currency. Only forms are this strict, since files and venues bring coins that no list has."""

import re
from collections.abc import Collection
from typing import Any

from django import forms

from memory.errors import quoted
from memory.words import DOLLAR_COINS, MINOR_UNITS

# ISO 4217, and the offshore yuan.
_NATIONAL = (
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF "
    "CHF CLF CLP CNH CNY COP CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF "
    "GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP "
    "LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN "
    "PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC SYP SZL THB "
    "TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VED VES VND VUV WST XAF XAG XAU XCD XCG XDR XOF XPD XPF "
    "XPT YER ZAR ZMW ZWG ZWL "
)
_COINS = (
    "ADA APT ARB ATOM AVAX BCH BNB BRZ BTC DOGE DOT EOS ETC ETH EURC FIL HYPE LINK LTC MNT NEAR OKB OP POL RLUSD SOL "
    "SUI TON TRX UNI USDD USDG USDS XBT XLM XMR XRP ZEC"
)
_KNOWN = {*_NATIONAL.split(), *_COINS.split(), *DOLLAR_COINS, *MINOR_UNITS}
_MEANT = {
    "EUR": "euro|€",
    "GBP": "pound|sterling|£",
    "GBX": "pence",
    "JPY": "yen|¥",
    "CHF": "franc",
    "CNY": "yuan|rmb",
    "INR": "rupee|₹",
    "CAD": "canad",
    "AUD": "austral",
    "BTC": "bitcoin",
    "ETH": "^ether",
    "USDT": "tether",
}


def currency_code(typed: str, stored: Collection[str] = ()) -> str:
    """What is stored already passes, so that the rest of its form can still be saved."""
    if typed.upper() in _KNOWN or typed.upper() in stored:
        return typed
    if coin := re.fullmatch(r"(\w+) coin", typed, re.IGNORECASE):
        return coin[1]
    meant = next((code for code, words in _MEANT.items() if re.search(words, typed, re.IGNORECASE)), "USD")
    raise forms.ValidationError(
        f"{quoted(typed)} is not a currency code. Did you mean {meant}? "
        "For a coin that is not known here, add the word coin, as in “PEPE coin”."
    )


class CurrencyField(forms.CharField):
    stored: Collection[str] = ()

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        self.stored = [str(form.get_initial_for_field(self, field_name) or "").upper()]
        return super().get_bound_field(form, field_name)

    def clean(self, value: Any) -> str:
        typed = super().clean(value)
        return currency_code(typed, self.stored) if typed else ""
