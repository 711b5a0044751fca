"""The invented strategies: who trades them, where and when, how well, and what they say of it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from memory.demo.market import BITCOIN, ETHER_PERP, EURO, GOLD, INDEX, POUND, Instrument

BOT, NIGHT_BOT, ASSISTANT, FEED, OWNER = "gold-scout", "night-fader", "desk-assistant", "dex-feed", ""


class Watch(NamedTuple):
    """The hours in which a strategy looks at a market. They are in UTC, and in one session all year."""

    instrument: Instrument
    first_hour: int
    hours: int


@dataclass(frozen=True)
class Strategy:
    name: str
    agent: str
    watches: tuple[Watch, ...]
    chance: float  # that it looks, on any day
    setup: Literal["break", "pullback", "fade"]
    wins: int  # of every 20 trades
    reward: float  # the target, in R
    reasons: tuple[str, ...]
    confidence: float = 0.55
    foresight: float = 0  # how often it takes only a side that is right a day later. Below 0, one that is wrong
    risk: int = 120
    stop: float = 0.22  # of a day's move
    hold: int = 20  # steps, at most
    framework: str = ""
    mode: str = "live"
    tags: tuple[str, ...] = ()


FRAMEWORKS = {
    "Range break": "Trade the first close outside the range of the last two hours, only on rising volume.",
    "Trend and retest": "Join the day's trend after it has pulled back for an hour. No entry after the second test.",
    "Fade the edge": "In a quiet session, trade back toward the middle of the range.",
    "Crowded funding": "Take the other side when funding changes sign while open interest rises.",
}

# fmt: off
BREAKOUT = Strategy(
    "VolBreakout", BOT, (Watch(GOLD, 8, 4), Watch(INDEX, 13, 4)), 1, "break", 10, 2.4,
    (
        "Price closed {beyond} the two-hour range of {low} to {high} on {volume}x volume. Wrong at {stop}.",
        "{edge} gave way after holding for two hours. RSI is {rsi}, and no news is due. Aiming for {target}.",
        "A wide bar through {edge}. Going with the first close outside the range, at {price}.",
        "The market coiled between {low} and {high}, and has broken {way}. Volume is {volume}x its average.",
        "Stops {beyond} {edge} were run and the price has not come back. In at {price}, out at {stop} or {target}.",
        "A fresh two-hour {extreme} with the spread normal. The day's ATR of {atr} leaves room for {target}.",
    ),
    confidence=0.55, foresight=0.5, risk=150, stop=0.18, hold=26, framework="Range break",
)
FADE = Strategy(
    "RangeFade", NIGHT_BOT, (Watch(EURO, 1, 4), Watch(POUND, 2, 4)), 0.72, "fade", 7, 0.9,
    (
        "A quiet night, and {price} is just {behind} the range of {low} to {high}. Looking for the midpoint.",
        "The push to {price} found no follow-through. Fading it, with a stop past the spike at {stop}.",
        "RSI is {rsi} on thin volume. Such a stretch usually returns to the midpoint before London opens.",
        "Nothing on the calendar explains the move to {price}. Taking the other side, for {target}.",
        "A probe outside {low} to {high}, which looks like a hunt for stops. The target is toward the midpoint.",
    ),
    confidence=0.66, risk=100, stop=0.16, hold=20, framework="Fade the edge",
)
PULLBACK = Strategy(
    "Pullback", BOT, (Watch(INDEX, 9, 3),), 0.4, "pullback", 9, 1.6,
    (
        "The day's trend is {way}, and an hour's pullback has brought the price to {price}. Wrong beyond {stop}.",
        "A shallow retracement stalled at {price}, with RSI back at {rsi}. Joining the move.",
        "The first test since the trend turned {way}. The stop at {stop} is outside the noise.",
    ),
    confidence=0.48, framework="Trend and retest",
)
TREND = Strategy(
    "WeeklyTrend", ASSISTANT, (Watch(BITCOIN, 13, 6),), 0.1, "pullback", 9, 2.5,
    (
        "Bitcoin is heading {way}, and {price} holds the retest. Sized for a wide stop at {stop}.",
        "You asked for a pullback before adding, and this is one: {price}, with {target} as the next level.",
    ),
    stop=0.6, hold=92,
)
ON_PAPER = Strategy(
    "NewsDrift", BOT, (Watch(INDEX, 14, 2),), 0.12, "break", 9, 1.5,
    (
        "On trial. The first reaction to the release has held for 15 minutes at {price}.",
        "On trial. The number moved the index {beyond} {edge}, and it has not been faded.",
    ),
    mode="paper",
)
PERPS = Strategy(
    "FundingFlip", ASSISTANT, (Watch(ETHER_PERP, 8, 4),), 1, "fade", 10, 1.5,
    (
        "Funding changed sign while open interest kept rising. Entering at {price} against the crowded side.",
        "The crowd is paying to hold a move that has stalled at {price}. Wrong at {stop}.",
    ),
    stop=0.5, hold=60, framework="Crowded funding",
)
PATIENT = Strategy(
    "Discretionary", OWNER, (Watch(POUND, 8, 4),), 0.3, "pullback", 11, 1.7,
    (
        "Marked {price} before the open and let it come to me.",
        "The trend is {way} and this is the first proper dip. Stop at {stop}, then hands off.",
        "Missed the first leg and waited an hour for the retest. It felt too slow, which is usually good.",
        "Cable respected this level yesterday too. Half an eye on {target}.",
    ),
    tags=("by the plan",),
)
CHASING = replace(
    PATIENT, watches=(Watch(INDEX, 14, 3),), chance=0.17, setup="break", wins=5, reward=1.2, risk=170, tags=("chased",),
    reasons=(
        "It was already running when I sat down, and I hit the button at {price}.",
        "My level was {edge}. I did not get it, and paid {price} anyway.",
        "Flat all morning and annoyed about it. Not on my list.",
        "Everyone in the chat was in. No real plan beyond the stop.",
    ),
)

# The breakouts that a filter stops. A wide spread marks false ones, and the news filter throws good ones away.
BLOCKED = {
    "max_spread": replace(BREAKOUT, watches=(Watch(GOLD, 6, 2),), chance=0.4, wins=5, foresight=-0.7),
    "news_window": replace(BREAKOUT, watches=(Watch(INDEX, 12, 2),), chance=0.4, foresight=0.75),
    "min_volume": replace(BREAKOUT, watches=(Watch(GOLD, 17, 2),), chance=0.1, wins=8, foresight=0),
}

# By how a trade ended: why it was closed, and what may be learned. Many trades teach nothing.
ENDINGS = {
    "clean win": (
        ("Target reached.", "Filled at the target after {held}.", "It went straight to {target}."),
        ("", "", "The good ones barely look back: this was never more than {worst}R against me.",
         "Nothing to change. The entry, the stop and the size were all as planned."),
    ),
    "hard win": (
        ("Target reached, after a scare.", "It came within reach of the stop first, then ran to {target}."),
        ("", "It went {worst}R against me first. A tighter stop would have lost this one.",
         "Leaving it alone for {held} was the whole trade."),
    ),
    "quick stop": (
        ("Stopped out within {held}.", "It reversed at once.", "Stopped out before it got going."),
        ("", "", "Wrong from the first bar. One more close would have kept me out.",
         "The loss was the planned one.", "The entry was at the very end of the move."),
    ),
    "gave back": (
        ("Stopped out, after being {best}R ahead.", "It turned short of {target} and went to the stop."),
        ("", "It was {best}R ahead and I kept none of it. Test moving the stop to the entry.",
         "The target asked for more than the session had to give."),
    ),
    "slow stop": (
        ("Stopped out after {held}.", "It drifted to the stop.", "The level at {stop} did not hold."),
        ("", "", "It was never more than {best}R ahead. That was the sign to leave early.",
         "A fair setup that lost. No change."),
    ),
    "time": (
        ("Closed on time, with neither level reached.", "Out after {held}, as the rule says."),
        ("", "", "Its best was {best}R. The target was too far for a day like this.",
         "It tied up risk for {held} and decided nothing."),
    ),
}
# fmt: on
