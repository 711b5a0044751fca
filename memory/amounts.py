"""Exact arithmetic on money and quantities, and how they are written."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext

MAX_DIGITS = 15
MAX_PLACES = 30

# The default 28 digits would round sums and products of the largest amounts that are accepted.
EXACT = Context(prec=160)
ZERO = Decimal(0)


def exactly() -> AbstractContextManager[Context]:
    return localcontext(EXACT)


def total(amounts: Iterable[Decimal | None]) -> Decimal:
    with exactly():
        return sum((amount for amount in amounts if amount is not None), ZERO)


def plain(amount: Decimal) -> str:
    """The one spelling of an amount: no exponent, no trailing zeros, no negative zero."""
    if not amount:
        return "0"
    text = str(amount)
    if "E" in text or len(text) > EXACT.prec:
        return format(amount.normalize(EXACT), "f")
    return text.rstrip("0").removesuffix(".") if "." in text else text


def rounded(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(Decimal(1).scaleb(-places), context=EXACT)


def money(amount: Decimal | float, *, signed: bool = False) -> str:
    """For people: two decimals, or as many as it takes to show a small amount of a coin."""
    size = abs(Decimal(str(amount)))
    is_small = 0 < size < Decimal("0.1") and rounded(size, 8) != rounded(size, 2)
    text = plain(rounded(size, 8)) if is_small else f"{size:,.2f}"
    if text == "0.00":
        return text
    return ("-" if amount < 0 else "+" if signed else "") + text


def by_currency(amounts: dict[str, Decimal], *, signed: bool = False) -> str:
    return ", ".join(f"{money(amount, signed=signed)} {currency}" for currency, amount in amounts.items()) or "0.00"


def counted(count: int, noun: str) -> str:
    """Such as "1 trade" or "1,200 trades"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
