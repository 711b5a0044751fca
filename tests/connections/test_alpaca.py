import json
import logging
from datetime import timedelta
from decimal import Decimal

import pytest

from audit import clock
from memory.connections import setup
from memory.connections.venues.alpaca.venue import Alpaca, AlpacaSettings
from memory.errors import Conflict
from memory.evaluation.runner import evaluate
from memory.models import Candle, CashMovement, Fill, Run, Trade, VoidedTrade
from memory.recording.voids import Void, void
from tests.connections.alpaca_stand_in import KEY, SECRET, AlpacaStandIn, day
from tests.support.agreement import assert_all_agree

CALL = "AAPL260306C00150000"
ACTIVITIES = "/v2/account/activities"


@pytest.fixture
def venue():
    with AlpacaStandIn() as stand_in:
        stand_in.post("CSD", day(-3), 50_000)
        yield stand_in


@pytest.fixture
def alpaca(venue, connect):
    return connect("alpaca", **venue.settings)


def agreeing(connection):
    report = connection.sync()
    assert (report.error, report.differences, report.agrees) == (None, [], True)
    return report


def nets():
    trades = Trade.objects.current().filter(status="closed").order_by("opened_at", "symbol")
    return [(trade.symbol, trade.net_pnl) for trade in trades]


def round_trips(venue, count, minutes_apart):
    """Three fills share each instant, so that pages of 100 part them. Each trip makes 3."""
    for number in range(count):
        at = day(0, number * minutes_apart)
        for side, quantity, price in (("buy", 1, 100), ("buy", 2, 100), ("sell", 3, 101)):
            venue.fill(side, quantity, price, at)


@pytest.mark.typical
def test_shares_options_and_coins_arrive_with_their_fees(venue, alpaca, desk):
    venue.fill("buy", 10, 150, day(0))
    venue.fill("sell", 10, 152, day(0, 30))
    venue.post("FEE", day(0), "-0.05", activity_sub_type="REG", description="REG fee for proceed of $1520")
    venue.fill("buy", 2, "1.50", day(1), CALL)
    venue.post("FEE", day(1), "-0.06", description="ORF fee for proceed of 2 contracts")
    venue.post("OPEXP", day(4), symbol=CALL, qty="-2")
    venue.fill("buy", 1, 2000, day(2), "ETH/USD")
    venue.post("CFEE", day(2), symbol="ETHUSD", qty="-0.0025", price="2000")
    venue.fill("sell", "0.9975", 2400, day(3), "ETH/USD")
    venue.post("CFEE", day(3), "-5.99")
    venue.fill("sell_short", 5, 300, day(3), "TSLA")
    venue.post("DIV", day(3), "7.20", symbol="MSFT", qty="9")
    venue.post("CSW", day(4), -1000)
    venue.marks["TSLA"] = 290

    report = agreeing(alpaca)

    assert (report.recorded, report.unchecked) == (9, [])
    assert nets() == [("AAPL", Decimal("19.95")), (CALL, Decimal("-300.06")), ("ETH/USD", Decimal("388.01"))]
    assert sorted(CashMovement.objects.current().values_list("amount", flat=True)) == [-1000, 50_000]
    assert "2026-02-27" in report.reach
    assert ["DIV" in warning for warning in report.warnings if "left out" in warning] == [True]
    size, cursor = desk.size, alpaca.health.state.cursor
    assert (agreeing(alpaca).duplicates, desk.size, alpaca.health.state.cursor) == (0, size, cursor)


@pytest.mark.slow
def test_a_fee_posted_the_next_day_joins_its_trade_and_voids_nothing(venue, alpaca, desk, bot, browse):
    venue.fill("buy", 10, 150, day(0))
    venue.fill("sell", 10, 152, day(0, 30))
    assert any("no regulatory fees yet" in warning for warning in agreeing(alpaca).warnings)
    key = Trade.objects.current().get().key
    bot.annotate(key, strategy="Gap")

    venue.post("FEE", day(0), "-0.05", activity_sub_type="REG")
    assert agreeing(alpaca).recorded == 0
    venue.post("FEE", day(0), "-0.02", activity_sub_type="TAF")
    agreeing(alpaca)

    assert (desk.trade(key).net_pnl, desk.trade(key).strategy) == (Decimal("19.93"), "Gap")
    assert not VoidedTrade.objects.exists()
    assert_all_agree(desk, bot, browse)
    assert browse.get("/audit/").status_code == 200


def voided(desk, name):
    return void(account=desk.account, actor=desk.actor, request=Void.parse({"id": name, "reason": "Wrong"}))


@pytest.mark.parametrize(("order", "between"), [(("I-0003", "I-0002"), "19.95"), (("I-0002", "I-0003"), "19.93")])
def test_voiding_the_import_of_a_late_fee_takes_it_back(venue, alpaca, desk, order, between):
    venue.fill("buy", 10, 150, day(0))
    venue.fill("sell", 10, 152, day(0, 30))
    agreeing(alpaca)
    for kind, amount in (("REG", "-0.05"), ("TAF", "-0.02")):
        venue.post("FEE", day(0), amount, activity_sub_type=kind)
        agreeing(alpaca)

    voided(desk, order[0])
    assert nets() == [("AAPL", Decimal(between))]
    last = voided(desk, order[1])

    assert (nets(), last.trades, last.net_pnl) == ([("AAPL", 20)], 1, {"USD": Decimal(between) - 20})


