"""Each kind of late record, with its amount worked out by hand."""

from datetime import timedelta

import pytest

from audit import clock
from memory.recording.hindsight import attest
from memory.recording.linking import link, unlink
from tests.admin.test_corrections import form_of, old_row
from tests.currencies.conftest import post_closes, round_trip
from tests.support import START, fill, movement, perp, text_of
from tests.support.witnesses import agents_trade, brokers_row, press, rows_in


def today(*args, **changes):
    return fill(*args, **changes) | {"time": clock.now().isoformat()}


@pytest.fixture
def note(feed):
    """Notes the moment, and returns a function that gives what has been restated since, by id."""

    def noted():
        def since(*names):
            listed = feed.get("/audit/restatements", as_of=since.as_of)["restatements"]
            return {one["id"]: tuple(one[name] for name in names or ("kind", "net")) for one in listed}

        since.as_of = clock.now().isoformat()
        return since

    return noted


def split(feed, time, new=2):
    return feed.post("/trade/record_split", {"symbol": "ACME", "new": new, "old": 1, "time": time.isoformat()})


def test_a_late_sale_stays_listed_once_the_rest_is_closed(feed, note, browse):
    feed.fills(fill(1, "buy", 10, 100))
    since = note()
    feed.fills(fill(2, "sell", 5, 60))
    assert since() == {"fill:1": ("changed", {"USD": -200})}
    feed.fills(today(3, "sell", 5, 130))
    assert since() == {"fill:1": ("changed", {"USD": -200})}
    page = browse.get("/performance/", {"as_of": since.as_of})
    assert "1 trade has been restated since" in text_of(page)
    ((_, what, amount),) = rows_in(page, "as-of")
    assert amount == "net -200.00 USD"
    assert "Fill 2 was added" in what


def test_a_voided_fill_stays_listed_once_the_rest_is_closed(desk, feed, note):
    feed.fills(fill(1, "buy", 10, 100), fill(2, "sell", 5, 60))
    since = note()
    desk.void("2", only="fill")
    feed.fills(today(3, "sell", 10, 130))
    assert since("net", "causes") == {"fill:1": ({"USD": 200}, ["fill 2 was taken out"])}


def test_cash_and_funding(desk, feed, note, browse):
    feed.fills(perp(1, "buy", 1, 100))
    feed.cash(
        movement("in", 500, 0, kind="deposit"), movement("own", -3, 5), movement("loose", -7, 5, symbol="ETH-PERP")
    )
    since = note()
    for name in ("in", "own", "loose"):
        desk.void(name, only="movement")
    feed.cash(movement("out", -40, 9, kind="withdrawal"))
    assert since("kind", "net", "cash") == {
        "in": ("voided", {}, {"USD": -500}),
        "out": ("late", {}, {"USD": -40}),
        "loose": ("voided", {"USD": 7}, {}),
        "fill:1": ("changed", {"USD": 3}, {}),
    }
    shown = text_of(browse.get("/audit/period/", {"as_of": since.as_of}))
    assert "3 cash movements and 1 trade have been restated since" in shown
    assert "Funding own was taken out" in shown


def test_a_split_is_listed_only_if_it_is_dated_before_the_moment(feed, note):
    feed.fills(fill(1, "buy", 10, 100))
    since = note()
    split(feed, clock.now())
    assert since() == {}
    split(feed, START + timedelta(days=1), new=3)
    feed.fills(today(2, "sell", 60, 20))
    assert since() == {"fill:1": ("changed", {})}


def test_a_multiplier_reprices_what_had_been_realised(desk, feed, note):
    feed.fills(fill(1, "buy", 10, 100), fill(2, "sell", 5, 101))
    since = note()
    feed.fills(today(3, "sell", 5, 150))
    desk.configure(multipliers={"ACME": 10})
    assert since() == {"fill:1": ("changed", {"USD": 45})}


