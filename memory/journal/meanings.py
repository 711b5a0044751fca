"""What a text says, as terms: the glossary's concepts, its other words, and "no ..." for those that it denies. Pure."""

from functools import cache, lru_cache
from itertools import chain
from string import punctuation
from typing import NamedTuple

from memory.journal.glossary import ENDS, NO, Node, glossary
from memory.journal.negation import CLAUSE_END, NEGATORS, PAIRS, denied, tokens_of
from memory.journal.terms import CAMEL, MOST_WORDS, words_in

_DENYING = NEGATORS | PAIRS.keys()
_NO_TERM = NEGATORS | {"instead", "rather", "yet", "because", "though", "although"}


class _Token(NamedTuple):
    word: str
    root: str
    phrases: Node | None  # those that begin with it
    terms: dict[str, str]  # by key, what it says outside a phrase


def terms_in(*texts: str, leaving_out: str = "") -> tuple[str, ...]:
    """The first MOST_WORDS distinct terms, as a person would read them. No phrase or negation spans two texts."""
    unwanted = _terms((leaving_out,))
    return tuple(term for its_key, term in _terms(texts).items() if its_key not in unwanted)[:MOST_WORDS]


def keys_in(*texts: str) -> list[str]:
    """The same terms, each as its `key`."""
    return list(_terms(texts))[:MOST_WORDS]


def key(term: str) -> str:
    """What two terms must share to be the same."""
    if term.startswith(NO):
        return NO + key(term.removeprefix(NO))
    return term if term in glossary().concepts else _word_key(term)


@lru_cache(maxsize=4096)
def satisfying(term: str) -> frozenset[str]:
    """The keys of the terms that say this too: "CPI" says "inflation". A denial has no kinds."""
    return frozenset(glossary().with_kinds(key(term)))


@lru_cache(maxsize=4096)
def implied(term: str) -> frozenset[str]:
    """The keys of this term and of all that it says too."""
    return frozenset(glossary().with_broader(key(term)))


@lru_cache(maxsize=4096)
def related(term: str) -> frozenset[str]:
    """The keys of the terms that are one step broader, or that share a theme with it. A denial has none."""
    its_key = key(term)
    return frozenset(glossary().broader(its_key)).union(*(theme for theme in _themes() if its_key in theme))


def contrary(term: str) -> str:
    """The denial of a term, or what it denies."""
    return term.removeprefix(NO) if term.startswith(NO) else NO + term


def is_telling(term: str) -> bool:
    """Whether it names something particular, as "short squeeze" does and "today" or "buy" does not."""
    concept = term.removeprefix(NO)
    return concept in glossary().concepts and concept not in glossary().common


@cache
def _themes() -> list[frozenset[str]]:
    return [frozenset().union(*map(satisfying, terms_in(*members))) for members in glossary().themes]


def _word_key(word: str) -> str:
    # The mark keeps a stem apart from a concept with the same letters.
    return f"~{glossary().root(word)}"


def _terms(texts: tuple[str, ...]) -> dict[str, str]:
    # This runs for every closed trade, so all that depends on one word alone is cached.
    pieces = f" {CLAUSE_END} ".join(texts).replace("\n", f" {CLAUSE_END} ").split()
    tokens = list(chain.from_iterable(map(_tokens, pieces)))
    tokens.append(_END)
    words, said, unread = [], [], 0
    for at, (word, _, node, terms) in enumerate(tokens):
        if at < unread:
            continue
        end = at
        while node:
            end += 1
            if ENDS in node:
                word, terms, unread = "", node[ENDS], end
            node = node.get(tokens[end].root) if end < len(tokens) else None
        words.append(word)
        said.append(terms)
    places = () if _DENYING.isdisjoint(words) else denied(words)
    found: dict[str, str] = {}
    for at, terms in enumerate(said):
        if at in places:
            found.update({NO + its_key: NO + term for its_key, term in terms.items()})
        elif terms:
            found.update(terms)
    return found


_END = _Token(CLAUSE_END, CLAUSE_END, None, {})


@lru_cache(maxsize=2**16)
def _tokens(piece: str) -> tuple[_Token, ...]:
    known, tokens = glossary(), []
    if CAMEL.search(piece) and known.root(piece.strip(punctuation)) not in known.phrases:
        piece = CAMEL.sub(" ", piece)  # "VolBreakout" is two words, but "DeFi" is one
    for written in tokens_of(piece):
        if root := known.root(written):
            word = written.casefold()
            terms = {} if word in _NO_TERM else {_word_key(one): one for one in words_in(word)}
            tokens.append(_Token(word, root, known.phrases.get(root), terms))
    return tuple(tokens)
