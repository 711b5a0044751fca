import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

ASSETS = "table.trades tbody th a"


def click_in_chart(page, part):
    """Plotly takes a click to be on whatever its last hover found, and a hover needs the charts to be at rest."""
    expect(page.locator("[data-chart]").last.locator(".main-svg").first).to_be_attached()
    part.scroll_into_view_if_needed()
    part.hover(force=True)
    expect(page.locator(".hovertext").first).to_be_visible()
    part.click(force=True, delay=100)


def test_a_trader_signs_in_filters_opens_a_trade_and_sees_the_charts(demo, visit):
    page = visit(demo.installation.run("signin_link", "--base-url", demo.url), storage_state=None)
    expect(page.get_by_text("Sample data.")).to_be_visible()

    page.evaluate("window.notReloaded = true")
    page.get_by_label("Symbol", exact=True).select_option("EURUSD")
    expect(page).to_have_url(re.compile(r"/activity/\?account=demo&symbol=EURUSD$"))
    page.get_by_role("link", name="Net", exact=True).click()
    expect(page).to_have_url(re.compile("sort=-net"))
    page.get_by_label("Search").fill("midpoint")
    expect(page).to_have_url(re.compile("q=midpoint&symbol=EURUSD&sort=-net"))
    assert set(page.locator(ASSETS).all_inner_texts()) == {"EURUSD"}
    assert page.evaluate("window.notReloaded")

    page.locator(ASSETS).first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("EURUSD")
    expect(page.locator("blockquote").first).to_contain_text("midpoint")

    page.get_by_role("link", name="Performance").click()
    expect(page.locator("[data-chart=equity] path.js-line")).to_have_attribute("d", re.compile(".{500}"))
    page.get_by_role("link", name="Drawdowns").click()
    expect(page.locator("[data-chart=drawdown] path.js-line")).to_have_attribute("d", re.compile(".{500}"))
    expect(page.locator("[data-chart=r] .point path").first).to_be_visible()


def test_back_undoes_a_filter(visit):
    page = visit("/activity/")
    page.get_by_label("Symbol", exact=True).select_option("US500")
    expect(page).to_have_url(re.compile("US500"))
    page.go_back()
    expect(page.get_by_label("Symbol", exact=True)).to_have_value("")
    expect(page.locator(ASSETS, has_text="XAUUSD").first).to_be_visible()


