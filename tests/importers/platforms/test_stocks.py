import re

import pytest

from memory.errors import Invalid
from tests.importers.platforms.checks import EXPORTS, Export, check_export, nets
from tests.support import SHARED_DATA

NEW_YORK = {"timezone": "America/New_York"}
SCHWAB = "Date,Action,Symbol,Description,Quantity,Price,Fees & Comm,Amount"
FIDELITY = "Run Date,Account,Account Number,Action,Symbol,Description,Type,Price ($),Quantity,Fees ($),Amount ($)"
ROBINHOOD = "Activity Date,Process Date,Settle Date,Instrument,Description,Trans Code,Quantity,Price,Amount"
WEBULL = "Name,Symbol,Side,Status,Filled,Total Qty,Price,Avg Price,Time-in-Force,Placed Time,Filled Time"
HISTORY = "Account Trade History\n,Exec Time,Spread,Side,Qty,Pos Effect,Symbol,Exp,Strike,Type,Price,Net Price"
STATEMENT = (EXPORTS / "thinkorswim-every-section.csv").read_text()

FILES = [
    Export("thinkorswim-statement.csv", "thinkorswim-statement", {"USD": 100}, closed=1),
    # ACME 99.90, the spread 197, the put 49.34, /MES 89.60, the put on /ES 197.20, and 4.5/32 of /ZN less 6: 134.625
    Export("thinkorswim-every-section.csv", "thinkorswim-statement", {"USD": 767.665}, closed=7, open=1),
    # ACME 1039.98 - 1000, the puts 98.68, and DART 120 - 100
    Export("schwab-transactions.csv", "schwab-transactions", {"USD": 158.66}, closed=3),
    # 199.98 - 180 - 40.67
    Export("etrade-transactions.csv", "etrade-transactions", {"USD": -20.69}, closed=2),
    # Its total, less 2 of interest
    Export("etrade-activity.csv", "etrade-transactions", {"USD": 187.92}, closed=2),
    # Its last balance, less the deposit
    Export("fidelity-history.csv", "fidelity-history", {"USD": 197.65}, closed=3),
    Export("robinhood-activity.csv", "robinhood-activity", {"USD": 99.86}, closed=1),
    # 45 - 37.50 - 20.08
    Export("robinhood-endings.csv", "robinhood-activity", {"USD": -12.58}, closed=2),
    Export("webull-spread.csv", "webull-orders", {"USD": 0}, closed=0, open=2),
    Export("webull-sell-of-earlier-holding.csv", "webull-orders", {"USD": 0}, closed=1, open=1),
    Export("webull-with-fees.csv", "webull-orders", {"USD": 17.98}, closed=1),
    Export("webull-statement.csv", "webull-trade-records", {"USD": 9.77}, closed=1),
    Export("webull-trade-records.csv", "webull-trade-records", {"AUD": 39}, closed=1),
    Export("tastytrade-option.csv", "tastytrade-transactions", {"USD": 118.73}, closed=1, options={}),
    # The sum of Total, less the deposit and the interest
    Export("tastytrade-transactions.csv", "tastytrade-transactions", {"USD": 590.4}, closed=5),
    # 100 - 2.28, and 10 - 0.03
    Export("tastyworks-transactions.csv", "tastytrade-transactions", {"USD": 107.69}, closed=2),
    Export("tradestation-regulatory-fees.csv", "tradestation-executions", {"USD": 41.29}, closed=1),
    Export("tradestation-activity.csv", "tradestation-activity", {"USD": 195.91}, closed=1),
    # Copper, in cents: 100 - 4.48. /MES: 50 - 1.74
    Export("tradestation-futures.csv", "tradestation-futures", {"USD": 143.78}, closed=2),
    Export("tradestation-orders.csv", "tradestation-orders", {"USD": 18}, closed=1),
]


def load(desk, *lines, **options):
    return desk.load("\n".join([*lines, ""]), **NEW_YORK | options)


def warned(report, words):
    return [warning for warning in report["warnings"] if words in warning]


