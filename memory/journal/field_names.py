"""What brokers' APIs and trading programs call the fields that limits depend on."""

from dataclasses import replace

from memory.inputs import fields
from memory.inputs.other_names import OtherNames


def _also_in_context(names: str) -> str:
    return " ".join(f"{name} context.{name}" for name in names.split())


STOP = OtherNames(
    "stop", fields.NotNegative, _also_in_context("stop stoploss sl stopprice stoplossprice slprice initialstop")
)
TARGET = OtherNames(
    "target",
    fields.NotNegative,
    _also_in_context("target takeprofit tp targetprice takeprofitprice tpprice profittarget"),
)
# Volume is left out: beside a price it is as often the market's.
SIZE = OtherNames("lot_size", fields.Positive, f"{_also_in_context('lotsize lots')} lot size", "quantity qty contracts")
# A price beside an entry price may be the market's at the time, which a limit order does not get.
PRICE = OtherNames("price", fields.Positive, "price entry entryprice", "context.entryprice context.entry context.price")
PRICE_IN_CONTEXT = replace(
    PRICE, name="market_context.price", names="entry entryprice", loose="context.entryprice context.entry price"
)
SESSION = OtherNames("session", fields.Label, "", "context.session")