def test_charts_follow_a_filter_and_a_point_opens_its_trade(visit):
    page = visit("/performance/")
    page.get_by_label("Symbol", exact=True).select_option("BTCUSD")
    expect(page).to_have_url(re.compile("BTCUSD"))
    expect(page.locator("[data-chart=equity] path.js-line")).to_be_visible()
    click_in_chart(page, page.locator("[data-chart=equity] .nsewdrag"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("BTCUSD")


def test_filters_work_without_javascript(visit):
    page = visit("/activity/", java_script_enabled=False)
    page.get_by_label("Symbol", exact=True).select_option("US500")
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(re.compile("US500"))
    assert set(page.locator(ASSETS).all_inner_texts()) == {"US500"}


def test_filters_outlast_wrong_dates_and_reach_the_as_of_menu(chromium, demo):
    with chromium.new_context(base_url=demo.url, storage_state=demo.signed_in) as context:
        (page := context.new_page()).goto("/activity/?result=loss&sort=net&symbol=US500&end=2020-01-01")
        page.get_by_label("From", exact=True).fill("2020-02-02")
        expect(page.get_by_role("alert")).to_be_visible()
        page.get_by_label("To", exact=True).fill("")
        page.get_by_label("Symbol", exact=True).select_option("")
        expect(page).to_have_url(re.compile(r"account=demo&start=2020-02-02&result=loss&sort=net$"))
        page.locator("#as-of-menu summary").click()
        page.get_by_label("Show the record as it stood at").fill("2021-01-01T00:00")
        page.get_by_role("button", name="Show", exact=True).click()
        expect(page).to_have_url(re.compile(r"account=demo&start=2020-02-02&result=loss&sort=net&as_of="))


def test_a_phone_folds_the_filters_and_no_width_hides_a_column(visit):
    page = visit("/activity/?result=loss", java_script_enabled=False, viewport={"width": 390, "height": 844})
    expect(page.get_by_label("Symbol", exact=True)).to_be_hidden()
    page.get_by_label("Filters 1 set").check()
    page.get_by_label("Symbol", exact=True).select_option("US500")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_label("Filters 2 set")).to_be_visible()
    for width in (390, 1180, 1280):
        page.set_viewport_size({"width": width, "height": 844})
        boxes = [cell.bounding_box() for cell in page.locator("table.trades tbody tr").first.locator("td").all()]
        assert [bool(box) and box["x"] + box["width"] <= width - 12 for box in boxes] == [True] * 10


def test_a_weekly_review(visit):
    page = visit("/performance/")
    page.get_by_role("link", name="Last month").click()
    page.wait_for_url(re.compile("start="))
    page.get_by_label("Results in", exact=True).select_option("R")
    expect(page.locator("#calendar")).to_contain_text("In R.")
    week = page.locator(".calendar .week a").nth(1)
    trades = week.locator("small").inner_text()
    week.click()
    expect(page.get_by_role("status")).to_contain_text(trades)
    page.locator(ASSETS).first.click()
    expect(page.locator("#reflection")).to_be_visible()


def test_a_bar_opens_its_trades(visit):
    page = visit("/performance/risk/")
    page.locator("[data-chart=r] + details summary").click()
    row = page.get_by_role("table", name="Histogram").locator("tbody tr").nth(1)
    count, bar = row.locator("td").inner_text(), page.locator("[data-chart=r] .point path").nth(1)
    click_in_chart(page, bar)
    expect(page.get_by_role("status")).to_contain_text(f"{count} trade")


def test_a_failed_request_and_an_expired_sign_in_say_so(chromium, demo):
    with chromium.new_context(base_url=demo.url, storage_state=demo.signed_in) as context:
        (page := context.new_page()).goto("/activity/")
        page.route("**/activity/?*", lambda route: route.abort(), times=1)
        page.get_by_label("Symbol", exact=True).select_option("US500")
        expect(page.get_by_role("alert")).to_contain_text("could not be updated")
        context.clear_cookies()
        page.get_by_label("Symbol", exact=True).select_option("EURUSD")
        expect(page.get_by_text("Your sign-in has expired")).to_be_visible()


def test_a_risk_manager_goes_from_all_accounts_to_a_printed_report(visit):
    page = visit("/audit/")
    page.get_by_role("main").get_by_role("link", name="All accounts").click()
    breaches = page.get_by_role("row", name="demo").get_by_role("link", name=re.compile("trade")).first.inner_text()
    page.get_by_role("link", name="Report on demo").click()
    expect(page.get_by_role("row", name="over a limit").first).to_contain_text(breaches.split()[0])
    expect(page.get_by_role("button", name="Print")).to_be_visible()
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation", name="Pages")).to_be_hidden()
    expect(page.get_by_role("heading", name=re.compile("^Breaches"))).to_be_visible()


def test_a_limit_edited_in_memory_settings_shows_on_your_notes(visit):
    page = visit("/notes/limits/")
    page.get_by_role("link", name="Edit").first.click()
    page.get_by_label("Max open trades").fill("7")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row", name="Max open trades 7")).to_be_visible()


def test_the_api_reference_is_served_from_here(visit):
    page = visit("/api/docs/")
    page.get_by_text("/trade/record_decision").click()
    expect(page.get_by_text("Idempotency-Key").first).to_be_visible()


def test_a_risk_manager_follows_a_blocked_signal_and_a_quarantined_perp(visit):
    page = visit("/audit/")
    page.get_by_role("link", name="Lists").click()
    page.get_by_role("link", name="Decision events").click()
    page.locator("#events").get_by_role("link", name="blocked by max_spread").first.click()
    expect(page.get_by_role("row", name=re.compile("max_spread Blocked .* is not at or below 35"))).to_be_visible()
    page.get_by_role("link", name="Audit").first.click()
    page.locator("#quarantine").click()
    page.locator("#quarantine tbody a").first.click()
    expect(page.get_by_text("This perp is in quarantine")).to_be_visible()


def test_a_methodology_leads_to_its_trades_and_their_candles(visit):
    page = visit("/learned/methodologies/")
    page.get_by_role("link", name="Range break").click()
    page.get_by_role("row", name=re.compile("% in 24h Range break")).first.get_by_role("link").click()
    expect(page.locator("[data-chart=candles] path.box").first).to_be_visible()
    for level in ("Entry", "Stop", "Target", "Exit"):
        expect(page.locator("[data-chart=candles]")).to_contain_text(level)
    expect(page.locator("#runs")).to_contain_text("direction v1")


def test_an_interval_is_drawn_on_its_own_row_and_opens_its_trades(visit):
    page = visit("/learned/", viewport={"width": 1280, "height": 900})
    row = page.locator("#edge li").nth(1)
    name, track = row.locator("a").inner_text(), row.locator(".interval").bounding_box()
    dot = page.locator("#edge .scatterlayer .trace").last.locator(".point").nth(1).bounding_box()
    assert track["y"] < dot["y"] + dot["height"] / 2 < track["y"] + track["height"]
    page.mouse.move(dot["x"] + 4, dot["y"] + 6)
    expect(page.locator("#edge .hovertext")).to_be_visible()
    page.mouse.click(dot["x"] + 6, dot["y"] + 6)
    expect(page.locator("#filter-strategy")).to_have_value(name)
    expect(page).to_have_url(re.compile("/activity/"))
