from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, BrokenBarrierError

import pytest
from django.contrib.auth.models import AnonymousUser
from django.contrib.messages.storage import default_storage
from django.contrib.sessions.backends.signed_cookies import SessionStore
from django.http import HttpResponseRedirect

from memory.admin.once import once
from memory.models import AccountSettings, LimitSet, Note, Token, Trade
from memory.risk import halts
from tests.admin.test_memory_settings import change_url, submit
from tests.recording.test_annotations import act
from tests.support import document, perp, text_of

NEW_NOTE, NEW_LIMITS = "/admin/memory/note/add/", "/admin/memory/limitset/add/"


def form_in(response):
    return document(response).xpath('//form[contains(@id, "_form")]')[0]


def values_in(response):
    return dict(form_in(response).form_values())


def error_at(response, name):
    return " ".join(document(response).get_element_by_id(f"id_{name}_error").text_content().split())


def test_a_form_that_is_sent_twice_records_once(noon, desk, browse):
    sent = values_in(browse.get(NEW_NOTE)) | {"statement": "No Fridays.", "fact_type": "fact"}
    first = browse.post(NEW_NOTE, sent)
    del browse.cookies["messages"]  # a browser drops the first answer
    second = browse.post(NEW_NOTE, sent, follow=True)
    assert (Note.objects.count(), second.redirect_chain[0][0]) == (1, first.url)
    assert ("sent twice" in text_of(second), text_of(second).count("was added")) == (True, 1)

    submit(browse, NEW_NOTE, statement="No Fridays.", fact_type="fact")
    assert Note.objects.count() == 2


def test_the_second_request_waits_for_the_first(rf, settings, tmp_path):
    settings.HOME, together, saves = tmp_path, Barrier(2), []

    @once
    def save(request):
        saves.append(request)
        with suppress(BrokenBarrierError):
            together.wait(0.2)  # the other request would get here too, if nothing held it back
        return HttpResponseRedirect("/saved/")

    def click(_):
        request = rf.post("/", {"csrfmiddlewaretoken": "the same page"})
        request.user, request.session = AnonymousUser(), SessionStore()
        request._messages = default_storage(request)
        return save(request).url

    with ThreadPoolExecutor(2) as pool:
        assert (list(pool.map(click, range(2))), len(saves)) == (["/saved/"] * 2, 1)


def test_an_edit_that_is_sent_twice_is_not_taken_for_a_stale_one(noon, desk, browse):
    desk.limit(max_lot_size=5)
    address = change_url(LimitSet)
    sent = values_in(browse.get(address)) | {"max_lot_size": "2"}
    browse.post(address, sent)
    assert "was not saved" not in text_of(browse.post(address, sent, follow=True))


def test_a_halt_is_never_taken_for_a_repeat(noon, desk, browse):
    sent = {"csrfmiddlewaretoken": "the same page", "do": "halt", "reason": "News."}
    for one in (sent, sent | {"do": "resume"}, sent):
        browse.post("/admin/halts/", one)
    assert len(halts.standing_in([desk.account])) == 1


def test_a_stale_edit_keeps_what_was_typed_and_what_changed_meanwhile(noon, desk, browse):
    desk.limit(max_lot_size=5, max_open_trades=9)
    address = change_url(LimitSet) + "?next=/notes/"
    typed = {"max_open_trades": "3", "reason": "Too many.", "require_stop": "on"}
    typed |= {"session_constraints-0-0": "london", "session_constraints-0-1": "2"}
    sent = values_in(browse.get(address)) | typed
    desk.limit(max_lot_size=1)
    size, again = desk.size, browse.post(address, sent)
    assert "Max lot size was “5”, and is now “1”. What you typed is kept" in text_of(again)
    assert desk.size == size

    assert browse.post(form_in(again).action, values_in(again)).url == "/notes/"
    assert desk.entries()[-1].body["reason"] == "Too many."
    assert desk.limit() == {
        "max_lot_size": "1",
        "max_open_trades": 3,
        "require_stop": True,
        "session_constraints": {"london": {"max_lot_size": "2"}},
    }


