"""What the model reads of a trade or a query."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache

from memory.journal import glossary
from memory.journal.setups import texts_of

_VERSION = 1  # raise it when a text's terms change for another reason than the glossary, so that vectors are made again


def entry_text(market_context: str, reasoning: str) -> str:
    """The texts that a trade's words come from, one to a line. Its lessons were not known at entry."""
    said = (text.strip() for text in (*texts_of(json.loads(market_context or "{}")), reasoning))
    return "\n".join(dict.fromkeys(filter(None, said)))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def for_model(terms: Iterable[str]) -> str:
    """A small model overlooks a "no" and knows little jargon, so it reads the affirmed terms with their definitions."""
    definitions = glossary.glossary().definitions
    affirmed = (term for term in terms if not term.startswith(glossary.NO))
    return " ".join(f"{term} {definitions[term]}" if term in definitions else term for term in affirmed)


@cache
def recipe() -> str:
    """It changes whenever the model would read something else of the same text."""
    return f"{_VERSION}-{digest_of(glossary.PATH.read_text(encoding='utf-8'))[:8]}"
