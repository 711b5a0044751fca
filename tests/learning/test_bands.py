"""What a strategy did by volatility and by ATR."""

from decimal import Decimal

import pytest

from memory.journal.atr_bands import atr_band
from tests.support import text_of


@pytest.mark.anywhere
@pytest.mark.parametrize(
    ("atr", "band"),
    [("40", "40 to 60"), ("39.99", "30 to 40"), ("99.9", "80 to 100"), ("0.0072", "0.006 to 0.008"), ("0", "")],
)
def test_bands_lie_between_round_numbers(atr, band):
    assert atr_band(Decimal(atr)) == band


@pytest.fixture
def traded(bot):
    for pnl in [10] * 8 + [-10] * 2:
        bot.trade(pnl, context={"atr": 45, "volatility": "high"})
    bot.trade(-10, session="asian", context={"atr": 50, "volatility": "high"})
    bot.trade(-10, context={"atr": 25, "volatility": "low"})
    bot.trade(-10, symbol="US500", context={"atr": 45})


def test_each_band_has_its_record_in_one_instrument_and_in_each_session(bot, traded, browse):
    known = bot.get("/owm/semantic")["knowledge"]
    by_atr = {(one["symbol"], one["atr_band"], one["session"]): one for one in known if one["atr_band"]}
    assert {about: (one["wins"], one["n"]) for about, one in by_atr.items()} == {
        ("US500", "40 to 60", None): (0, 1),
        ("US500", "40 to 60", "london"): (0, 1),
        ("XAUUSD", "20 to 30", None): (0, 1),
        ("XAUUSD", "20 to 30", "london"): (0, 1),
        ("XAUUSD", "40 to 60", None): (8, 11),
        ("XAUUSD", "40 to 60", "asian"): (0, 1),
        ("XAUUSD", "40 to 60", "london"): (8, 10),
    }
    assert by_atr["XAUUSD", "40 to 60", "london"]["proposition"] == (
        "Breakout on XAUUSD in the London session with a daily ATR of 40 to 60 won 8 of 10 trades (80.0%; 95% interval "
        "49.0% to 94.3%) and made 60.00 USD. It is one band of many, and luck alone makes some stand out."
    )
    assert len({one["memory_id"] for one in known}) == len(known)
    assert "In the London session in high volatility 10 80" in text_of(browse.get("/learned/strategies/?all=yes"))


def test_a_recall_gives_the_bands_that_it_asks_about(bot, traded):
    def about(*words, **asked):
        found = bot.recall(*words, memory_types=["semantic"], **asked)["memories"]
        return {(one["session"], one["volatility"] or one["atr_band"]): one["n"] for one in found}

    assert about() == {(None, None): 12}
    assert about("quiet") == {(None, None): 12, (None, "low"): 1}
    in_london = {(None, None): 12, ("london", None): 11, (None, "40 to 60"): 11, ("london", "40 to 60"): 10}
    assert about("London", context_atr_d1=41) == in_london