def test_a_late_fee_on_coins_is_voided_only_after_its_fill(noon, venue, alpaca, desk):
    venue.fill("buy", 2, 2000, noon - timedelta(hours=3), "ETH/USD")
    agreeing(alpaca)
    venue.post("CFEE", noon, posted=noon, symbol="ETHUSD", qty="-0.005", price="2000")
    agreeing(alpaca)

    with pytest.raises(Conflict, match="Void import I-0001 first"):
        voided(desk, "I-0002")
    assert [voided(desk, name).trades for name in ("I-0001", "I-0002")] == [1, 0]


def test_a_fee_in_coins_is_taken_before_it_is_posted(noon, venue, alpaca):
    venue.fill("buy", 2, 2000, noon - timedelta(hours=3), "ETH/USD")
    venue.held["ETHUSD"] -= Decimal("0.005")
    assert "not yet posted" in agreeing(alpaca).unchecked[0]

    venue.held["ETHUSD"] += Decimal("0.005")
    venue.post("CFEE", noon, posted=noon, symbol="ETHUSD", qty="-0.005", price="2000")

    assert agreeing(alpaca).unchecked == []
    assert Trade.objects.current().get().quantity == Decimal("1.995")


def test_dust_of_a_coin_is_no_difference(venue, alpaca):
    venue.fill("buy", 1, 60_000, day(0), "BTC/USD")
    venue.fill("sell", "0.995", 66_000, day(1), "BTC/USD")
    agreeing(alpaca)


def test_coins_bought_with_coins_are_named_as_not_compared(venue, alpaca):
    venue.fill("buy", 1, "0.03", day(0), "ETH/BTC")
    venue.held, venue.marks = {"ETHUSD": 1}, {"ETHUSD": 2000}
    assert "ETH/BTC trades one coin for another" in agreeing(alpaca).unchecked[0]


def test_a_split_and_an_assignment_leave_the_venues_positions(venue, alpaca):
    venue.fill("buy", 25, 560, day(0))
    agreeing(alpaca)
    venue.post("SPLIT", day(1), symbol="AAPL", qty="-25", description="REMOVE, From QTY:-25, To QTY:100")
    venue.post("SPLIT", day(1), symbol="AAPL", qty="100", description="ADD, From QTY:-25, To QTY:100")
    venue.fill("sell", 1, 2, day(1), CALL)
    venue.marks["AAPL"] = 141
    agreeing(alpaca)
    venue.post("OPASN", day(4), symbol=CALL, qty="1")
    venue.post("OPTRD", day(4), 15_000, symbol="AAPL", qty="-100", price="150")

    agreeing(alpaca)

    assert nets() == [("AAPL", 1000), (CALL, 200)]


def test_old_days_are_not_read_again_and_their_interest_counts_once(venue, alpaca):
    for number in range(0, 24, 3):
        venue.post("INT", day(number), "1.25")
        venue.fill("buy", 1, 100, day(number))
        assert agreeing(alpaca).recorded == 1 + (number == 0)
    venue.post("CSD", day(1), 700, posted=day(22))
    venue.post("DIV", day(1), 9, posted=day(22))

    assert agreeing(alpaca).recorded == 1

    venue.fill("buy", 1, 100, day(28))
    agreeing(alpaca), agreeing(alpaca)
    assert [one.query.get("after") for one in venue.requests if one.path == ACTIVITIES][-1] == "2026-03-23T00:00:00Z"


def test_a_deposit_counts_once_it_is_executed(venue, alpaca):
    row = venue.post("CSD", day(0), 300, status="pending")
    assert agreeing(alpaca).recorded == 1
    row["status"], venue.cash = "executed", venue.cash + 300
    assert agreeing(alpaca).recorded == 1


def test_a_missing_fill_and_a_missing_round_trip_are_named(venue, alpaca):
    venue.fill("buy", 10, 100, day(0))
    venue.rows.remove(venue.fill("buy", 3, 100, day(1)))
    venue.rows.remove(venue.fill("buy", 5, 40, day(1), "F"))
    venue.rows.remove(venue.fill("sell", 5, 42, day(2), "F"))

    assert alpaca.sync().differences == [
        "AAPL: the venue holds 13 long, and the ledger 10 long.",
        "Balance: the venue has 50,010.00 USD, and the ledger 50,000.00, a difference of +10.00.",
    ]


def test_a_fill_between_the_activities_and_the_positions_is_caught_up(venue, alpaca):
    def trade_once(request):
        if request.path == "/v2/positions" and not venue.held:
            venue.fill("buy", 1, 100, day(0))

    venue.fault_for = trade_once
    assert agreeing(alpaca).recorded == 2


