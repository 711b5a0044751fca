"""The single words of a text that are worth matching on. Rows keep these, so they do not use the glossary."""

import re
from functools import cache, lru_cache

from memory import sessions

MOST_WORDS = 100

# Chinese and Japanese have no spaces, so each pair of neighbouring characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W\d_{_UNSPACED}]{{2,40}})")
CAMEL = re.compile("(?<=[a-z])(?=[A-Z][a-z])")
_NEW_YORK = re.compile(r"\bnew[\s_-]york\b")

_EMPTY = """
    about after again all also am an and any are as at be been before being but by can could did do does during for
    from had has have if in into is it its just long market me my no not now of on one only or our per price session
    short should so some than that the their then there these this to too trade very was we were what when which while
    will with would
"""
_STOP_WORDS = frozenset(_EMPTY.split())
_SYNONYMS = {
    word: meaning
    for meaning, words in {
        "asian": "asia tokyo",
        "newyork": "ny",
        "quiet": "calm dull",
        "violent": "volatile wild explosive",
        "range": "sideways rangebound",
        "pullback": "retracement",
        "uptrend": "bullish",
        "downtrend": "bearish",
    }.items()
    for word in words.split()
}


def words_in(*texts: str) -> tuple[str, ...]:
    """The first MOST_WORDS distinct words, without numbers and without those that say nothing."""
    found: dict[str, None] = {}
    for run, word in _WORD.findall(_NEW_YORK.sub("newyork", CAMEL.sub(" ", " ".join(texts)).casefold())):
        if run:
            found.update(dict.fromkeys(run[at : at + 2] for at in range(max(len(run) - 1, 1))))
        elif word not in _STOP_WORDS:
            found[word] = None
    return tuple(found)[:MOST_WORDS]


def stem(word: str) -> str:
    """What two words must share to match. Rows keep whole words, since a library's stems may change."""
    return plain_stem(_SYNONYMS.get(word, word))


@lru_cache(maxsize=2**16)
def plain_stem(word: str) -> str:
    import snowballstemmer  # here, because it loads every language

    # A stemmer has state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


@cache
def session_words() -> frozenset[str]:
    return frozenset(map(stem, words_in(*sessions.STANDARD, *sessions.STANDARD.values())))
