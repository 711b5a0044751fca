"""Each kind of page, with the demo's data in it, and empty."""

import pytest
from axe_playwright_python.sync_playwright import Axe

pytestmark = pytest.mark.browser

FIXED = [
    *("/activity/", "/learned/", "/learned/recall/?symbol=XAUUSD&market_context=breakout", "/learned/reports/"),
    *(f"/learned/{page}/" for page in ("strategies", "patterns", "methodologies", "calibration", "behaviour")),
    "/performance/risk/",
    *("/learned/compare/?by=recall", "/learned/compare/?account=default"),
    *("/learned/adjustments/", "/learned/cases/", "/notes/", "/performance/", "/audit/", "/audit/overview/"),
    *(f"/audit/{page}/" for page in ("integrity", "scorecard", "reconciliation", "lists", "exports")),
    *("/audit/?section=events", "/notes/limits/", "/notes/breaches/"),
    *("/audit/overview/?q=midpoint", "/audit/period/", "/activity/?account=default", "/activity/?as_of=2020-01-01"),
    *(f"/{page}/?account=default" for page in ("learned", "learned/adjustments", "notes", "performance", "audit")),
]
FOUND = {
    "/activity/?framework=Range+break": "a[href^='/trades/']",
    "/audit/?section=events": "a[href^='/events/']",
    "/learned/reports/": "a[href^='/reports/']",
    "/learned/": "a[href^='/learned/patterns/']",
}
# A grid puts each link and each run of words around it on a line of its own.
SPLIT_SENTENCES = """() => [...document.querySelectorAll("p")]
    .filter(p => p.childElementCount && getComputedStyle(p).display === "grid").map(p => p.textContent)"""


def violations(page):
    # With preload, axe asks for a stylesheet's imports beside the page, where they are not.
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    return [
        f"{page.url}: {one['id']} at {one['nodes'][0]['target']}: {one['nodes'][0]['failureSummary']}"
        for one in found
        if one["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (390, "dark")])
def test_every_page_fits_and_is_accessible(visit, width, scheme):
    page = visit("/activity/", viewport={"width": width, "height": 800}, color_scheme=scheme)
    paths, faults = [*FIXED], []
    for path in paths:
        page.goto(path)
        faults += violations(page)
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{path} is too wide")
        faults += [f"{path} splits: {sentence}" for sentence in page.evaluate(SPLIT_SENTENCES)]
        if path in FOUND:
            paths.append(page.locator(FOUND[path]).first.get_attribute("href"))
        if path == FIXED[0]:
            paths.append(next(iter(FOUND)))
    assert not faults, "\n".join(faults)


def test_signing_in_is_accessible(visit):
    assert violations(visit("/activity/", storage_state=None)) == []
