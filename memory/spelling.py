"""When two spellings are the same name."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

# Unicode files these under letters and marks, though nothing shows.
_UNSEEN = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_MEANINGFUL = "#%&*@"  # punctuation that does more than part two words
# The sign or point that starts a number, and the minus of a grade such as A-.
_SIGN = re.compile(r"(?<![^\s(])[-.](?=\d)|(?<=\b[a-z])-(?!\S)")
_BETWEEN_DIGITS = re.compile(r"(?<=\d) +(?=\d)")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return what is left of a name without its case, width, spacing and invisible characters.

    Digits that stood apart stay apart, so EMA 1.5 is not EMA 15.
    """
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    text = unicodedata.normalize("NFKC", _UNSEEN.sub("", unicodedata.normalize("NFKC", visible)).casefold())
    signs = {found.start() for found in _SIGN.finditer(text)}
    spaced = "".join(" " if _parts_words(char) and at not in signs else char for at, char in enumerate(text))
    return _BETWEEN_DIGITS.sub(".", spaced).replace(" ", "") or text


def each_once(names: Iterable[str], key: Callable[[str], str]) -> list[str]:
    """Return the first spelling of each name."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(key(name), name)
    return list(first.values())


def _parts_words(char: str) -> bool:
    return unicodedata.category(char)[0] in "PZC" and char not in _MEANINGFUL