@pytest.mark.parametrize("is_file_first", [True, False])
def test_a_file_and_a_sync_share_their_ids(venue, alpaca, desk, is_file_first):
    round_trips(venue, 2, 60)
    venue.post("FEE", day(0), "-0.03", activity_sub_type="REG")
    saved = json.dumps(venue.rows[::-1])
    steps = [lambda: desk.load(saved)["recorded"], lambda: agreeing(alpaca).recorded]

    assert [step() for step in steps[:: 1 if is_file_first else -1]] == [7, 0]
    assert sum(net for _, net in nets()) == Decimal("5.97")


def test_every_fill_arrives_once_through_faults(venue, alpaca, settings, monkeypatch, pauses):
    settings.SYNC_TIMEOUT = 0.3
    monkeypatch.setattr("memory.connections.venues.alpaca.venue.ROWS_IN_A_COMMIT", 100)
    round_trips(venue, 133, 180)
    venue.faults = {2: "429", 4: "503", 5: "hang", 7: "junk"} | dict.fromkeys(range(9, 14), "cut")

    first = alpaca.sync()
    second = agreeing(alpaca)

    assert "broke off" in first.error
    assert 0 < first.recorded < 400 == first.recorded + second.recorded
    assert 7 in pauses
    assert Fill.objects.current().count() == 399
    assert nets() == [("AAPL", 3)] * 133


@pytest.mark.parametrize("body", [{}, None, [1], [{"id": "1"}], [{"id": "1", "activity_type": "FILL", "qty": "x"}]])
def test_a_reply_of_another_shape_is_not_the_end_of_the_history(venue, alpaca, body):
    venue.instead[ACTIVITIES] = 200, body
    report = alpaca.sync()
    assert "cannot be read" in report.error
    assert (report.agrees, alpaca.health.state.cursor) == (None, {})


def test_a_page_that_never_ends_is_an_error(venue, alpaca):
    venue.instead[ACTIVITIES] = 200, [venue.post("INT", day(0), 1) for _ in range(100)]
    assert "same page" in alpaca.sync().error


def test_refused_keys_are_in_no_message_log_or_entry(venue, alpaca, desk, caplog):
    caplog.set_level(logging.DEBUG)
    agreeing(alpaca)
    venue.secret = "another"

    error = alpaca.sync().error

    assert error.startswith("Alpaca refused the keys (HTTP 401)")
    told = f"{error}{caplog.text}{[entry.body for entry in desk.entries()]}"
    assert KEY not in told
    assert SECRET not in told


def test_another_accounts_keys_do_not_carry_on_the_history(venue, alpaca):
    agreeing(alpaca)
    venue.id = "account-2"
    venue.fill("buy", 1, 100, day(0))
    assert "another Alpaca account" in alpaca.sync().error
    assert not Fill.objects.exists()


def test_a_paper_account_stays_apart_from_live_trades(venue, connect):
    venue.fill("buy", 1, 100, day(0))
    agreeing(connect("alpaca", mode="paper", **venue.settings))
    assert {one.mode for model in (Fill, CashMovement) for one in model.objects.current()} == {"paper"}


@pytest.mark.anywhere
@pytest.mark.parametrize(
    ("given", "mode"),
    [
        ({"key_id": "PK1"}, "paper"),
        ({"key_id": "AK1"}, "live"),
        ({"key_id": "X", "url": "https://paper-api.alpaca.markets/v2"}, "paper"),
    ],
)
def test_the_key_or_the_address_shows_a_paper_account(given, mode):
    assert Alpaca(AlpacaSettings.parse({"secret_key": "s"} | given), None).mode == mode


def test_trades_are_scored_on_the_venues_bars(noon, venue, alpaca, desk):
    venue.close = 110
    for symbol in ("AAPL", "ETH/USD", CALL):
        venue.fill("buy", 1, 100, noon - timedelta(days=2), symbol)

    agreeing(alpaca)
    evaluate(desk.account, "test")

    runs = Run.objects.current().filter(primary=True)
    assert [(run.value, run.quality) for run in runs] == [(pytest.approx(10), "complete")] * 3
    assert len({one.path for one in venue.requests if one.path.endswith("/bars")}) == 3


def test_bars_that_the_free_plan_withholds_come_with_the_next_hour(venue, connect):
    venue.close = 110
    venue.fill("buy", 1, 100, day(0))
    with clock.stopped_at(day(0, 65)):
        alpaca = connect("alpaca", **venue.settings)
        alpaca.sync()
    assert max(Candle.objects.values_list("ends", flat=True)) == day(0, 45).timestamp()
    with clock.stopped_at(day(0, 140)):
        alpaca.sync()
    assert Candle.objects.filter(ends__gt=day(0).timestamp()).count() == 8


def test_refused_bars_keep_the_fills(venue, alpaca):
    venue.fill("buy", 1, 100, day(0))
    venue.instead["/v2/stocks/bars"] = 403, {"message": "forbidden"}
    assert any(warning.startswith("No candles of AAPL") for warning in agreeing(alpaca).warnings)


def test_reading_again_adds_nothing(venue, alpaca):
    round_trips(venue, 3, 7000)
    venue.post("INT", day(0), 4)
    agreeing(alpaca)
    setup.ask_for_sync(**alpaca.named, again=True)
    assert agreeing(alpaca).recorded == 0
