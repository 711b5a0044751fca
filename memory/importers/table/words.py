"""The words that plain tables have for a side, a status, an option's right and its end. All are in lower case."""

import re
from functools import lru_cache

from memory.words import OptionEvent

BOUGHT = re.compile(r"b|bot|bought|buy\b.*|bt[oc]|bc|cover|long|kauf|compra|achat|买入?|買入?")
SOLD = re.compile(r"s|sld|sold|sell\b.*|st[oc]|ss|short( sell| sale)?|verkauf|venta|venda|vente|卖出?|賣出?")
SHORT_SALE = re.compile(r"ss|short( sell| sale)?|sell short")
CLOSING = re.compile(r"[bs]tc|bc|cover|c|exit|closing|(.*to )?(close|cover)")
OPENING = re.compile(r"[bs]to|o|entry|opening|(.*to )?open")
NO_TRADE = re.compile(
    r"\b(interest|dividends?|deposits?|withdrawals?|transfers?|journal|wire|ach|tax(es)?|fees?|balance|adjustment"
    r"|rebate|reward|bonus|staking|lending|credit|debit)\b"
)
EXECUTED = re.compile(
    r"(fully |completely )?(filled|executed)|fill|completed?|done|closed|settled|success(ful)?|ok|traded|"
)
NOT_EXECUTED = re.compile(
    r".*(cancel|reject|expire|fail|declin).*|(un|not )(filled|executed)"
    r"|pending.*|new|working|submitted|void(ed)?|deleted|replaced"
)
RIGHTS = {"c": "C", "call": "C", "calls": "C", "ce": "C", "p": "P", "put": "P", "puts": "P", "pe": "P"}
_EVENTS = {
    OptionEvent.EXPIRY: re.compile(r"(option )?(expired?|expiry|expiration)( worthless)?|oexp"),
    OptionEvent.EXERCISE: re.compile(r"(option )?exercised?|oexcs"),
    OptionEvent.ASSIGNMENT: re.compile(r"(option )?assign(ed|ment)?|oasgn"),
}


@lru_cache(maxsize=256)  # a table has a few words for its sides, and asks about each many times
def side_word(word: str) -> str:
    """BUY_TO_CLOSE and SellShort are spelt as words."""
    return re.sub("(?<=buy)(?=to)|(?<=sell)(?=to|short)|(?<=buyto)|(?<=sellto)|[_-]", " ", word)


def is_side(word: str) -> bool:
    return bool(BOUGHT.fullmatch(side_word(word)) or SOLD.fullmatch(side_word(word)))


def event_in(word: str) -> OptionEvent | None:
    return next((event for event, pattern in _EVENTS.items() if pattern.fullmatch(word)), None)
