"""Which words of a text are denied. Projected labels depend on this, so it does not use the glossary. Pure."""

import re
from collections.abc import Sequence

CLAUSE_END = "."
# "non-trending" and "no-news" deny one word, and leave the rest of the clause alone.
PREFIX = "non"
NEGATORS = frozenset(
    {"no", "not", "never", "without", "neither", "nor", "hardly", "barely", "unable", "lack", "lacks", "lacked"}
    | {"lacking", "absence", PREFIX}
)
# These deny only with the word after them.
PAIRS = {"failed": "to", "fails": "to", "fail": "to", "failing": "to", "instead": "of", "rather": "than", "yet": "to"}
REACH = 3  # words that say something


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_IDIOMS = _set("only just doubt matter wonder")
_CONJUNCTIONS = _set("but and so then yet though although however because while when until since except just only as")
_PREPOSITIONS = _set("""
    of at on in into to for from with by after before during above below under over near around through despite ahead
    off inside outside across against
""")
_SAYS_NOTHING = _set("""
    a an the my our its their this that it i we is are was were be been being do does did have has had any much very
    really quite even ever longer real clear clean proper sign signs evidence hint see seen saw get got look like or
""")
_HAPPENS = _set("""
    come came happen happened occur occurred appear appeared arrive arrived materialise materialised materialize
    materialized
""")
_AUXILIARIES = _set("do does did has have had is are was were will would could can")

_CONTRACTION = re.compile(
    r"\b(?:(do|does|did|is|are|was|were|has|have|had|could|would|should|ai)n['’]?t|(?:can|won)['’]t|cannot|cant)\b",
    re.IGNORECASE,
)
_HYPHENATED = re.compile(r"\bno-(?=\w)", re.IGNORECASE)
_TOKEN = re.compile(
    r"(\d+(?:[.,]\d+)*|[^\W\d_]+)(?:['’][a-zA-Z]{1,2}\b)?|[.,;:!?()\[\]|\n—–。\uff0c\uff1b]|(?<!\S)-+(?!\S)"
)
_MAY_DENY = re.compile(rf"\b(?:{'|'.join(sorted({*NEGATORS, *PAIRS}))})\b|{_CONTRACTION.pattern}|w/o")


def tokens_of(text: str) -> list[str]:
    """Words and numbers as they are written, with CLAUSE_END for punctuation. "didn't" is "did" and "not"."""
    text = _CONTRACTION.sub(r"\1 not", _HYPHENATED.sub(f"{PREFIX} ", text).replace("w/o", "without"))
    return [token or CLAUSE_END for token in _TOKEN.findall(text)]


def denied(words: Sequence[str]) -> set[int]:
    """The places of the words that a negator reaches. The words are in lower case."""
    places: set[int] = set()
    for at, word in enumerate(words[:-1]):
        following = words[at + 1]
        if word == PREFIX:
            places.add(at + 1)
        elif word in NEGATORS and following in _HAPPENS and _ends_a_clause(words, at + 2):
            places.update(_subject(words, at))
        elif (word in NEGATORS and following not in _IDIOMS) or PAIRS.get(word) == following:
            places.update(_reached(words, at + 1))
    return places


def affirmed(text: str) -> str:
    """A text in lower case without what it denies."""
    if not _MAY_DENY.search(text):
        return text
    words = tokens_of(text)
    places = denied(words)
    return " ".join(CLAUSE_END if at in places else word for at, word in enumerate(words)) if places else text


def _ends_a_clause(words: Sequence[str], at: int) -> bool:
    return at >= len(words) or words[at] == CLAUSE_END or words[at] in _CONJUNCTIONS


def _reached(words: Sequence[str], start: int) -> list[int]:
    """A preposition ends it too: "no breakout in London" does not deny London."""
    places: list[int] = []
    left = REACH
    for at in range(start, min(start + 5 * REACH, len(words))):
        word = words[at]
        if not left or _ends_a_clause(words, at) or word in NEGATORS or (places and word in _PREPOSITIONS):
            break
        if word == "or":
            left = REACH
        elif word not in _SAYS_NOTHING and word not in _PREPOSITIONS:
            places.append(at)
            left -= 1
    return places


def _subject(words: Sequence[str], negator: int) -> list[int]:
    """In "the retest never came" the denied word stands first."""
    before = [at for at in range(max(negator - 2, 0), negator) if words[at] not in _AUXILIARIES]
    return [*before[-1:], negator + 1]
