"""The spellings that an account has used. They turn a question about a thing into one about a column."""

from collections.abc import Callable
from functools import lru_cache
from json.encoder import encode_basestring_ascii

from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.instruments.instrument import Instrument
from memory.models import Account, TradedSymbol

Spelling = tuple[str, str]  # a symbol and its market
Matching = Callable[[str, str, str], bool]  # takes what was asked, and a spelling's two parts


def note_symbol(
    rows: Rows, symbol: str, market: str, currency: str, instrument: Instrument | None, *, is_old_fill: bool = False
) -> None:
    """For projectors."""
    key = symbol_key(symbol, market, currency)
    known = rows.peek(TradedSymbol, key)
    is_newly_resolved = instrument is not None and (known is None or known.instrument is None)
    if known and not is_newly_resolved and is_old_fill <= known.has_old_fills:
        return
    row = known.replaced() if known else TradedSymbol(key=key, symbol=symbol, market=market, currency=currency)
    if instrument and is_newly_resolved:
        row.instrument, row.name = instrument.body(), instrument.id.removesuffix(".P")
    row.has_old_fills |= is_old_fill
    rows.put(row)


def symbol_key(symbol: str, market: str, currency: str) -> str:
    """A JSON array of the three."""
    return f"[{', '.join(map(encode_basestring_ascii, (symbol, market, currency)))}]"


def resolved_alike(rows: Rows, symbol: str) -> frozenset[str]:
    """Return the spellings that facts have resolved to the same instrument. A projector may ask this."""
    names = frozenset(one.name for one in rows.find(TradedSymbol, symbol=symbol) if one.name)
    others = rows.find(TradedSymbol, name__in=names) if names else []
    return frozenset([symbol, *(one.symbol for one in others)])


class _Used(LedgerCache[None, frozenset[Spelling]]):
    def load(self, account: Account, question: None, index: int) -> frozenset[Spelling]:
        return self.advance(frozenset(), account, question, -1, index)

    def advance(
        self, used: frozenset[Spelling], account: Account, question: None, since: int, index: int
    ) -> frozenset[Spelling]:
        if not Rows.as_of(account, None).has_begun(TradedSymbol, since):
            return used
        begun = TradedSymbol.objects.filter(account=account, valid_from__gt=since).exclude(symbol="")
        return used.union(begun.values_list("symbol", "market"))


_used = _Used()


def spellings(account: Account, asked: str, matches: Matching) -> frozenset[str]:
    """Return the spellings that today's rules match with `asked`, for a reader."""
    return _matching(_used.get(account, None), asked, matches)


def spellings_in(rows: Rows, asked: str, matches: Matching) -> frozenset[str]:
    """Return the same for a writer, with those that it has just used."""
    used = frozenset((one.symbol, one.market) for one in rows.find(TradedSymbol, ("key", "symbol", "market")))
    return _matching(used, asked, matches)


@lru_cache(maxsize=256)
def _matching(used: frozenset[Spelling], asked: str, matches: Matching) -> frozenset[str]:
    return frozenset([asked, *(symbol for symbol, market in used if symbol and matches(asked, symbol, market))])
