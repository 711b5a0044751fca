from decimal import Decimal

import pytest

from memory.recording.linking import link, unlink
from memory.templatetags.journal import linked
from tests.admin.journal.forms import as_shown, errors, journal, save, text_in, upload
from tests.support import document, fill, text_of
from tests.support.oversight import browsing_as
from tests.support.pictures import picture
from tests.support.witnesses import agents_trade, brokers_row, link_named

PAGE = "/trades/default/ROW-7/"


def test_a_note_is_one_click_from_the_trade_and_returns_to_it(noon, desk, browse):
    brokers_row(desk)
    form, size = link_named(browse.get(PAGE), "Journal this trade"), desk.size
    assert "Long XAUUSD Win ROW-7 Net P&L+97.00 USD" in text_of(browse.get(form))
    typed = {"strategy": "Fade", "distance": "4.9", "tags": "chased, late", "reasoning": "One.\r\nTwo."}
    saved = save(browse, form, **typed, lessons="Wait.", pictures=[upload(picture())])
    assert (saved.redirect_chain, desk.size) == ([(PAGE, 302)], size + 1)
    trade = desk.trade("ROW-7")
    assert (trade.strategy, trade.stop, trade.tags) == ("Fade", Decimal("1995.3"), ["chased", "late"])
    assert (trade.reasoning, trade.sealed) == ("One.\nTwo.", False)
    assert trade.r == Decimal("1.979592")  # it moved twice its stop, and kept 97 of 98
    assert text_in(saved, "journal") == "Journal Reasoning HindsightOne. Two. Lesson HindsightWait. Pictures Hindsight"
    assert "Nothing new" in text_of(save(browse, form))
    assert desk.size == size + 1


def test_sealed_reasoning_stands_and_later_words_are_kept_beside_it(noon, desk, bot, browse):
    bot.decide(trade_id="a")
    saved = save(browse, journal("a"), reasoning="I was bored.", lessons="Size down.")
    assert "SealedThe overnight high gave way. Added afterwards HindsightI was bored." in text_in(saved, "journal")
    assert as_shown(browse.get(journal("a")))["reasoning"] == "I was bored."
    bot.close("a")
    trade = desk.trade("a")
    assert (trade.reasoning, trade.sealed, trade.lessons) == ("The overnight high gave way.", True, "Size down.")
    assert trade.annotated == ["lessons"]  # its strategy was shown and sent back, and is still the decision's
    assert bot.listed(q="bored") == ["a"]


def test_a_double_click_records_once(noon, desk, bot, browse):
    bot.decide(trade_id="a")
    sent, size = as_shown(browse.get(journal("a"))) | {"reasoning": "Why.", "tags": "x", "distance": "5"}, desk.size
    for _ in range(2):
        assert browse.post(journal("a"), sent | {"pictures": [upload(picture())]}).status_code == 302
    assert desk.size == size + 1


def test_a_form_that_was_left_open_changes_only_what_was_typed(noon, desk, bot, browse):
    brokers_row(desk)
    bot.annotate("ROW-7", strategy="Fade", tags=["old", "kept"])
    stale = as_shown(browse.get(journal("ROW-7")))
    bot.annotate("ROW-7", strategy="Breakout", tags=["meanwhile"])
    browse.post(journal("ROW-7"), stale | {"tags": "kept, new"})
    assert (desk.trade("ROW-7").strategy, desk.trade("ROW-7").tags) == ("Breakout", ["kept", "meanwhile", "new"])


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ({"stop": "1990", "distance": "5"}, "not both"),
        ({"distance": "2000.2"}, "less than the entry price"),
        ({"distance": "0"}, "above 0"),
        ({"stop": "-1"}, "greater than 0"),
        ({"strategy": ""}, "not left empty"),
    ],
)
def test_a_refused_note_saves_nothing_and_keeps_the_text(noon, desk, bot, browse, typed, reason):
    brokers_row(desk)
    bot.annotate("ROW-7", strategy="Fade")
    size = desk.size
    refused = save(browse, journal("ROW-7"), reasoning="A long story.", pictures=[upload(picture())], **typed)
    assert reason in errors(refused)
    assert (as_shown(refused)["reasoning"], desk.size) == ("A long story.", size)


def test_a_trade_that_was_voided_meanwhile_keeps_the_text(noon, desk, browse):
    brokers_row(desk)
    sent = as_shown(browse.get(journal("ROW-7"))) | {"lessons": "Wait.", "pictures": [upload(picture())]}
    desk.void("ROW-7")
    refused = browse.post(journal("ROW-7"), sent)
    assert "is void" in text_of(refused)
    assert as_shown(refused)["lessons"] == "Wait."


