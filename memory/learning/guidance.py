"""What people have written down that bears on a context: their notes and their methodologies."""

from collections.abc import Sequence

from memory.facts.rows import Rows
from memory.instruments.matching import covers, is_same_product
from memory.instruments.resolver import instrument_of
from memory.journal.meanings import contrary, implied, key, keys_in
from memory.journal.terms import session_words, stem
from memory.models import Account, Methodology, Note
from memory.words import NoteType

_METALS = {"GOLD": "XAUUSD", "SILVER": "XAGUSD"}  # as people and many brokers call them
_RANKS = (NoteType.STANDING_INSTRUCTION, NoteType.CONSTRAINT, NoteType.PREFERENCE, NoteType.FACT)


def notes_about(account: Account, symbol: str | None, index: int | None = None) -> list[Note]:
    """Hard ones first. A note that names no ticker is about all of them."""
    notes = [
        note
        for note in Rows.as_of(account, index).select(Note, retired=False)
        if not (symbol and note.tickers) or any(is_about(ticker, symbol) for ticker in note.tickers)
    ]
    return sorted(notes, key=lambda note: (_RANKS.index(NoteType(note.fact_type)), len(note.key), note.key))


def is_about(ticker: str, symbol: str) -> bool:
    """A note on BTC is about BTCUSDT and BTC-PERP too. Leaving a constraint out would be the worse mistake."""
    ticker, symbol = (_METALS.get(name.upper(), name) for name in (ticker, symbol))
    noted, asked = instrument_of(ticker).id.removesuffix(".P"), instrument_of(symbol)
    name = asked.id.removesuffix(".P")
    is_its_base = noted in (name, asked.root, name.removesuffix(asked.currency or ""), name.rpartition(":")[2])
    return is_its_base or covers(ticker, symbol) or is_same_product(ticker, symbol)


def methodologies_for(account: Account, said: Sequence[str], index: int | None) -> list[tuple[Methodology, list[str]]]:
    """Those that share two terms with the context, or half the terms of their name. Most terms first.

    One whose name the context denies is left out: "no breakout" does not call for "London breakout".
    """
    meant, found = {term: implied(term) for term in said}, []
    context = set().union(*meant.values())
    denied = {key(contrary(term)) for term in said} - context
    for one in Rows.as_of(account, index).select(Methodology, retired=False):
        name = set(keys_in(one.name))
        own = name | set(keys_in(one.description))
        shared = [term for term, keys in meant.items() if keys & own]
        shares_two = len(shared) >= 2 and len(own & context) >= 2
        is_named = set(map(stem, shared)) - session_words() and 0 < len(name) <= 2 * len(name & context)
        if (shares_two or is_named) and not name & denied:
            found.append((one, shared))
    return sorted(found, key=lambda match: (-len(match[1]), match[0].key))
