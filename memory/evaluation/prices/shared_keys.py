"""Candles that release 0.1.0 stored under a key of several symbols, as it did for xyz:NVDA and xyz:MSFT.

Nothing says whose they are, so they score nothing until a person does.
"""

from operator import attrgetter

from audit.proofs.entry import Entry
from memory.errors import Conflict, Invalid
from memory.evaluation.prices.store import bars, store, withdraw
from memory.facts.actor import Actor, Right
from memory.facts.rows import Rows
from memory.facts.writing import writing
from memory.instruments import format_1
from memory.instruments.price_keys import is_exchange_key, price_keys, shared_key
from memory.models import Account, PriceBatch, Signal, TradedSymbol


def doubtful_batches(account: Account) -> dict[PriceBatch, list[str]]:
    """Return each with the account's symbols that it may be of."""
    stored = Rows.as_of(account, None)
    # Keys come first, since a feed may have left thousands of batches under a few of them.
    keys = [key for (key,) in stored.distinct(PriceBatch, ("symbol",), voided=False, spelt="") if key.endswith(".P")]
    if not keys:
        return {}
    old = sorted(stored.select(PriceBatch, voided=False, spelt="", symbol__in=keys), key=attrgetter("index"))
    used = (model.objects.current().filter(account=account) for model in (TradedSymbol, Signal))
    symbols = sorted({symbol for rows in used for symbol in rows.values_list("symbol", flat=True).distinct()})
    own_keys = {key for symbol in symbols for key in price_keys(symbol, {}) if key == format_1.price_key(symbol)}
    doubtful = {}
    for batch in old:
        sharing = [symbol for symbol in symbols if shared_key(symbol) == batch.symbol]
        if sharing or (is_exchange_key(batch.symbol) and batch.symbol not in own_keys):
            doubtful[batch] = sharing
    return doubtful


def assign_prices(*, account: Account, actor: Actor, batch_id: str, symbol: str) -> Entry:
    """Void a batch and store its candles under the right symbol. What was scored on them is scored again."""
    with writing(account, actor, Right.VOID) as writer:
        candles = bars(account, batch=batch_id.upper())
        batch, voiding = withdraw(writer, batch_id, f"Its candles are those of {symbol}.")
        stored = store(writer, symbol, batch.source, list(enumerate(candles)))
        if stored.conflicts:
            raise Conflict(f"{len(stored.conflicts):,} of its candles disagree with those stored for {stored.symbol}.")
        if stored.bad:
            raise Invalid(f"A candle of batch {batch.key} is unsound: {stored.bad[0][1]}.")
        return stored.entry or voiding