@pytest.mark.parametrize("export", FILES, ids=str)
@pytest.mark.typical
def test_an_export_gives_its_net_however_it_was_saved(desk, bot, export):
    check_export(desk, bot, export)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("thinkorswim-statement.csv", {"map": ["time=Exec Time,side=Side"]}),
        ("tradestation-regulatory-fees.csv", {"map": ["date=T/D,time=Exec Time,side=Side"]}),
        ("tastytrade-option.csv", {"map": ["side=Action"]}),
        ("robinhood-activity.csv", {"map": ["date=Activity Date,side=Trans Code,clock=16:00,quantity=Quantity"]}),
        ("webull-spread.csv", {"map": ["time=Filled Time,price=Avg Price"]}),
        ("webull-sell-of-earlier-holding.csv", {"map": ["time=Filled Time,price=Avg Price"], "market": "stock"}),
    ],
)
def test_a_map_that_was_once_needed_changes_nothing(desk, name, options):
    mapped, plain = desk.load(EXPORTS / name, **NEW_YORK, **options), desk.load(EXPORTS / name, **NEW_YORK)
    assert (plain["duplicates"], plain["recorded"], plain["conflicts"]) == (mapped["recorded"], 0, 0)
    assert not warned(mapped, "--map")


@pytest.mark.parametrize(
    "name", ["thinkorswim-every-section.csv", "etrade-transactions.csv", "tastytrade-transactions.csv"]
)
def test_a_deposit_is_recorded_and_interest_or_a_dividend_is_listed(desk, name):
    report = desk.load(EXPORTS / name, **NEW_YORK)
    assert report["cash_movements"] == 1
    assert any(row["reason"].startswith("no trade") for row in report["skipped"])
    assert [warning for warning in report["warnings"] if "only a date" not in warning] == []


def test_a_trade_history_is_found_under_hundreds_of_orders(desk):
    order = ",,,RE #99,,,,,,,,49.00,STP,STD,\n"
    assert nets(load(desk, STATEMENT.replace(order, order * 900))) == {"USD": 767.665}


@pytest.mark.parametrize(
    "title",
    ["This document was exported from the paperMoney platform.", "Account Statement for D-1 (ira) since 3/15/26"],
)
def test_a_papermoney_statement_is_paper(desk, title):
    assert load(desk, title, STATEMENT)["mode"] == "paper"


def test_the_legs_of_a_spread_share_its_time_and_its_costs(desk, bot):
    load(desk, STATEMENT)
    legs = [leg for leg in bot.shown("symbol", "opened_at", "net_pnl") if leg[0].startswith("SPX")]
    assert len({opened_at for _, opened_at, _ in legs}) == 1
    assert sorted(net for _, _, net in legs) == [-401.5, 598.5]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('-0.10,,"5,100.00"', '-0.10,,"5,000.00"', "would change by -100.00"),
        (",3/16/26 10:30:00,STOCK,SELL,-100,TO CLOSE,ACME,,,STOCK,51.00,51.00,LMT\n", "", "not in its Account Trade"),
    ],
)
def test_a_trade_history_is_held_to_the_cash_balance(desk, old, new, words):
    report = load(desk, STATEMENT.replace(old, new))
    assert (report["reconciled"], words in report["warnings"][0]) == (False, True)


def test_a_statement_says_what_it_could_not_charge_or_read(desk):
    text = re.sub(".*BOLT 100 20 MAR.*\n", "", STATEMENT).replace(
        'DOI,="106",QUALIFIED DIVIDEND~ACME', 'RAD,="106",MANDATORY - EXCHANGE 5 ACME'
    )
    report = load(desk, text)
    assert warned(report, "costs of trades in BOLT")
    assert warned(report, "MANDATORY - EXCHANGE")


def test_cash_entries_alone_give_all_but_spreads(desk):
    cash = STATEMENT.partition("Account Order History")[0]
    with pytest.raises(Invalid, match=r"row 10: .* price of each leg"):
        load(desk, cash)
    report = load(desk, re.sub(".*SPX.*\n", "", cash))
    assert (report["format"], nets(report)) == ("thinkorswim-cash-balance", {"USD": 767.665 - 197})


@pytest.mark.parametrize(
    ("contract", "bought", "sold", "net"),
    [
        ("/ZCN26,JUL 26,,FUTURE", "450'2", "451'6", 75),  # 1.5 cents at 50
        ("/ZBM26 1/1000 24 APR 26,/OZBK26,118,CALL", "0''32", "1''00", 500),
        ("/ESM26 1/50 MAR 26 (Wk4),/EW4H26,5100,CALL", "2.00", "3.00", 50),
        ("CL,,,STOCK", "80.00", "81.00", 1),
        ("EUR/USD,,,FOREX", "1.1000", "1.2000", 0.1),
    ],
)
def test_thinkorswim_prices_each_kind_of_contract(desk, contract, bought, sold, net):
    sale = f",3/17/26 10:00:00,SINGLE,SELL,-1,TO CLOSE,{contract},{sold},"
    report = load(desk, HISTORY, sale, f",3/16/26 10:00:00,SINGLE,BUY,+1,TO OPEN,{contract},{bought},")
    assert (nets(report), warned(report, "taken as shares")) == ({"USD": net}, [])


