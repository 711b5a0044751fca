from audit.proofs.entry import Entry, stamp
from memory.evaluation.facts import PricesVoided
from memory.facts.base import projects
from memory.facts.rows import Rows, chunks
from memory.journal.derived_context import ContextDerived, fill_context
from memory.models import PriceBatch, Trade


@projects(ContextDerived)
def _derive(rows: Rows, fact: ContextDerived, entry: Entry) -> None:
    """It stays out of the trade's `entries`, which are what was said and done, and which `data_hash` covers."""
    # Names are sorted, as a replay gets them, so that verify finds both rows spelt alike.
    kept = {key: dict(sorted(body.items()), index=entry.index) for key, body in entry.body["trades"].items()}
    _keep(rows, kept | dict.fromkeys(fact.withdrawn))


@projects(PricesVoided)
def _withdraw(rows: Rows, fact: PricesVoided, entry: Entry) -> None:
    batch = rows.require(PriceBatch, fact.batch_id)
    first, last, spoilt = stamp(batch.first_at), stamp(batch.last_at), []
    for trade in rows.find(Trade, ("id", "key", "from_candles"), from_candles__isnull=False):
        kept = trade.from_candles or {}
        is_of_series = kept["candles"] == batch.symbol and kept["seconds"] in batch.intervals
        if is_of_series and kept["index"] > batch.index and kept["since"] <= last and first < kept["entered_at"]:
            spoilt.append(trade.key)
    for keys in chunks(spoilt):
        _keep(rows, dict.fromkeys(keys))


def _keep(rows: Rows, contexts: dict[str, dict[str, object] | None]) -> None:
    rows.preload(Trade, contexts)
    for key in sorted(contexts):
        trade = rows.require(Trade, key)
        trade.from_candles = contexts[key]
        fill_context(trade)
        rows.put(trade)
