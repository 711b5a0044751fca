"""Making the vectors that an account's closed trades lack. It takes no lock on the ledger."""

from collections.abc import Iterator
from itertools import islice

from memory.journal.meanings import terms_in
from memory.learning.meaning import texts
from memory.learning.meaning.encoder import download, encoder
from memory.learning.meaning.shelf import Space, shelves
from memory.models import Account, Trade, Vector

_SAVED_AT_ONCE = 50


def waiting(account: Account) -> list[int]:
    """The versions of trades whose texts need a vector. It downloads the model if need be."""
    download()
    return shelves.get(account, Space.of(encoder())).waiting()


def embed(account: Account, trade_ids: list[int]) -> Iterator[int]:
    """Make and save their vectors, and yield how many each save held."""
    model, left = encoder(), iter(trade_ids)
    key = Space.of(model).key
    while some := list(islice(left, _SAVED_AT_ONCE)):
        made = []
        for context, reasoning in list(Trade.objects.filter(pk__in=some).values_list("market_context", "reasoning")):
            text = texts.entry_text(context, reasoning)
            said = texts.for_model(terms_in(text))
            values = model.vector(said).tobytes() if said else bytes(model.size)
            made.append(Vector(account=account, model=key, digest=texts.digest_of(text), values=values))
        Vector.objects.bulk_create(made, ignore_conflicts=True)  # another process may have been quicker
        yield len(made)
