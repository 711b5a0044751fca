"""Trading sessions: their names, and which one a moment falls in."""

import re
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from memory.spelling import name_key

STANDARD = {"asian": "Asian", "london": "London", "newyork": "New York"}
OF_JOURNALS = ("Asia", "London", "NY AM", "London Close", "NY PM")

_SPELLINGS = {
    **dict.fromkeys(["asia", "asian", "tokyo"], "asian"),
    **dict.fromkeys(["london", "londonopen", "londonclose"], "london"),
    **dict.fromkeys(["newyork", "ny", "nyam", "nypm", "newyorkam", "newyorkpm"], "newyork"),
}

# Where London and New York overlap, the later opening has the hour.
_CLOCKS = {"newyork": ZoneInfo("America/New_York"), "london": ZoneInfo("Europe/London")}


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """The name that a session is recorded under. A custom session keeps its own, in lower case.

    Projectors call this, so a wider rule here would change old trades. Limits go by `key`.
    """
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", name.lower()), " ".join(name.lower().split()))


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """Equal for two spellings of one session, such as london and London Session."""
    whole = name_key(name)
    bare = re.sub(r"^sessions?|(trading)?sessions?$", "", whole) or whole
    return _SPELLINGS.get(bare) or _SPELLINGS.get(bare.removeprefix("the"), bare)


def label(session: str) -> str:
    return STANDARD.get(session, session)


def session_at(moment: datetime) -> str:
    """New York or London from 08:00 to 17:00 on its own clock, and otherwise Asia."""
    for name, zone in _CLOCKS.items():
        if 8 <= moment.astimezone(zone).hour < 17:
            return name
    return "asian"
