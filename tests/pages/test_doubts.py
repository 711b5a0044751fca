import random
from datetime import timedelta

import pytest

from audit import clock
from memory.performance.doubts import Doubts
from memory.recording.linking import keep_apart, link
from memory.replay.rebuild import rebuild
from tests.support import START, document, fill, text_of
from tests.support.first_release import old_row
from tests.support.witnesses import CALL, agents_trade, brokers_row, rows_in

SECTIONS = {"pairs", "old", "contradictions", "disagreements", "expired"}


@pytest.fixture
def troubled(desk, bot, feed):
    agents_trade(bot, "twice")
    brokers_row(desk, "1", minutes_later=30)
    agents_trade(bot, "linked", day=3)
    brokers_row(desk, "2", day=3)
    bot.decide(trade_id="odd", price=2891.5)
    bot.close("odd", 500, exit_price=2870)
    old_row(desk, "ROW-old", "MESH6", 1, 6000, 6010, 10)
    feed.fills(fill(1, "buy", 2, 1.5, symbol=CALL, market="option"))


def ids_on(response):
    return set(document(response).xpath("//@id"))


def test_a_sound_account_has_no_such_section_or_notice(desk, bot, browse):
    agents_trade(bot)
    brokers_row(desk, net=100)
    assert not ids_on(browse.get("/audit/")) & SECTIONS
    assert "Doubtful" not in text_of(browse.get("/audit/"))
    assert "doubt-notice" not in ids_on(browse.get("/activity/"))
    assert "findings" not in ids_on(browse.get("/audit/period/"))


def test_audit_lists_each_and_the_risk_report_counts_them(troubled, browse):
    expected = {
        "pairs": "+97.00 USD The decision is 30 min before the entry.",
        "old": "with a multiplier of 1. Correct it ≈ +10.00 USD",
        "contradictions": "A long from 2891.5 to 2870 loses, and its P&L was reported as +500.00.",
        "disagreements": "+100.00 USD +97.00 USD",
        "expired": "Long 2 at 1.5 2026-02-20",
    }
    for section, shown in expected.items():
        for query in ({}, {"section": section}):
            [row] = rows_in(browse.get("/audit/", query), section)
            assert shown in " ".join(row)
    assert not ids_on(browse.get("/audit/", {"mode": "paper"})) & SECTIONS
    counts = document(browse.get("/audit/period/")).xpath("//*[@id='findings']/b/text()")
    assert counts == ["1"] * 5


def test_activity_marks_the_trades_and_warns_only_of_what_it_shows(troubled, browse):
    marks = document(browse.get("/activity/")).xpath("//span[@class='doubt']/text()")
    assert sorted(marks) == ["May be misread", *["May count twice"] * 2, "P&L against its prices", "Past expiry"]

    def notice(**query):
        return document(browse.get("/activity/", query)).xpath("//*[@id='doubt-notice']/a/text()")

    assert notice() == ["a trade may be counted twice", "an old trade may have been misread"]
    assert notice(symbol="MESH6") == ["an old trade may have been misread"]
    assert notice(start="2026-02-04") == []


def test_the_trade_page_shows_both_witnesses(troubled, browse):
    response = browse.get("/trades/default/ROW-2/", follow=True)
    assert response.redirect_chain == [("/trades/default/linked/", 302)]
    assert rows_in(response, "witnesses") == [
        ["Size", "0.1", "0.1"],
        ["Entry", "2,000", "2,000.2"],
        ["Exit", "2,010", "2,010"],
        ["Fees", "—", "1.00 USD"],
        ["Net P&L", "+100.00 USD", "+97.00 USD"],
    ]
    for part in ("only this decision fits", "no manual origin and no Frameworks", "Linked linked and ROW-2"):
        assert part in text_of(response)


def test_an_outcome_does_not_pass_for_the_brokers_while_the_fills_are_open(bot, feed, browse):
    bot.decide(trade_id="a", symbol="ACME", market="stock", lot_size=2, price=10, timestamp=START.isoformat())
    feed.fills(fill(1, "buy", 2, 10.01, trade_id="a"))
    bot.close("a", 4, exit_price=12)
    assert rows_in(browse.get("/trades/default/a/"), "witnesses")[-1] == ["Net P&L", "+4.00 USD", "—"]


def test_the_trade_page_warns(troubled, browse):
    odd = text_of(browse.get("/trades/default/odd/"))
    assert "Its P&L contradicts its own prices: a long from 2891.5 to 2870 loses" in odd
    assert "No grade" in odd
    assert "the same trade as the broker's ROW-1" in text_of(browse.get("/trades/default/twice/"))
    assert "its figures may be wrong" in text_of(browse.get("/trades/default/ROW-old/"))
    option = text_of(browse.get("/trades/default/fill:1/"))
    for part in ("Multiplier100 from the catalogue", "Strike200 call on AAPL", "Expiry2026-02-20"):
        assert part in option


def test_a_view_of_the_past_has_the_doubts_of_that_time(request, browse):
    with clock.stopped_at(START + timedelta(days=1)):
        desk = request.getfixturevalue("open_desk")("then")
        agents_trade(desk.agent("scout"))
        brokers_row(desk, minutes_later=30)
        desk.agent("relay", "feed").fills(fill(1, "buy", 2, 1.5, symbol=CALL, market="option"))
    link(trade_id="a", other_id="ROW-7", **desk.by_owner)
    assert ids_on(browse.get("/audit/?account=then")) & SECTIONS == {"disagreements", "expired"}
    assert ids_on(browse.get("/audit/?account=then&as_of=2026-02-04")) & SECTIONS == {"pairs"}


def test_a_decision_that_comes_after_an_addition_is_in_doubt_and_one_in_another_symbol_is_not(desk, bot, feed):
    def pairs():
        return [(pair.decision.key, pair.broker.is_addition) for pair in Doubts(desk.account, "live").pairs]

    added = (START + timedelta(days=5)).isoformat()
    feed.fills(fill(1, "buy", 2, 10), fill(2, "buy", 3, 10, time=added))
    assert pairs() == []
    bot.decide(trade_id="other", symbol="ZETA", market="stock", lot_size=1, price=10, timestamp=added)
    assert pairs() == []
    bot.decide(trade_id="same", symbol="ACME", market="stock", lot_size=1, price=10, timestamp=added)
    assert pairs() == [("same", True)]


def test_pairs_that_follow_the_ledger_are_those_of_a_fresh_search(desk, bot):
    def pairs():
        return sorted((pair.decision.key, pair.broker.key) for pair in Doubts(desk.account, "live").pairs)

    chance = random.Random(1)
    for number in range(30):
        day, known = chance.randrange(12) / 2, pairs()
        if known and number % 5 == 4:
            decision_id, broker_id = chance.choice(known)
            chance.choice([link, keep_apart])(trade_id=decision_id, other_id=broker_id, **desk.by_owner)
        elif chance.random() < 0.5:
            agents_trade(bot, f"a{number}", day=day)
        else:
            brokers_row(desk, f"b{number}", net=number, minutes_later=20 + number, day=day)
    followed = pairs()
    rebuild(desk.account)
    assert followed
    assert followed == pairs()