def test_annotations_and_origin_of_a_trade_that_went_on(desk, feed, assistant, note):
    feed.fills(perp(1, "buy", 2, 100))
    since = note()
    feed.fills(today(2, "sell", 2, 110, symbol="BTC-PERP", market="perp"))
    assistant.annotate("fill:1", strategy="Carry", stop=90, tags=["rushed"])
    attest(trade_ids=["fill:1"], **desk.by_owner)
    ((changes,),) = since("changes").values()
    assert {name: pair[1] for name, pair in changes.items()} == {
        **{"strategy": "Carry", "stop": 90, "tags": ["rushed"]},
        **{"origin": "manual", "domain": "learning", "attested": True},
    }


def test_an_import_a_link_and_its_undoing(desk, bot, note):
    agents_trade(bot, pnl=100)
    first = note()
    brokers_row(desk, net=97, minutes_later=40)
    assert first() == {"ROW-7": ("late", {"USD": 97})}
    second = note()
    link(trade_id="a", other_id="ROW-7", **desk.by_owner)
    assert first() == {"a": ("changed", {"USD": -3})}
    assert second() == {"a": ("changed", {"USD": -3}), "ROW-7": ("merged", {"USD": -97})}
    unlink(trade_id="a", **desk.by_owner)
    assert second() == {}


def test_a_voided_outcome_stays_listed_once_the_trade_is_closed_again(desk, bot, note):
    agents_trade(bot, pnl=100)
    since = note()
    desk.void("a", only="outcome")
    bot.close("a", 30)
    assert since() == {"a": ("changed", {"USD": -100})}


def test_a_rate_is_listed_if_it_changes_what_had_been_converted(feed, note):
    closed = START + timedelta(days=1)
    post_closes(feed, "EURUSD", {closed - timedelta(hours=5): 1.2})
    feed.fills(*round_trip(100, "EUR", closed))
    since = note()
    post_closes(feed, "EURUSD", {closed + timedelta(hours=5): 2})
    feed.fills(*round_trip(10, "EUR", closed + timedelta(hours=6)))
    assert "EUR" not in since()
    post_closes(feed, "EURUSD", {closed - timedelta(hours=1): 1.25})
    feed.fills(*round_trip(10, "EUR", closed))
    assert since()["EUR"] == ("changed", {"USD": 5})


def test_settings_and_paging(desk, feed, note):
    feed.cash(movement("in", 500, 0, kind="deposit"))
    since = note()
    desk.configure(currency="EUR", starting_balance=10, timezone="Asia/Tokyo")
    desk.void("in")
    feed.fills(fill(1, "buy", 1, 1, currency="EUR"), fill(2, "buy", 1, 1, symbol="B", currency="EUR"))
    pages = [feed.get("/audit/restatements", as_of=since.as_of, limit=2, offset=at) for at in (0, 2, 4, 6)]
    assert [[one["id"] for one in page["restatements"]] for page in pages] == [
        *(["starting_balance", "currency"], ["timezone", "in"], ["fill:1", "fill:2"], [])
    ]


def test_a_correction_of_an_old_trade(desk, note, browse):
    old_row(desk, "ROW-1", "MESH6", 1, 6000, 6010, 10)
    since = note()
    press(browse, form_of(browse), "Correct")
    assert since() == {"ROW-1": ("changed", {"USD": 40})}


def test_decisions_that_are_confirmed_filled_or_closed_later_are_not_listed(feed, bot, assistant, note):
    bot.decide(trade_id="a", symbol="ACME", market="stock", lot_size=1, price=100)
    bot.decide(trade_id="b", symbol="BTC-PERP", lot_size=1, price=100, timestamp=START.isoformat())
    feed.cash(movement("f", -2, 5))
    preview = assistant.preview(symbol="ETH-PERP")
    since = note()
    feed.fills(today(1, "buy", 1, 101, trade_id="a"))
    bot.close("b", 5)
    assistant.confirm(preview, symbol="ETH-PERP")
    assert since() == {}


def test_later_trading_costs_no_queries(feed, note, django_assert_max_num_queries):
    since = note()
    feed.fills(*(today(n, ("buy", "sell")[n % 2], 1, 100, symbol=f"S{n // 2}") for n in range(60)))
    feed.summary()
    with django_assert_max_num_queries(20) as made:
        assert since() == {}
    assert not [query for query in made if '"memory_trade"' in query["sql"] or '"memory_fill"' in query["sql"]]
