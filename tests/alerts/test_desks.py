"""A desk's limit is told as an account's is."""

from datetime import timedelta

from audit import clock
from tests.alerts.conftest import SITE, serve
from tests.desks.conftest import floor  # noqa: F401
from tests.support import text_of


def told(receiver):
    return [request.json["data"] for request in receiver.taken]


def test_a_loosened_desk_is_told_and_listed_in_audit_and_the_report(floor, listen, browse):  # noqa: F811
    receiver = listen("--account", "paris", "--on", "loosened")
    floor.change(max_daily_loss=800, reason="A calmer week.")
    floor.change(max_daily_loss=2000, reason="Earnings week.")
    serve()

    change = "The desk's daily loss limit: 800.00 USD → 2,000.00 USD"
    [data] = told(receiver)
    assert [(item["desk"], item["changes"]) for item in data["items"]] == [("macro", [change])]
    for address in (data["url"].removeprefix(SITE), "/audit/period/?account=paris"):
        text = text_of(browse.get(address))
        assert change in text
        assert "the desk macro" in text
        assert "Earnings week.owner" in text
        assert "A calmer week." not in text


def test_four_fifths_of_a_desks_limit_are_told_once_a_day_to_each_address(floor, listen):  # noqa: F811
    everywhere = listen("--all-accounts", "--on", "near_limit")
    york = listen("--account", "york", "--on", "near_limit", name="york")
    elsewhere = listen("--on", "near_limit", name="elsewhere")
    floor.york_bot.trade(-299)
    floor.paris_bot.trade(-400)  # 500 dollars
    serve()
    assert told(everywhere) == []

    floor.paris_bot.trade("-0.8")
    serve()
    late = listen("--all-accounts", "--on", "near_limit", name="late")
    for pnl in (500, -550):
        floor.york_bot.trade(pnl)
        serve()
    for receiver in (everywhere, york):
        [data] = told(receiver)
        assert (data["count"], data["url"]) == (1, f"{SITE}/audit/desks/macro/")
        assert data["items"][0]["text"] == "Max daily loss for the desk macro has 800.00 of 1,000.00 USD used."
    assert told(late) == told(elsewhere) == []

    with clock.stopped_at(clock.now() + timedelta(days=1)):
        floor.york_bot.trade(-1000)
        serve()
    assert [data["items"][0]["used"] for data in told(everywhere)] == ["800", "1000"]