def test_a_short_has_its_stop_above_and_one_on_the_wrong_side_is_pointed_out(noon, desk, bot, browse):
    bot.decide(trade_id="a", direction="short")
    save(browse, journal("a"), distance="7")
    assert desk.trade("a").stop == 2007
    assert "The stop gives no R" in text_of(save(browse, journal("a"), stop="1990"))


def test_save_and_next_walks_back_through_the_trades_without_a_note(noon, desk, bot, browse):
    for day in range(3):
        brokers_row(desk, str(day), day=day)
    agents_trade(bot, day=9)
    first = browse.get("/admin/journal/?account=default&next=/activity/", follow=True)
    assert text_in(first, "left") == "2 other trades have no note yet."
    path, visited = first.redirect_chain[-1][0], []
    for words in ("", "Chased.", "Early.", "Late."):
        visited.append(path.partition("trade=")[2].partition("&")[0])
        path = save(browse, path, reasoning=words, save_and_next="1").redirect_chain[-1][0]
    assert (visited, path) == (["ROW-2", "ROW-1", "ROW-0", "ROW-2"], "/activity/")
    assert "No trade waits for a note" in text_of(browse.get("/admin/journal/"))


def test_notes_follow_a_trade_through_a_link_and_back(noon, desk, bot, browse):
    brokers_row(desk, minutes_later=40)
    agents_trade(bot)
    save(browse, journal("ROW-7"), reasoning="Mine.", lessons="Wait.", pictures=[upload(picture())])
    link(trade_id="a", other_id="ROW-7", **desk.by_owner)
    joined = desk.trade("a")
    assert (joined.later_reasoning, joined.lessons, len(joined.pictures)) == ("Mine.", "Wait.", 1)
    unlink(trade_id="a", reason="Another order.", **desk.by_owner)
    assert [len(desk.trade(key).pictures) for key in ("a", "ROW-7")] == [0, 1]


def test_notes_outlast_a_decision_that_comes_after_its_fills(noon, desk, bot, feed, browse):
    feed.fills(fill(1, "buy", 1, 5, trade_id="a"))
    save(browse, journal("a"), reasoning="Mine.", lessons="Wait.", pictures=[upload(picture())])
    bot.decide(trade_id="a", symbol="ACME", price=5, lot_size=1)
    trade = desk.trade("a")
    assert (trade.later_reasoning, trade.lessons, len(trade.pictures)) == ("Mine.", "Wait.", 1)


def test_notes_pass_to_the_trade_that_replaces_a_voided_import(noon, desk, browse):
    brokers_row(desk)
    save(browse, journal("ROW-7"), lessons="Wait.", pictures=[upload(picture())])
    desk.void(desk.trade("ROW-7").import_id)
    brokers_row(desk, "8", minutes_later=60)
    assert (desk.trade("ROW-8").lessons, len(desk.trade("ROW-8").pictures)) == ("Wait.", 1)


def test_a_risk_manager_is_offered_no_form_and_cannot_post(noon, desk):
    brokers_row(desk)
    reader = browsing_as(desk, "risk_manager")
    assert "Journal this trade" not in text_of(reader.get(PAGE))
    assert "Only an owner" in text_of(reader.get(journal("ROW-7")))
    for page in ("journal", "record-trade", "close-trade", "record-plan", "end-plan", "day-note"):
        assert reader.post(f"/admin/{page}/?trade=ROW-7", {"reasoning": "x", "words": "x"}).status_code == 403


def test_web_addresses_are_links_on_the_trades_page_and_in_notes(noon, bot, assistant, browse):
    bot.decide(trade_id="a", reasoning="See https://example.com/why.")
    bot.close("a", lessons="See https://example.com/lesson")
    assistant.post("/notes/save", {"statement": "See https://example.com/note"})
    links = {link for page in ("/trades/default/a/", "/notes/") for link in document(browse.get(page)).xpath("//@href")}
    assert links >= {f"https://example.com/{name}" for name in ("why", "lesson", "note")}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "(http://example.com/?a=1&b=2).",
            '(<a href="http://example.com/?a=1&amp;b=2" rel="nofollow noopener noreferrer">'
            "http://example.com/?a=1&amp;b=2</a>).",
        ),
        ("<b>BRK.NET</b> www.example.com", "&lt;b&gt;BRK.NET&lt;/b&gt; www.example.com"),
        (
            "javascript:alert(1) me@example.com ftp://example.com",
            "javascript:alert(1) me@example.com ftp://example.com",
        ),
    ],
)
def test_only_http_and_https_become_links(text, shown):
    assert linked(text) == shown
