from datetime import UTC, datetime

import pytest

from memory.errors import Invalid
from memory.models import Trade
from tests.importers.platforms.checks import EXPORTS, Export, check_export, nets

FILES = [
    # The sums of Net P&L over the closed trades
    Export("tradezella-trades.csv", "tradezella-trades", {"USD": 2143}, closed=2, open=1),
    Export("tradervue-trades.csv", "tradervue-trades", {"USD": 55.5}, closed=2, open=1),
    # 100 - 2.20 on shares, and 100 - 2.60 on calls
    Export("tradervue-executions.csv", "tradervue-executions", {"USD": 195.2}, closed=2),
]
TRADEZELLA, TRADERVUE, EXECUTIONS = ((EXPORTS / export.name).read_text() for export in FILES)


def trades():
    return list(Trade.objects.current().order_by("opened_at"))


@pytest.mark.parametrize("export", FILES, ids=str)
@pytest.mark.typical
def test_an_export_gives_its_net_however_it_was_saved(desk, bot, export):
    check_export(desk, bot, export)


def test_tradezella_keeps_its_words_and_a_bought_put_is_a_long(desk):
    assert desk.load(TRADEZELLA, timezone=None)["warnings"] == []
    oil, put, _ = trades()
    assert (oil.direction, oil.entry_price, oil.multiplier, oil.strategy) == ("short", 70, 1000, "Opening range")
    assert oil.reasoning == "Setups: breakdown\nMistakes: early exit, too large\nTags: news\nRating: 4"
    assert (put.direction, put.instrument["id"], put.strategy) == ("long", "ACME260320P00095000", "fade")


def test_an_abbreviation_of_several_zones_gives_way_to_the_option(desk):
    desk.load(TRADEZELLA.replace(" EST", " CST"), timezone="America/Chicago")
    assert trades()[0].opened_at == datetime(2026, 2, 16, 15, 30, tzinfo=UTC)


def test_several_accounts_in_a_journal_need_a_choice(desk):
    text = TRADEZELLA.replace("Main", "Funded", 1)
    with pytest.raises(Invalid, match="'Funded', 'Main'"):
        desk.load(text)
    assert nets(desk.load(text, source_account="Funded")) == {"USD": 1995}


@pytest.mark.parametrize(
    "text", [TRADERVUE, TRADERVUE.replace("L,200", "L,100").replace("S,4", "S,2")], ids=["both ways", "one way"]
)
def test_tradervues_volume_becomes_the_size(desk, text):
    assert desk.load(text)["warnings"] == []
    assert [one.quantity for one in trades()] == [100, 2, 30]
    assert trades()[0].reasoning == "Held the gap\nTags: gap,trend"


def test_a_trade_with_no_entry_price_is_skipped_with_a_warning(desk):
    report = desk.load(TRADERVUE.replace("50.00,51.00", "0.00,51.00"))
    assert (nets(report), "entry price of 0" in report["warnings"][0]) == ({"USD": -42}, True)


def test_a_mini_option_is_for_ten_shares(desk):
    assert nets(desk.load(EXECUTIONS.replace("CALL", "CALL M"))) == {"USD": 105.2}


def test_an_option_that_cannot_be_read_is_not_taken_for_shares(desk):
    with pytest.raises(Invalid, match="row 4: Option must be such as"):
        desk.load(EXECUTIONS.replace("MAR 26 55 CALL", "55 calls"))