def test_a_stale_note_shows_both_wordings(noon, desk, browse):
    submit(browse, NEW_NOTE, statement="First.", fact_type="fact")
    address = change_url(Note)
    sent = values_in(browse.get(address)) | {"statement": "Mine."}
    submit(browse, address, statement="<b>Theirs.</b>")
    again = browse.post(address, sent)
    assert "is now “<b>Theirs.</b>”" in text_of(again)
    assert values_in(again)["statement"].strip() == "Mine."


def test_a_stale_account_keeps_what_was_typed(noon, desk, browse):
    address = change_url(AccountSettings)
    sent = values_in(browse.get(address)) | {"starting_balance": "$10,000"}
    desk.configure(timezone="Asia/Tokyo")
    again = browse.post(address, sent)
    browse.post(form_in(again).action, values_in(again))
    stored = AccountSettings.objects.current().get()
    assert (stored.starting_balance, stored.timezone) == (10000, "Asia/Tokyo")


def test_limits_take_a_traders_numbers(noon, desk, browse):
    rows = {"strategy_constraints-0-0": "Fade", "strategy_constraints-0-2": "70%"}
    submit(browse, NEW_LIMITS, max_daily_loss="$1,500", risk_per_trade_percent="1%", max_lot_size="0", **rows)
    assert desk.limit() == {
        "max_daily_loss": "1500",
        "risk_per_trade_percent": "1",
        "max_lot_size": "0",
        "strategy_constraints": {"Fade": {"min_confidence": "0.7"}},
    }
    assert "is in USD" in error_at(submit(browse, change_url(LimitSet), max_daily_loss="€900"), "max_daily_loss")


def test_each_error_is_at_its_field_and_under_its_label(noon, desk, browse):
    rows = {"strategy_constraints-0-0": "my_fade", "strategy_constraints-0-2": "70"}
    page = submit(browse, NEW_LIMITS, max_lot_size="-1", risk_per_trade_percent="200", **rows)
    assert error_at(page, "max_lot_size") == "Max lot size must be 0 or more, not -1."
    assert error_at(page, "risk_per_trade_percent").startswith("Max risk per trade must be above 0")
    assert error_at(page, "strategy_constraints") == "Min confidence for my_fade must be between 0 and 1, not 70."
    page = submit(
        browse, change_url(AccountSettings), timezone="lot_size", **{"contracts-0-0": "ES", "contracts-0-1": "0"}
    )
    assert error_at(page, "contracts") == "The units or point value for ES must be greater than 0, not 0."
    assert error_at(page, "timezone").startswith("Time zone ")
    assert "'lot_size'" in error_at(page, "timezone")
    assert "Reason must not be empty" in text_of(browse.post("/admin/candles/", {"void": "P-1"}))


def test_dollars_are_no_currency_unless_they_are_stored(noon, desk, browse):
    assert "Did you mean USD" in error_at(submit(browse, change_url(AccountSettings), currency="dollars"), "currency")
    row = {"contracts-0-0": "FDAX", "contracts-0-2": "euros"}
    assert "Did you mean EUR" in error_at(submit(browse, change_url(AccountSettings), **row), "contracts")
    desk.configure(currency="dollars", settlements={"FDAX": "euros"})
    submit(browse, change_url(AccountSettings), starting_balance="0")
    stored = AccountSettings.objects.current().get()
    assert (stored.currency, stored.settlements, stored.starting_balance) == ("DOLLARS", {"FDAX": "EUROS"}, 0)


@pytest.mark.parametrize(
    ("more", "said"), [({}, "Skipped 1 trade"), ({"strategy": "Fade"}, "Skipped the stop of 1 trade")]
)
def test_a_stop_by_distance_names_the_trades_that_it_skipped(noon, desk, bot, feed, browse, more, said):
    bot.trade(10, trade_id="priced")
    feed.fills(perp(1, "sell", 2, 100, start_position=2))
    unpriced = Trade.objects.current().get(entry_price=None).key
    text = act(browse, "annotate", distance="2", **more)
    assert "Annotated: 1 of 2." in text
    assert f"{said} with no entry price to measure the distance from: {unpriced}." in text
    assert (desk.trade(unpriced).stop, desk.trade(unpriced).strategy) == (None, more.get("strategy", ""))
    assert desk.trade("priced").stop == 1998


