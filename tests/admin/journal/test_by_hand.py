from datetime import UTC, datetime
from decimal import Decimal

import pytest

from memory.models import Plan, Trade
from tests.admin.journal.forms import as_shown, errors, save
from tests.support import text_of
from tests.support.agreement import assert_all_agree
from tests.support.witnesses import brokers_row, link_named

TRADE, PLAN, FIRST = "/admin/record-trade/", "/admin/record-plan/", "T-2026-0001"
ENTRY = {"symbol": "aapl", "direction": "short", "lot_size": "10", "price": "200", "stop": "204", "reasoning": "Gap."}
EXIT = {"exit_price": "192", "exit_timestamp": "2026-03-10T11:00", "pnl": "78", "fees": "2", "lessons": "Hold on."}
CLOSED = ENTRY | EXIT | {"timestamp": "2026-03-10T09:30"}


@pytest.mark.parametrize(("zone", "hour"), [("America/New_York", 13), ("broker", 6)])
def test_a_closed_trade_is_read_in_the_accounts_zone_and_is_hindsight(noon, desk, browse, zone, hour):
    desk.configure(timezone=zone)
    assert save(browse, TRADE, **CLOSED).redirect_chain == [(f"/trades/default/{FIRST}/", 302)]
    trade = desk.trade(FIRST)
    assert (trade.opened_at, trade.closed_at.hour) == (datetime(2026, 3, 10, hour, 30, tzinfo=UTC), hour + 2)
    assert (trade.symbol, trade.net_pnl, trade.fees, trade.r) == ("AAPL", 78, 2, Decimal("1.95"))
    assert (trade.sealed, trade.origin, trade.lessons) == (False, "manual", "Hold on.")


def test_an_open_trade_is_sealed_and_is_closed_from_its_page(noon, desk, browse):
    page = save(browse, TRADE, **ENTRY | {"symbol": "BTC-PERP", "timestamp": "2026-03-18T11:59:30"})
    trade = desk.trade(FIRST)
    assert (trade.status, trade.sealed, trade.domain) == ("open", True, "learning")
    form, size = link_named(page, "Record its exit"), desk.size
    for _ in range(2):
        assert f"Closed {FIRST}" in text_of(save(browse, form, exit_price="200", pnl="0"))
    assert (desk.trade(FIRST).result, desk.trade(FIRST).closed_at, desk.size) == ("breakeven", noon, size + 1)


def test_a_trade_with_no_strategy_reasoning_or_confidence_is_read_like_any_other(noon, desk, bot, browse):
    save(browse, TRADE, **CLOSED | {"reasoning": ""})
    assert bot.get(f"/audit/decision-record/{FIRST}")["success"]
    assert FIRST in str(bot.recall(symbol="AAPL"))
    assert_all_agree(desk, bot, browse)


def test_a_brokers_record_of_the_same_trade_counts_once(noon, desk, bot, browse):
    brokers_row(desk)
    times = {"timestamp": "2026-02-02T10:00", "exit_timestamp": "2026-02-02T11:00"}
    gold = {"symbol": "XAUUSD", "direction": "long", "lot_size": "0.1", "price": "2000", "exit_price": "2010"}
    assert "linked to the broker's trade ROW-7" in text_of(save(browse, TRADE, **gold, **times, pnl="100"))
    assert bot.shown("trade_id", "net_pnl") == [(FIRST, 97)]


def test_a_brokers_trade_is_not_closed_by_hand(noon, desk, browse):
    brokers_row(desk)
    assert "only its broker's record" in text_of(save(browse, "/admin/close-trade/?trade=ROW-7", exit_price=1, pnl=1))


def test_one_form_records_once_and_another_that_says_the_same_records_again(noon, desk, browse):
    sent = as_shown(browse.get(TRADE)) | CLOSED
    assert [browse.post(TRADE, sent).url for _ in range(2)] == [f"/trades/default/{FIRST}/"] * 2
    save(browse, TRADE, **CLOSED)
    assert Trade.objects.current().count() == 2


def test_a_trade_over_a_limit_or_against_its_prices_is_recorded_with_a_warning(noon, desk, browse):
    desk.limit(max_lot_size=5)
    shown = text_of(save(browse, TRADE, **CLOSED | {"pnl": "-78"}))
    assert "Recorded as a breach" in shown
    assert "The P&L contradicts its own prices" in shown
    assert desk.trade(FIRST).breached


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        (CLOSED | {"pnl": ""}, "A closed trade needs this"),
        (CLOSED | {"exit_timestamp": "2026-03-10T09:00"}, "after the entry, which was at 2026-03-10 09:30:00"),
        (CLOSED | {"exit_timestamp": "2026-03-18T09:00"}, "On the account's clock it is 2026-03-18 08:00"),
        (CLOSED | {"timestamp": "2026-03-08T02:30"}, "may not exist"),
        (CLOSED | {"lot_size": "0"}, "greater than 0"),
        (ENTRY | {"reasoning": ""}, "Say why you took it"),
    ],
)
def test_a_refused_trade_records_nothing_and_keeps_what_was_typed(noon, desk, browse, typed, reason):
    desk.configure(timezone="America/New_York")
    size, refused = desk.size, save(browse, TRADE, **typed)
    assert reason in errors(refused)
    assert (desk.size, {name: as_shown(refused).get(name, "") for name in typed}) == (size, typed)


def test_a_plan_with_a_price_triggers_for_an_agent_until_it_is_ended(noon, desk, bot, browse):
    def triggered(price):
        return len(bot.get("/owm/plans", symbol="XAUUSD", price=price)["triggered"])

    sent = as_shown(browse.get(PLAN)) | {"symbol": "xauusd", "price_above": "2100", "then": "{Buy} the retest"}
    for _ in range(2):
        assert "price is above 2100, then {Buy} the retest" in text_of(browse.post(PLAN, sent, follow=True))
    assert [triggered(2099), triggered(2101)] == [0, 1]
    form = "/admin/end-plan/" + link_named(browse.get("/admin/end-plan/?next=/activity/"), "End this plan")
    assert save(browse, form, reason="Carried out.").redirect_chain == [("/activity/", 302)]
    assert (Plan.objects.current().get().end_reason, triggered(2101)) == ("Carried out.", 0)


def test_a_plan_needs_something_to_wait_for(noon, desk, browse):
    assert "Say what the plan waits for" in errors(save(browse, PLAN, then="Buy."))
    assert "Name the symbol" in errors(save(browse, PLAN, then="Buy.", price_below="5"))
    assert "No price is both" in errors(save(browse, PLAN, then="Buy.", symbol="A", price_below="5", price_above="6"))
    assert "is a reminder" in text_of(save(browse, PLAN, then="Stand aside.", when="The Fed speaks"))
    assert browse.get("/admin/end-plan/?plan=none").status_code == 404
