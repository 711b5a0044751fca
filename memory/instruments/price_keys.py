"""The name that a symbol's candles are kept under."""

import re
from collections.abc import Callable

from memory.instruments import format_1
from memory.instruments.instrument import Kind
from memory.instruments.resolver import instrument_of
from memory.instruments.spellings.crypto import is_settled_pair
from memory.instruments.spellings.exchanges import PREFIXES
from memory.words import Market


def price_key(symbol: str) -> str:
    """xauusd, XAUUSD.std and XAUUSD.Z are XAUUSD; BTC/USDT is BTCUSDT; a perp ends in .P."""
    return instrument_of(symbol).id


def price_keys(symbol: str, aliases: dict[str, str]) -> list[str]:
    """Where to look, best first. A perp and its spot market stand in for each other."""
    own = price_key(symbol)
    names = [*(target for name, target in sorted(aliases.items()) if price_key(name) == own), symbol]
    keys = [key for name in names for key in (price_key(name), *_old_key(name))]
    return list(dict.fromkeys(keys + [key.removesuffix(".P") if key.endswith(".P") else f"{key}.P" for key in keys]))


def keys_of_trade(symbol: str, market: str, aliases: dict[str, str], shares: Callable[[], set[str]]) -> list[str]:
    """`shares` gives the keys whose candles were stored as a share's."""
    keys = price_keys(symbol, aliases)
    if market == Market.FUTURE and (own := instrument_of(symbol, market).id) not in keys:
        # CL is also a share. Its bare name serves unless its candles were given as that share's.
        return [own, *(key for key in keys if key not in shares())]
    return keys


def shared_key(symbol: str) -> str | None:
    """Return the key that release 0.1.0 gave to every short ticker of a symbol's exchange."""
    name = symbol.strip().upper()
    return format_1.price_key(name) if re.search(r".:[A-Z]{3,4}$", name) and not is_settled_pair(name) else None


def is_exchange_key(key: str) -> bool:
    return key.removesuffix(".P") in PREFIXES


def _old_key(symbol: str) -> list[str]:
    """Candles that release 0.1.0 stored are still under its key, such as MESH26 for MESH6."""
    was_anothers = shared_key(symbol) or instrument_of(symbol).kind == Kind.OPTION
    return [] if was_anothers else [format_1.price_key(symbol)]
