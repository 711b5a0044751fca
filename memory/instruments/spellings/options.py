"""Options, in the OCC's form and in those of brokers and crypto venues. An id is the OCC's, without its spaces."""

import re
from datetime import date
from decimal import Decimal

from memory.instruments.instrument import Basis, Instrument, Kind
from memory.instruments.spellings import futures, months
from memory.words import Market

_ROOT = r"(?P<root>/?[A-Z0-9][A-Z0-9./]{0,7}?( [AB])?)"
_STRIKE = r"\$?(?P<strike>\d[\d,]{0,9}(\.\d{1,6})?|\.\d{1,6})"
_RIGHT = r"(?P<right>C(ALLS?)?|P(UTS?)?)"
_YYMMDD = r"(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_DDMONYY = rf"(?P<day>\d\d?) ?(?P<month>{months.NAME}) ?(20)?(?P<year>\d\d)"
_DAYS = (
    _DDMONYY,
    r"(?P<month>\d\d?)/(?P<day>\d\d?)/(20)?(?P<year>\d\d)",
    r"20(?P<year>\d\d)-?(?P<month>\d\d)-?(?P<day>\d\d)",
    rf"(?P<month>{months.NAME}) ?(?P<day>\d\d?)(,? '?|')(20)?(?P<year>\d\d)",
)
_FUTURE = rf"(?P<root>/\w{{1,4}}?[{months.CODES}]\d)"
# `re` compiles these on first use. Compiling them all here would slow every command's start.
_LISTED = (
    rf"{_ROOT}[ -]*(20)?{_YYMMDD}{_RIGHT}(?P<thousandths>\d{{8,13}}(\.\d{{1,3}})?)",  # the OCC
    rf"[.-]?{_ROOT} ?(20)?{_YYMMDD}{_RIGHT}{_STRIKE}",  # thinkorswim, Fidelity, TradeStation
    rf"\.{_FUTURE} ?\w{{3,6}} {_YYMMDD}{_RIGHT}{_STRIKE}",  # tastytrade, on a future
    rf"{_ROOT}_(?P<month>\d\d)(?P<day>\d\d)(?P<year>\d\d){_RIGHT}{_STRIKE}",  # TD Ameritrade
    *(rf"{_ROOT} (100 )?(\(\w+\) )?{day} {_STRIKE} ?{_RIGHT}" for day in _DAYS),  # IBKR, Schwab, E*TRADE
    *(rf"{_ROOT} {day} {_RIGHT} ?{_STRIKE}" for day in _DAYS),  # Robinhood
    *(rf"{_ROOT} {_STRIKE} ?{_RIGHT} {day}" for day in _DAYS),
    *(rf"(?P<right>CALL|PUT) {_ROOT} {day} {_STRIKE}" for day in _DAYS),  # E*TRADE
)
_ON_A_COIN = tuple(
    rf"(?P<root>[A-Z]{{2,8}})([-/_]USD[TC]?)?(:[A-Z]+)?-{day}-{_STRIKE}-{_RIGHT}(-USD[TC])?"
    for day in (_YYMMDD, _DDMONYY)
)
_UNDATED = re.compile(rf"{_ROOT} (?P<right>[CP]){_STRIKE}")  # on a future, whose month is all that it names
# Enough to tell that it is an option, and so must not be counted as one share.
_UNREAD = (
    re.compile(r"\b(CALL|PUT)\b"),
    re.compile(r" \d[\d.]* ?[CP]( |$)"),
    re.compile(r"^[CP] \w+ .*\d{2} \d"),  # IBKR, at Eurex
    re.compile(r"\d\d[CP]E$"),  # India
    re.compile(r"^\./"),  # on a future
)
_SHARES = Decimal(100)
_MINI_SHARES = Decimal(10)


def read(name: str, year: int | None) -> Instrument | None:
    if not re.search(r"\d", name):
        return _unread(name) if name.endswith((" CALL", " PUT")) else None
    try:
        if found := _first_match(_LISTED, name):
            return _listed(found)
        if found := _first_match(_ON_A_COIN, name):
            return _option(name, found, root=found["root"], expiry=_day(found).isoformat())
    except ValueError:  # there is no such day
        return _unread(name)
    if (found := _UNDATED.fullmatch(name)) and (future := futures.read(found["root"], Market.FUTURE, year)):
        return _option(name, found, **_terms_of(future))
    if any(pattern.search(name) for pattern in _UNREAD):
        return _unread(name)
    return None


def _first_match(patterns: tuple[str, ...], name: str) -> re.Match[str] | None:
    for pattern in patterns:
        if found := re.fullmatch(pattern, name):
            return found
    return None


def _listed(found: re.Match[str]) -> Instrument:
    expiry = _day(found)
    future = _underlying_future(found["root"], expiry)
    terms = _terms_of(future) if future else _terms_of_shares(found)
    whole, point, fraction = f"{_strike(found).scaleb(3).normalize():f}".partition(".")
    code = f"{terms['root']}{expiry:%y%m%d}{found['right'][0]}{whole.zfill(8)}{point}{fraction}"
    return _option(code, found, expiry=expiry.isoformat(), **terms)


def _underlying_future(root: str, expiry: date) -> Instrument | None:
    future = futures.read(root, None, expiry.year)
    if future is None or future.expiry is None or root.startswith("/"):
        return future
    # The OCC adds a digit to the ticker of an adjusted option, such as CLF1, and of a mini, such as AMZN7.
    is_soon_after = 0 <= int(future.expiry[:4]) - expiry.year <= 1
    return future if future.multiplier and is_soon_after else None


def _terms_of(future: Instrument) -> dict[str, object]:
    # The slash keeps an option on the future ES apart from one on the share.
    root = "/" + future.id.removeprefix("/").removesuffix("1!")
    return {"root": root, "multiplier": future.multiplier, "basis": future.basis, "currency": future.currency}


def _terms_of_shares(found: re.Match[str]) -> dict[str, object]:
    root = re.sub("[./ ]", "", found["root"])
    # IBKR writes CL 17MAR26 70 C for an option on crude oil, and for one on Colgate.
    if futures.could_be(root, None) and re.search(_DDMONYY, found.string):
        return {"root": root}
    size = _MINI_SHARES if root.endswith("7") else _SHARES
    return {"root": root, "multiplier": size, "basis": Basis.CATALOGUE, "currency": "USD"}


def _day(found: re.Match[str]) -> date:
    return date(2000 + int(found["year"]), months.number_of(found["month"]), int(found["day"]))


def _strike(found: re.Match[str]) -> Decimal:
    if thousandths := found.groupdict().get("thousandths"):
        return Decimal(thousandths).scaleb(-3)
    return Decimal(found["strike"].replace(",", ""))


def _option(id_: str, found: re.Match[str], **terms: object) -> Instrument:
    right = "call" if found["right"].startswith("C") else "put"
    return _unread(id_).model_copy(update={"strike": _strike(found), "right": right, **terms})


def _unread(name: str) -> Instrument:
    return Instrument(id=name, kind=Kind.OPTION, market=Market.OPTION)
