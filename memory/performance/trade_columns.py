"""The columns that a process keeps of each version of a trade, and how they are read from the database."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
from django.db.models import FloatField
from django.db.models.functions import Cast, Coalesce

from memory.amounts import ZERO, total
from memory.facts.rows import chunks
from memory.journal.r_multiple import score
from memory.models import Account, Trade
from memory.models.exact import stored_amount
from memory.models.raw import Micros, SpanQuery
from memory.performance.figures import AMOUNTS, GAIN, LOSS, UNKNOWN, Kind, micros
from memory.words import Result, Status

Chunk = dict[str, Sequence[Any]]

LABELS = (
    *("model_version", "run", "recall"),
    *("journal_session", "fib", "pd", "narrative", "hold_band"),
    *("mode", "domain", "status", "origin", "agent", "symbol", "direction", "currency", "strategy", "strategy_key"),
    *("session", "regime", "volatility", "trend", "result", "confidence_label", "tag_keys", "framework_keys"),
    *("atr_band", "derived"),
)
FLAGS = ("sealed", "timed", "exit_timed", "dated", "relabelled", "attested", "breached", "confirmed")
_NUMBERS = (
    *("net_pnl", "r", "confidence", "quantity", "atr", "entry_price", "exit_price", "stop", "decided_price"),
    *("hold_duration", "slippage"),
)
_TIMES = ("at", "opened_at", "decided_at")
# A missing number is NaN, and a missing time NaT.
TYPES: dict[str, Any] = {
    "id": np.int64,
    "key": np.dtypes.StringDType(),  # it stays out of frames, which would make an object of each
    **dict.fromkeys(["valid_from", "valid_to"], np.int32),
    **dict.fromkeys([*FLAGS, "won", "lost"], bool),
    **dict.fromkeys(_TIMES, "datetime64[us]"),
    **dict.fromkeys(_NUMBERS, float),
    **dict.fromkeys(AMOUNTS, np.int64),
}
# These are kept again for each closed trade with claimed funding, as they would be without it.
UNCLAIMED: dict[str, Any] = {
    "row": np.int64,
    "kind": object,
    **{name: TYPES[name] for name in ("won", "lost", "net_pnl", "r", "net_micros")},
}

_CHUNK = 2000
_TEXTS = ("market_context", "reasoning", "lessons", "exit_reasoning")  # for the postings, and not kept
_ASKED: dict[str, Any] = {
    **{name: name for name in ("id", "key", "valid_from", "book", "claimed", *_TEXTS, *LABELS, *FLAGS)},
    **{name: Micros(name) for name in _TIMES},
    **{name: Cast(name, FloatField()) for name in _NUMBERS},
    **dict(zip(AMOUNTS, ("net_pnl", "fees", "funding"), strict=True)),
    "valid_to": Coalesce("valid_to", np.iinfo(np.int32).max),
}


@cache
def _begun() -> SpanQuery:
    return SpanQuery(Trade.objects.order_by("valid_from", "id").values_list(*_ASKED.values()), "valid_from")


@cache
def _ended() -> SpanQuery:
    return SpanQuery(Trade.objects.filter(valid_to__isnull=False).values_list("id", "valid_to"), "valid_to")


def read_ends(account: Account, span: tuple[int, int]) -> dict[int, int]:
    """Return the `valid_to` of the versions that ended in a span of the ledger, by primary key."""
    return {pk: end for rows in _ended().chunks(account, span, _CHUNK) for pk, end in rows}


def read_columns(account: Account, span: tuple[int, int]) -> Iterator[Chunk]:
    """Yield the versions that began in a span of the ledger, in that order, some thousands at a time."""
    for rows in _begun().chunks(account, span, _CHUNK):
        chunk: Chunk = dict(zip(_ASKED, zip(*rows, strict=True), strict=True))
        telling = (chunk[name] for name in ("currency", "status", "result", "net_pnl", "r", *AMOUNTS[1:], "book"))
        chunk["kind"] = list(map(_kind, *telling))
        chunk["won"] = [result == Result.WIN for result in chunk["result"]]
        chunk["lost"] = [result == Result.LOSS for result in chunk["result"]]
        for name in AMOUNTS:
            chunk[name] = list(map(_in_micros, chunk["status"], chunk[name]))
        yield chunk


def read_unclaimed(chunk: Chunk, first_row: int) -> Chunk:
    """Score a chunk's closed trades again without their claimed funding. Most chunks have none, and cost no query."""
    told = zip(chunk["id"], chunk["status"], chunk["claimed"], strict=True)
    rows = {pk: row for row, (pk, status, claimed) in enumerate(told, first_row) if claimed and status == Status.CLOSED}
    trades = [trade for ids in chunks(rows) for trade in Trade.objects.filter(pk__in=ids)]
    nets = [total([trade.net_pnl, -(trade.claimed or ZERO)]) for trade in trades]
    kinds = np.empty(len(trades), object)  # numpy would take a list of tuples for a table
    for number, (trade, net) in enumerate(zip(trades, nets, strict=True)):
        trade.net_pnl, trade.funding = net, total([trade.funding, trade.claimed])
        score(trade)
        kind = chunk["kind"][rows[trade.pk] - first_row]
        kinds[number] = kind._replace(result=trade.result, pnl=_side(net), r=_side(trade.r))
    return {
        "row": [rows[trade.pk] for trade in trades],
        "kind": cast("Sequence[Kind]", kinds),
        "won": [trade.result == Result.WIN for trade in trades],
        "lost": [trade.result == Result.LOSS for trade in trades],
        "net_pnl": nets,
        "r": [trade.r for trade in trades],
        "net_micros": list(map(micros, nets)),
    }


def _kind(
    currency: str, status: str, result: str, net: float | None, r: float | None, fees: Any, funding: Any, book: str
) -> Kind:
    pnl = _side(net)
    if not pnl and (status == Status.CLOSED or book):
        pnl = UNKNOWN
    if status != Status.CLOSED:
        result, r = "", None
    return Kind(currency, status, result, pnl, _side(r), fees is not None, funding is not None)


def _side(value: float | Decimal | None) -> str:
    if value is None:
        return ""
    return LOSS if value < 0 else GAIN


@lru_cache(maxsize=4096)
def _in_micros(status: str, stored: str | Decimal | None) -> int | Decimal:
    # An open position's money is dated fill by fill, so it comes from `realisations` and not from its row.
    if stored is None or status == Status.OPEN:
        return 0
    return micros(stored_amount(stored))
