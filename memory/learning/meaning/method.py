"""How one recall compares texts: by words alone, or also by meaning."""

from dataclasses import dataclass
from typing import Literal

from django.conf import settings

from memory.journal.setups import Setup
from memory.learning.episodes import Episodes
from memory.learning.facts import RecallMade
from memory.learning.meaning import texts
from memory.learning.meaning.encoder import Unusable, encoder
from memory.learning.meaning.shelf import Space, shelves
from memory.models import Account
from memory.performance.frames import Floats

MethodName = Literal["words", "meaning"]

_BY_WORDS = "This recall matched by words alone."


@dataclass(frozen=True)
class Method:
    name: MethodName = "words"
    model: str | None = None
    cosines: Floats | None = None  # of each episode with the query
    without_vector: int | None = None
    last_vector: int | None = None  # given while some lack a vector, so that a repeat can leave out the same ones
    warnings: tuple[str, ...] = ()


def method_for(account: Account, episodes: Episodes, setup: Setup, last_vector: int | None = None) -> Method:
    """It embeds only the query, and never downloads. A query that affirms no word has nothing for the model to read."""
    if not settings.EMBEDDINGS:
        return Method()
    if setup.search_in:
        return Method(warnings=(f"{_BY_WORDS} The embedding model reads no lessons or tags.",))
    try:
        model = encoder()
        if not (asked := texts.for_model(setup.words)):
            return Method()
        found = shelves.get(account, Space.of(model)).cosines(episodes.column("id"), model.vector(asked), last_vector)
    except Unusable as unusable:
        return Method(warnings=(f"{_BY_WORDS} {unusable.message}",))
    return Method("meaning", model.name, found.values, found.lacking, found.last_vector if found.lacking else None)


def method_again(first: RecallMade, account: Account, episodes: Episodes, setup: Setup) -> Method:
    """The method of a recall that is being repeated, whatever has been switched on or embedded since."""
    if first.method != "meaning":
        return Method(warnings=tuple(first.method_warnings or ()))
    now = method_for(account, episodes, setup, first.last_vector)
    if (now.model, now.without_vector) == (first.model, first.without_vector):
        return now
    warning = (
        "The model or the vectors of the first answer are gone, so this repeat is scored by words alone. "
        "The recall's entry in the ledger has what was first shown."
    )
    return Method("meaning", first.model, without_vector=first.without_vector, warnings=(warning,))
