"""Candles that a feed sends."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from memory.errors import Conflict, Invalid
from memory.evaluation.prices.intervals import seconds_in
from memory.evaluation.prices.store import Bar, Stored, moment, store
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Request
from memory.models import Account, Candle, PriceBatch

MAX_CANDLES = 100_000


def open_time(value: Any) -> int:
    """In seconds, from ISO 8601 or from a count of seconds, milliseconds or microseconds, told by its size."""
    text = str(value).strip().removesuffix(".0")
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        return int(fields.past_moment(value).timestamp())
    if len(text) not in (9, 10, 12, 13, 15, 16) or (len(text) == 12 and text.startswith(("19", "20"))):
        raise ValueError("must be a time in ISO 8601, or in seconds, milliseconds or microseconds since 1970")
    return int(fields.past_moment(moment(int(text) // 1000 ** ((len(text) - 9) // 3))).timestamp())


def _candle(row: Any) -> tuple[float, ...]:
    if not isinstance(row, list) or len(row) < 5:
        raise ValueError("must be a list of open time, open, high, low and close")
    return open_time(row[0]), *(float(fields.number(price)) for price in row[1:5])


def _interval(name: str) -> str:
    seconds_in(name)
    return name


_ROW = {"type": "array", "minItems": 5, "items": {"type": ["number", "string"]}}


class NewPrices(Request):
    batches = {"candles": MAX_CANDLES}

    symbol: fields.Symbol
    interval: Annotated[fields.Label, AfterValidator(_interval), Field(description="Such as 1m, 1h or 1d.")]
    candles: Annotated[
        list[Annotated[tuple[float, ...], BeforeValidator(_candle), WithJsonSchema(_ROW)]],
        Field(min_length=1, max_length=MAX_CANDLES, description="Each is [open time, open, high, low, close]."),
    ]


def record_prices(*, account: Account, actor: Actor, request: NewPrices) -> Stored:
    """All or none, but for a candle that is still forming. A repeat is answered by the batch that holds it."""
    length = seconds_in(request.interval)
    numbered = [
        (row, Bar(length, int(start) + length, *prices)) for row, (start, *prices) in enumerate(request.candles)
    ]
    with writing(account, actor, Right.PRICE) as writer:
        result = store(writer, request.symbol, actor.name, numbered)
        for problem, rows in ((Invalid, sorted(result.bad)), (Conflict, result.conflicts)):
            if rows:
                sentences = " ".join(f"candles[{row}]: {fault}." for row, fault in rows[:5])
                raise problem(sentences, field=f"candles[{rows[0][0]}]")
        if result.entry is None:
            ended = [bar for row, bar in numbered if row not in result.forming]
            if not ended:
                raise Invalid("No candle has ended yet. Send each once it is complete.", field="candles")
            held = Candle.objects.get(account=account, symbol=result.symbol, seconds=length, ends=ended[-1].ends)
            result.entry = writer.log.entry(writer.rows.require(PriceBatch, held.batch).index)
    return result
