import pytest
from django.test import Client

from memory.models import Person
from tests.support import document, text_of
from tests.support.witnesses import agents_trade, brokers_row, link_named, press, rows_in

LINKS = "/admin/links/"
PAGES = [
    LINKS,
    "/admin/instruments/",
    "/admin/splits/",
    "/admin/old-trades/",
    "/admin/expired-options/",
    "/admin/void/",
]


@pytest.fixture
def doubtful(desk, bot):
    agents_trade(bot)
    brokers_row(desk, minutes_later=30)


def signed_in(role):
    client = Client(headers={"Accept": "text/html"})
    client.force_login(Person.objects.create(username=role, role=role))
    return client


def test_a_doubtful_pair_shows_both_sides_and_one_click_links_it(doubtful, bot, browse):
    [[decision, broker, why, _]] = rows_in(browse.get(LINKS), "pairs")
    assert decision == "a Long 0.1 XAUUSD at 2,000, 2026-02-02 10:00 +100.00 USD"
    assert broker == "ROW-7 Long 0.1 XAUUSD at 2,000.2, 2026-02-02 10:30 +97.00 USD"
    assert why == "The decision is 30 min before the entry."
    assert "Doubtful pairs: 0" in text_of(press(browse, LINKS, "Link"))
    assert bot.shown("trade_id", "net_pnl") == [("a", 97)]


def test_a_pair_that_is_kept_apart_leaves_the_list_and_counts_twice(doubtful, bot, browse):
    assert "Doubtful pairs: 0" in text_of(press(browse, LINKS, "Keep apart"))
    assert bot.shown("net_pnl") == [100, 97]


def test_an_inferred_link_is_confirmed(desk, bot, browse):
    agents_trade(bot)
    brokers_row(desk)
    assert "Inferred links: 1" in text_of(browse.get(LINKS))
    assert "Inferred links" not in text_of(press(browse, LINKS, "Confirm"))
    assert bot.shown("link")[0]["basis"] == "person"


def test_the_trade_page_leads_to_unlinking_and_the_form_returns_to_it(desk, bot, browse):
    agents_trade(bot)
    brokers_row(desk)
    form = link_named(browse.get("/trades/default/a/"), "Confirm or undo the link")
    response = press(browse, form, "Unlink", reason="Another order.")
    assert response.redirect_chain == [("/trades/default/a/", 302)]
    assert all(part in text_of(response) for part in ("are unlinked", "Kept a and ROW-7 apart", "Another order."))
    assert bot.shown("net_pnl") == [100, 97]


def test_any_two_trades_are_linked_by_id_and_a_wrong_id_is_explained(desk, bot, browse):
    agents_trade(bot)
    brokers_row(desk, day=3)
    form = document(browse.get("/admin/memory/trade/?key=a")).xpath("//td[@class='field-link_form']/a/@href")[0]
    assert "There is no trade" in text_of(press(browse, form, "Link", other_id="ROW-8"))
    assert "NUL" in text_of(press(browse, form, "Link", other_id="a\0"))
    press(browse, form, "Link", other_id="ROW-7")
    assert bot.shown("trade_id", "net_pnl") == [("a", 97)]


@pytest.mark.parametrize("elsewhere", ["https://example.org/", "//example.org/", "activity"])
def test_a_form_returns_only_to_this_site(doubtful, browse, elsewhere):
    path = f"{LINKS}?next={elsewhere}"
    response = browse.post(path, {"do": "apart", "trade_id": "a", "other_id": "ROW-7"})
    assert response.url.startswith(LINKS)


def test_a_risk_manager_reads_and_cannot_act(doubtful, desk):
    client, size = signed_in("risk_manager"), desk.size
    assert len(rows_in(client.get(LINKS), "pairs")) == 1
    for path in PAGES:
        assert not document(client.get(path)).xpath("//*[@class='account-page']//form[@method='post']")
        assert client.post(path, {"do": "link", "trade_id": "a", "other_id": "ROW-7"}).status_code == 403
    assert "Link them" not in text_of(client.get("/audit/"))
    assert desk.size == size


def test_a_trader_sees_nothing_of_another_account(doubtful, client):
    trader = signed_in("trader")
    for path in PAGES:
        assert trader.get(path, {"account": "default"}).status_code == 404
        assert trader.post(f"{path}?account=default", {"do": "link"}).status_code == 404
        assert client.get(path).status_code == 302


def test_the_menu_lists_each_page(desk, browse):
    assert {f"{path}?account=default" for path in PAGES} <= set(document(browse.get("/admin/")).xpath("//a/@href"))
