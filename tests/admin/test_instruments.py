import pytest

from tests.support import OMIT, START, fill, text_of
from tests.support.witnesses import CALL, agents_trade, link_named, press, rows_in

SPLITS, EXPIRED = "/admin/splits/", "/admin/expired-options/"


def test_each_spelling_shows_its_multiplier_and_where_that_comes_from(desk, feed, browse):
    desk.configure(multipliers={"MNQ": "3"})
    feed.fills(*(fill(n, "buy", 1, 100, symbol=name, market=OMIT) for n, name in enumerate(["MES 03-26", "MNQH6"])))
    agents_trade(desk.agent("scout"))
    response = browse.get("/admin/instruments/")
    assert [(row[0], row[3], row[4]) for row in rows_in(response, "instruments")] == [
        ("MES 03-26", "5 From the catalogue", "USD"),
        ("MNQH6", "3 The account's own", "USD"),
        ("XAUUSD", "Unknown Only a stated P&L counts", "USD"),
    ]
    assert "point value" in text_of(browse.get(link_named(response, "the account's Contracts")))


def test_a_split_is_recorded_in_the_accounts_zone_and_voided(desk, feed, browse):
    desk.configure(timezone="America/New_York")
    feed.fills(fill(1, "buy", 10, 400))
    response = press(browse, SPLITS, "Record", symbol="acme", time="2026-02-03T09:30", new="4", old="1")
    assert rows_in(response, "splits")[0][1:3] == ["4 for 1", "2026-02-03 09:30"]
    assert desk.entries()[-1].occurred_at.hour == 14
    assert feed.shown("quantity", "entry_price") == [(40, 100)]
    assert "Split of 4 for 1" in text_of(browse.get("/trades/default/fill:1/"))
    press(browse, SPLITS, "Void", reason="Another share.")
    assert feed.shown("quantity", "entry_price") == [(10, 400)]
    [void] = rows_in(browse.get("/audit/?section=voids"), "voids")
    assert (void[1].endswith("of ACME"), void[2]) == (True, "Another share.")


@pytest.mark.parametrize(("changes", "message"), [({"new": "1"}, "nothing was split"), ({"old": "x"}, "number")])
def test_a_bad_split_is_explained(desk, browse, changes, message):
    given = {"symbol": "ACME", "time": "2026-02-03T09:30", "new": "4", "old": "1"} | changes
    assert message in text_of(press(browse, SPLITS, "Record", **given))
    assert desk.size == 1


@pytest.mark.parametrize("names", [{}, {"position_id": "9"}, {"trade_id": "mine"}])
@pytest.mark.parametrize(("side", "net"), [("buy", -301), ("sell", 299)])
def test_an_expired_option_is_closed_with_a_fill(feed, browse, side, net, names):
    feed.fills(fill(1, side, 2, 1.5, symbol=CALL, market="option", fee=1, **names))
    [trade_id] = feed.shown("trade_id")
    page = browse.get(f"/trades/default/{trade_id}/")
    assert "This option expired on 2026-02-20" in text_of(page)
    assert "Expiry of 2 at 0" in text_of(press(browse, link_named(page, "close it as worthless"), "Close as worthless"))
    assert feed.shown("trade_id", "net_pnl", "closed_at") == [(trade_id, net, "2026-02-20T21:00:00Z")]
    assert "not an open option" in text_of(browse.post(EXPIRED, {"trade_id": trade_id}))


def test_an_expired_option_with_no_fills_gets_an_outcome(bot, browse):
    bot.decide(symbol=CALL, lot_size=2, price=1.5, timestamp=START.isoformat())
    assert "for -300.00 USD" in text_of(press(browse, EXPIRED, "Close as worthless"))
    assert bot.shown("status", "net_pnl", "exit_price", "contradiction") == [("closed", -300, 0, None)]