@pytest.mark.parametrize(("last", "net", "still_open"), [("TO CLOSE", 80, 0), ("TO OPEN", 50, 1)])
def test_a_close_of_more_than_was_bought_is_a_reversal_if_the_rest_is_closed(desk, last, net, still_open):
    report = load(
        desk,
        HISTORY,
        f",3/16/26 12:00:00,FUTURE,BUY,+1,{last},/MESM26,JUN 26,,FUTURE,5004.00,",
        ",3/16/26 11:00:00,FUTURE,SELL,-2,TO CLOSE,/MESM26,JUN 26,,FUTURE,5010.00,",
        ",3/16/26 10:00:00,FUTURE,BUY,+1,TO OPEN,/MESM26,JUN 26,,FUTURE,5000.00,",
    )
    assert (nets(report), report["open_trades"]) == ({"USD": net}, still_open)


def test_a_row_counts_on_the_day_that_it_is_as_of(desk, bot):
    load(desk, SCHWAB, "03/18/2026 as of 03/16/2026,Buy,ACME,,1,$5.00,,-$5.00")
    assert bot.shown("opened_at")[0].startswith("2026-03-16")


@pytest.mark.parametrize("is_turned", [False, True])
def test_fills_of_one_day_keep_their_order(desk, bot, is_turned):
    rows = [
        "3/17/2026,,,ACME,Acme,Buy,1,$30.00,($30.00)",
        "3/17/2026,,,ACME,Acme,Sell,1,$12.00,$12.00",
        "3/17/2026,,,ACME,Acme,Buy,1,$10.00,($10.00)",
    ]
    turned = ["3/16/2026,,,BOLT,Bolt,Buy,1,$5.00,($5.00)", *rows[::-1]]
    assert nets(load(desk, ROBINHOOD, *(turned if is_turned else rows))) == {"USD": 2}


@pytest.mark.parametrize(
    "lines",
    [
        (SCHWAB, "03/20/2026,Buy,ACME,,5,$40.00,,-$200.00", "03/16/2026,Sell,ACME,,5,$50.00,,$250.00"),
        (ROBINHOOD, "3/20/2026,,,ACME,Acme,Buy,5,$40.00,($200.00)", "3/16/2026,,,ACME,Acme,Sell,5,$50.00,$250.00"),
        (FIDELITY, "03/20/2026,A,1,YOU BOUGHT,ACME,,Cash,40,5,,-200", "03/16/2026,A,1,YOU SOLD,ACME,,Cash,50,-5,,250"),
    ],
)
def test_a_sale_of_an_earlier_holding_is_no_short(desk, bot, lines):
    assert warned(load(desk, *lines), "no known cost (ACME)")
    assert bot.shown("direction", "status") == [("long", "closed"), ("long", "open")]


def test_a_corrected_trade_replaces_the_cancelled_one(desk):
    report = load(
        desk,
        FIDELITY,
        "03/20/2026,A,1,YOU SOLD ACME,ACME,,Cash,12,-10,,120",
        "03/18/2026,A,1,YOU BOUGHT CORRECTED CONFIRM as of 03/16/2026,ACME,,Cash,10,10,,-100",
        "03/18/2026,A,1,BUY CANCEL CANCELLED TRADE as of 03/16/2026,ACME,,Cash,10,-10,5,105",
        "03/16/2026,A,1,YOU BOUGHT ACME,ACME,,Cash,10,10,5,-105",
    )
    assert (nets(report), report["open_trades"], [row["row"] for row in report["skipped"]]) == ({"USD": 20}, 0, [4, 5])


def test_the_cancellation_of_a_trade_that_is_not_listed_gets_a_warning(desk):
    report = load(desk, SCHWAB, "03/18/2026,Cancel Buy,ACME,,5,$10.00,,$50.00")
    assert (report["fills"], len(warned(report, "cancels trades in ACME"))) == (0, 1)