def test_an_action_names_the_rows_that_it_skipped(noon, desk, bot, feed, browse):
    def revoke(rows):
        sent = {"action": "revoke", "_selected_action": [row.pk for row in rows]}
        return text_of(browse.post("/admin/memory/token/", sent, follow=True))

    listed = list(Token.objects.current())
    assert "Revoked: 1 of 1." in revoke(listed[:1])
    assert f"Skipped 1 selected row that changed after the list was shown: {listed[0].key}." in revoke(listed)
    text = revoke(Token.objects.current())
    assert ("Revoked: 0 of 2." in text, "Skipped, as revoked already" in text) == (True, True)


@pytest.mark.parametrize("model", ["import", "note", "token"])
def test_a_form_opens_on_the_account_of_its_link(noon, desk, open_desk, browse, model):
    open_desk("alpha")
    gold, address = open_desk("gold").account.pk, f"/admin/memory/{model}/add/"
    for query in ("account=Gold", f"account={gold}", f"_changelist_filters=account__id__exact%3D{gold}"):
        assert values_in(browse.get(f"{address}?{query}"))["account"] == str(gold)
    assert values_in(browse.get(address))["account"] == str(desk.account.pk)
    assert browse.get(f"{address}?account=nobody").status_code == 404


def test_lists_take_a_name_and_pages_take_an_id(noon, desk, open_desk, browse):
    gold = open_desk("gold").account
    assert browse.get("/admin/memory/trade/?account=gold").url == f"/admin/memory/trade/?account__id__exact={gold.pk}"
    assert browse.get(f"/admin/splits/?account={gold.pk}").context["account"] == gold


def test_the_journal_reads_numbers_as_every_form_does(noon, desk, bot, browse):
    bot.trade(10, trade_id="a")
    address = "/admin/journal/?account=default&trade=a"
    assert "Write 1990 or 1.99" in text_of(submit(browse, address, stop="1,990"))
    submit(browse, address, stop="$1,990")
    assert desk.trade("a").stop == 1990


def test_the_list_of_accounts_holds_them_all_whichever_is_chosen(noon, desk, open_desk, browse):
    open_desk("gold")
    page = browse.get("/admin/memory/accountsettings/?account=gold", follow=True)
    assert [row.account.name for row in page.context["cl"].result_list] == ["default", "gold"]
    assert page.context["account"].name == "gold"


def test_a_save_stays_in_its_account_and_the_list_names_the_zone_of_its_times(noon, desk, open_desk, browse):
    gold = open_desk("gold").account
    page = submit(browse, f"{NEW_NOTE}?account=gold", statement="Flat by Friday.", fact_type="constraint")
    assert page.context["account"] == gold
    assert f"{noon:%Y-%m-%d %H:%M} UTC" in text_of(page)


def test_save_and_add_another_opens_on_the_same_account(noon, desk, open_desk, browse):
    gold, another = open_desk("gold").account, {"fact_type": "fact", "_addanother": "Save and add another"}
    after_adding = submit(browse, f"{NEW_NOTE}?account=gold", statement="Spreads widen at five.", **another)
    after_changing = submit(browse, change_url(Note), statement="Spreads widen at six.", **another)
    assert [values_in(page)["account"] for page in (after_adding, after_changing)] == [str(gold.pk)] * 2


def test_the_list_of_trades_names_a_mode_that_is_not_live_and_each_currency(noon, desk, bot, browse):
    bot.trade(10, trade_id="real")
    bot.trade(-5, trade_id="practice", mode="paper")
    page = document(browse.get("/admin/memory/trade/"))
    trades, nets = ([cell.text_content() for cell in page.find_class(f"field-{name}")] for name in ("trade", "net"))
    assert dict(zip(trades, nets, strict=True)) == {"real": "+10.00 USD", "practice Paper": "-5.00 USD"}
