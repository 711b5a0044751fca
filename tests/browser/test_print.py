"""Paper and a phone rearrange facts and hide none."""

import unicodedata
from io import BytesIO

import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from tests.browser.conftest import QUIET
from tests.support import ROOT, fill, program

pytestmark = [pytest.mark.browser, pytest.mark.slow]

TRADE = "a-trade-id-that-is-too-long-for-a-narrow-column-0042"
REASON = "Agreed with the desk head for the payrolls release."
CELLS = "main :is(th, td, dd, h2, blockquote)"
# The text of each cell that is hidden, cut short or off the screen. A table's headings may give way to labels.
LOST = """() => [...document.querySelectorAll("main tbody :is(th, td, span)")]
    .filter(cell => cell.textContent.trim() && !cell.closest("details"))
    .filter(cell => !cell.checkVisibility() || cell.getBoundingClientRect().right > innerWidth + 1
        || (getComputedStyle(cell).overflowX === "hidden" && cell.scrollWidth > cell.clientWidth))
    .map(cell => cell.textContent)"""


FACTS = {
    "/audit/period/": [TRADE, "2026-03-31 20:17", REASON, "the whole account", "fill:41"],
    "/audit/": ["breaches need your attention", "Loosened limits"],
    "/audit/?section=loosened": [REASON, "the whole account"],
    "/audit/overview/?q=XAUUSD": [TRADE, "scout", "Fade"],
    f"/trades/default/{TRADE}/": [TRADE, "2026-03-31 20:17:00", "No initial stop was recorded"],
}


@pytest.fixture
def pages(desk, bot, feed, browse):
    """Django refuses queries while Playwright runs, so these are rendered first."""
    desk.limit(max_lot_size=0.25)
    desk.limit(max_lot_size=1, reason=REASON)
    bot.trade(-400, trade_id=TRADE, lot_size=2, executed=True, timestamp="2026-03-31T20:17:00Z")
    bot.refused(lot_size=3)
    bot.post("/decision/record_event", {"decision": "FILTERED", "symbol": "XAUUSD", "strategy": "Fade"})
    feed.fills(*(fill(n, "buy" if n % 2 else "sell", 2, 9) for n in range(1, 43)))
    desk.void("42", "fill")
    return {path: browse.get(path).content.decode() for path in FACTS}


def squeezed(text):
    """Paper breaks lines where it must, and joins some letters."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def test_a4_letter_and_a_phone_have_all_that_a_wide_screen_shows(pages):
    path_of_chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path_of_chromium, args=QUIET).new_page()
        page.route("**/*", lambda route: route.abort())
        for path, html in pages.items():
            page.set_viewport_size({"width": 1440, "height": 900})
            page.set_content(html)
            page.add_style_tag(path=ROOT / "static" / "css" / "site.css")
            shown = [word for text in page.locator(CELLS).all_inner_texts() for word in text.split()]
            for paper in ("A4", "Letter"):
                sheets = PdfReader(BytesIO(page.pdf(format=paper))).pages
                printed = squeezed("".join(sheet.extract_text() for sheet in sheets))
                assert [fact for fact in [*FACTS[path], *shown] if squeezed(fact) not in printed] == [], (path, paper)
            page.set_viewport_size({"width": 390, "height": 800})
            assert page.evaluate(LOST) == [], path
