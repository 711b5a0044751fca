"""The journal's forms, on a home that starts empty."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_every_page import violations
from tests.real_program import Installation
from tests.support.pictures import picture

pytestmark = pytest.mark.browser

HAND_OVER = """([how, name, type, bytes]) => {
  const files = new DataTransfer(), options = { bubbles: true, cancelable: true };
  files.items.add(new File([new Uint8Array(bytes)], name, { type }));
  document.querySelector("#id_reasoning").dispatchEvent(how === "paste"
    ? new ClipboardEvent(how, { ...options, clipboardData: files })
    : new DragEvent(how, { ...options, dataTransfer: files }));
}"""


@pytest.fixture(scope="module")
def demo(chromium, tmp_path_factory):
    """In place of the sample, which these tests do not need."""
    with Installation(tmp_path_factory.mktemp("home")) as installation, installation.serving() as server:
        with chromium.new_context() as context:
            context.new_page().goto(server.link)
            server.signed_in = context.storage_state()
        yield server


def fill_in(page, typed):
    for label, text in typed.items():
        page.get_by_label(label, exact=True).fill(text)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def record_closed(page, symbol, day, mode="Live"):
    page.goto("/admin/record-trade/")
    fill_in(page, {"Symbol": symbol, "Size": "10", "Entry price": "100", "Entry time": f"2026-03-{day}T09:30"})
    fill_in(page, {"Exit price": "104", "Exit time": f"2026-03-{day}T11:00", "Net P&L in USD": "40"})
    page.get_by_label("Mode", exact=True).select_option(label=mode)
    page.get_by_role("button", name="Record the trade").dblclick()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Long {symbol}")


def test_pictures_are_pasted_dropped_and_chosen_and_outlast_a_refusal(visit):
    page = visit("/activity/")
    record_closed(page, "ACME", 10, "Paper")
    page.get_by_role("link", name="Journal this trade").click()
    page.wait_for_load_state()
    page.evaluate(HAND_OVER, ["paste", "pasted.png", "image/png", list(picture("red"))])
    page.evaluate(HAND_OVER, ["drop", "dropped.gif", "image/gif", list(picture("blue", "GIF"))])
    chosen = [{"name": f"{name}.png", "mimeType": "image/png", "buffer": picture(name)} for name in ("green", "pink")]
    page.get_by_label("Pictures", exact=True).set_input_files(chosen)
    page.evaluate(HAND_OVER, ["drop", "drawing.svg", "image/svg+xml", list(b"<svg/>")])
    expect(page.locator("#picture-faults")).to_contain_text("drawing.svg is not a PNG")
    press(page, "Leave out pink.png")
    fill_in(page, {"Reasoning": "See https://example.com/chart", "Or its distance": "200"})
    press(page, "Save")
    expect(page.locator(".errorlist")).to_contain_text("less than the entry price")
    expect(page.locator("#thumbnails img")).to_have_count(3)
    assert violations(page) == []

    fill_in(page, {"Or its distance": "2"})
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.locator("#journal").get_by_role("link", name="https://example.com/chart")).to_be_visible()
    page.wait_for_load_state()
    shown = page.locator("#journal img").evaluate_all("all => all.map(one => [one.alt, one.naturalWidth])")
    assert shown == [["pasted.png", 32], ["dropped.gif", 32], ["green.png", 32]]
    expect(page.get_by_role("heading", name="Annotation")).to_have_count(1)
    expect(page.locator(".tiles")).to_contain_text("+2.00R")

    page.get_by_role("link", name="Journal this trade").click()
    page.get_by_label("Remove dropped.gif").check()
    press(page, "Save")
    expect(page.locator("#journal img")).to_have_count(2)


def test_save_and_next_walks_through_the_trades_and_offers_the_tags_used_so_far(visit):
    page = visit("/activity/", viewport={"width": 390, "height": 800})
    record_closed(page, "OLDER", 11)
    record_closed(page, "NEWER", 12)
    page.goto("/admin/journal/")
    expect(page.locator("#left")).to_have_text("1 other trade has no note yet.")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    fill_in(page, {"Tags": "chased", "Lesson": "Wait for the close."})
    press(page, "Save and next")
    expect(page.get_by_role("heading", name="Long OLDER")).to_be_visible()
    expect(page.locator("#left")).to_have_text("No other trade waits for a note.")
    press(page, "chased")
    expect(page.get_by_label("Tags", exact=True)).to_have_value("chased")
    press(page, "Save")
    expect(page.get_by_role("link", name="chased")).to_be_visible()


def test_a_plan_is_recorded_and_ended_and_a_day_gets_its_words(visit):
    page = visit("/admin/record-plan/")
    fill_in(page, {"Symbol": "ACME", "If the price is above": "110", "Then I will": "Buy the retest."})
    press(page, "Record the plan")
    expect(page.get_by_role("status").first).to_contain_text("Recorded your plan.")
    page.goto("/admin/end-plan/")
    page.get_by_role("link", name="End this plan").click()
    press(page, "End the plan")
    expect(page.get_by_role("status").first).to_contain_text("Ended the plan.")

    page.goto("/reports/default/REFL-2026-03-10/")
    page.get_by_role("link", name="Write about this day").click()
    fill_in(page, {"Your words": "Slept badly."})
    press(page, "Save")
    expect(page.locator("#own-words")).to_contain_text("Slept badly.")
    assert "/reports/" in page.url
