"""What a market context says about a setup, so that two can be compared. Pure functions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from memory import sessions
from memory.inputs import fields
from memory.journal.negation import affirmed
from memory.journal.terms import words_in

MOST_LABEL = 60

_SESSIONS = {"asian": "asian?|tokyo", "london": "london", "newyork": "new ?york|ny"}
_REGIMES = {"trending": "trending|(up|down) ?trend", "ranging": "ranging|range[ -]?bound|sideways"}
_VOLATILITY = {
    "low": "quiet|calm|dull|low[ -]vol(atility)?",
    "normal": "(normal|medium|moderate|average)[ -]vol(atility)?",
    "high": "violent|volatile|wild|explosive|(high|extreme)[ -]vol(atility)?",
}
_TRENDS = {"up": "up ?trend|trending up|bullish", "down": "down ?trend|trending down|bearish"}

_SAME = {
    "regime": {"trend": "trending"} | dict.fromkeys(["range", "range_bound", "rangebound", "sideways"], "ranging"),
    "volatility": {"quiet": "low", "calm": "low", "medium": "normal", "moderate": "normal", "volatile": "high"},
    "trend": {"uptrend": "up", "bullish": "up", "downtrend": "down", "bearish": "down", "sideways": "flat"},
}


@dataclass(frozen=True)
class Setup:
    """An empty label is unknown."""

    session: str = ""
    regime: str = ""
    volatility: str = ""
    trend: str = ""
    atr: Decimal | None = None
    words: tuple[str, ...] = ()
    search_in: tuple[str, ...] = ()  # where a query looks for its words, if not only in what was known at entry

    @property
    def directed_regime(self) -> str:
        return f"trending_{self.trend}" if self.regime == "trending" and self.trend in _TRENDS else self.regime


_UNKNOWN = Setup()


def setup_of(context: dict[str, Any], reasoning: str = "") -> Setup:
    """A stated label stands. Otherwise it is read from the description, and never from the reasoning."""
    if not (context or reasoning):  # as in most rows of a broker's statement
        return _UNKNOWN
    known = _flattened(context)
    description = affirmed(_text(known, "description").lower())
    regime = label("regime", _text(known, "regime", "market_regime")) or _named(description, _REGIMES)
    volatility = label("volatility", _text(known, "volatility", "volatility_regime"))
    trend = label("trend", _text(known, "trend", "trend_state")) or regime_parts(regime)[1]
    return Setup(
        session=sessions.fold(_text(known, "session")) or _named(description, _SESSIONS),
        regime=regime,
        volatility=volatility or _named(description, _VOLATILITY),
        trend=trend or _named(description, _TRENDS),
        atr=_atr(known),
        words=words_in(*texts_of(known), reasoning),
    )


def texts_of(context: dict[str, Any]) -> list[str]:
    """What a context says in words. The session and the regime count as labels."""
    known = _flattened(context) if isinstance(context.get("regime"), dict) else context
    return [value for name, value in known.items() if isinstance(value, str) and name not in ("session", "regime")]


def _flattened(context: dict[str, Any]) -> dict[str, Any]:
    nested = context["regime"] if isinstance(context.get("regime"), dict) else {}
    return nested | {name: value for name, value in context.items() if value is not nested and value is not None}


@lru_cache(maxsize=1024)
def label(kind: str, text: str) -> str:
    """One spelling: "Trending Up" and "trending-up" are trending_up."""
    name = re.sub(r"[\s_-]+", "_", text.strip().casefold())[:MOST_LABEL]
    return _SAME[kind].get(name, name)


def regime_parts(regime: str) -> tuple[str, str]:
    """A regime without its direction, and that direction."""
    family, _, last = regime.rpartition("_")
    return (family, last) if family and last in _TRENDS else (regime, "")


def _text(context: dict[str, Any], *names: str) -> str:
    for name in names:
        if isinstance(text := context.get(name), str):
            return text
    return ""


def _named(description: str, phrases: dict[str, str]) -> str:
    """The label that a text names, if it names just one."""
    if not description:
        return ""
    named = [name for name, phrase in phrases.items() if _pattern(phrase).search(description)]
    return named[0] if len(named) == 1 else ""


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"\b({phrase})\b")


def _atr(context: dict[str, Any]) -> Decimal | None:
    for name in ("atr_d1", "atr"):
        if name in context:
            with suppress(ValueError):
                return fields.positive(context[name])
    return None