@pytest.mark.parametrize(
    ("action", "words", "splits"),
    [
        ("Stock Split,ACME,,30,,,", "taken as 4 for 1", 1),
        ("Stock Split,ACME,,7.77,,,", "what is held of ACME", 0),
        ("Stock Split,BOLT,,30,,,", "what is held of BOLT", 0),
        ("Reverse Split,ACME,,1,,,", "what is held of ACME", 0),
        ("Stock Merger,ACME,,-10,,,", "what is held of ACME", 0),
        ("Options Frwd Split,ACME 04/17/2026 50.00 C,,1,,,", "what is held of ACME 04/17/2026", 0),
    ],
)
def test_a_change_of_holdings_is_never_silent(desk, action, words, splits):
    report = load(desk, SCHWAB, f"03/18/2026,{action}", "03/16/2026,Buy,ACME,,10,$50.00,,-$500.00")
    assert (len(warned(report, words)), report["splits"]) == (1, splits)


def test_shares_that_move_within_the_account_need_no_warning(desk):
    report = load(desk, SCHWAB, "03/18/2026,Journal,ACME,,10,,,", "03/18/2026,Journal,ACME,,-10,,,")
    assert (len(report["skipped"]), report["warnings"]) == (2, [])


def test_a_bonds_price_is_a_percentage(desk):
    sale = "03/20/2026,Sell,000000AA1,A NOTE,10000,$99.50,,$9990.00"
    assert nets(load(desk, SCHWAB, sale, "03/16/2026,Buy,000000AA1,A NOTE,10000,$99.00,,-$9935.00")) == {"USD": 50}


def test_an_amount_that_is_only_rounded_adds_no_cost(desk, bot):
    sale = "03/20/2026,Sell,ACME,,3,$11.00,$0.01,$32.99"
    assert nets(load(desk, SCHWAB, sale, "03/16/2026,Buy,ACME,,3,$10.0011,,-$30.00")) == {"USD": 2.9867}


def test_fidelitys_accounts_are_not_netted(desk):
    lines = (
        FIDELITY,
        "03/20/2026,Roth,X2,YOU BOUGHT,ACME,,Cash,40,5,,-200",
        "03/16/2026,Own,X1,YOU BOUGHT,ACME,,,5,5,,-25",
    )
    with pytest.raises(Invalid, match="'X2', 'X1'"):
        load(desk, *lines)
    assert load(desk, *lines, source_account="X1")["fills"] == 1


def test_the_legs_of_a_webull_spread_may_leave_the_time_to_it(desk):
    spread = "ACME Vertical,,Buy,Filled,1,1,@1.00,1.00,DAY,03/16/2026 10:00:00 EDT,03/16/2026 10:00:01 EDT"
    legs = ",ACME260320C00050000,Buy,,1,1,,3.00,,,", ",ACME260320C00055000,Sell,,1,1,,2.00,,,"
    assert load(desk, WEBULL, spread, *legs)["fills"] == 2
    with pytest.raises(Invalid, match="row 2: Symbol is empty, and no legs"):
        load(desk, WEBULL, spread)


def test_an_option_that_is_not_named_is_not_taken_for_its_shares(desk):
    with pytest.raises(Invalid, match="row 2: Description must name an option"):
        load(desk, ROBINHOOD, "3/16/2026,,,ACME,Acme,BTO,2,$1.00,($200.06)")


def test_an_export_without_its_prices_is_refused(desk):
    with pytest.raises(Invalid, match="no column gives the price"):
        load(desk, (EXPORTS / "tradestation-regulatory-fees.csv").read_text().replace("Price", "Px"))


@pytest.mark.realdata
def test_a_real_robinhood_report(desk, bot):
    report = desk.load(SHARED_DATA / "platforms/robinhood/activity.csv", **NEW_YORK)
    options = [trade for trade in bot.shown("market", "status", "net_pnl") if trade[0] == "option"]
    assert (report["fills"], {status for _, status, _ in options}) == (79, {"closed"})
    assert sum(net for _, _, net in options) == pytest.approx(1525.32)


@pytest.mark.realdata
def test_real_webull_orders(desk):
    report = desk.load(SHARED_DATA / "platforms/webull/Webull_Orders_Records.csv", **NEW_YORK)
    # 17 symbols do not net to 0, but AUR was sold from an earlier holding.
    assert (report["rows_read"], report["fills"], report["open_trades"]) == (943, 840, 16)
    assert warned(report, "no known cost (AUR)")
    assert nets(report)["USD"] == pytest.approx(1469.91, abs=0.005)
