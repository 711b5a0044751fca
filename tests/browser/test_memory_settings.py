"""Every page of Memory settings, found from its registry, in light at 1,280 px and in dark at 390 px.

The test client fetches the pages and the browser is handed them, which needs neither a server nor the sample.
"""

from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.staticfiles import finders
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import sync_playwright

from memory.accounts.accounts import NewAccount, create_account
from memory.admin import site
from memory.connections.setup import add_connection
from memory.desks.setup import add_desk
from memory.models import Trade
from memory.risk.notes import NoteInput, save_note
from tests.browser.conftest import QUIET
from tests.importers.tables import csv_of, position
from tests.support import document, program
from tests.support.first_release import old_fills
from tests.support.oversight import breach
from tests.support.witnesses import agents_trade, brokers_row, link_named, press

pytestmark = [pytest.mark.browser, pytest.mark.slow]

ORIGIN = "http://127.0.0.1"  # the browser's every request is answered by `serve` below
# A page that is about one record finds it here.
NAMING = {"account": "default", "trade": "too-big", "connection": "inbox", "desk": "floor"}
CANDLES = {"symbol": "XAUUSD", "interval": "1h", "candles": [["2026-01-01T00:00:00Z", 5, 5, 5, 5]]}
# The second look at a page runs only the rules that colour or width can break.
BY_LOOK = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
LOOKS = [(1280, "light", None), (390, "dark", BY_LOOK)]
FAULTS = """async ({ body, within, rules }) => {
    document.body.innerHTML = body;
    const options = { resultTypes: ["violations"], preload: false, runOnly: rules ?? undefined };
    const { violations } = await axe.run(within, options);
    const faults = violations.filter(one => ["serious", "critical"].includes(one.impact))
        .map(one => `${one.id} at ${one.nodes[0].target}: ${one.nodes[0].failureSummary}`);
    const cut = [...document.querySelectorAll("main :is(tbody th, td, input, select, textarea, pre)")]
        .find(one => one.checkVisibility() && one.getBoundingClientRect().right > innerWidth);
    if (cut || document.documentElement.scrollWidth > innerWidth) faults.push(`too wide: ${cut?.outerHTML}`);
    if (document.querySelectorAll(".tabs a").length !== 5) faults.push("no tabs");
    return faults;
}"""


@pytest.fixture
def busy(noon, desk, open_desk, bot, assistant, feed, tmp_path):
    """An account with something in every list, and with long words in its trades."""
    agents_trade(bot, strategy="OpeningRangeBreakoutWithVolumeConfirmation", tags=["chased the open", "late"])
    brokers_row(desk, name="7" * 40, minutes_later=40)
    old_fills(desk, "MESH6", (1, "buy", 2, 6000), (2, "sell", 2, 6010))
    desk.limit(max_lot_size=1, max_daily_loss=5000)
    breach(bot, "too-big")
    for _ in range(4):
        bot.trade(-10)
    feed.post("/prices/record", CANDLES)
    assistant.post("/methodology/save", {"name": "Range break"})
    save_note(note=NoteInput(statement="No trades in the hour before a rate decision. " * 4), **desk.by_owner)
    (tmp_path / "inbox").mkdir()
    add_connection(name="inbox", kind="folder", given={"path": str(tmp_path / "inbox")}, **desk.by_owner)
    add_desk(actor=desk.actor, given={"name": "floor", "accounts": ["default"], "max_daily_loss": 1000})
    open_desk("empty")
    create_account(actor=desk.actor, new=NewAccount(name="demo"), sample=True)
    return desk


def registered(browse):
    """Each page, and each table's list, form and own pages."""
    yield browse.get("/admin/", {"account": "empty"})
    for page in site.pages:
        yield browse.get(reverse(f"admin:{page.name}"), NAMING, follow=True)
    for model, table in site._registry.items():
        row = model.objects.order_by("pk").last()
        listed = f"/admin/memory/{model._meta.model_name}/"
        for route in {str(pattern.pattern) for pattern in table.get_urls()}:
            if "<" in route and row is None:
                continue
            path = listed + route.replace("<path:object_id>", "<id>").replace("<id>", str(row and row.pk))
            response = browse.get(path, NAMING if route else {})
            # The others only redirect or take a POST, or are switched off, as deleting is.
            if response.status_code == 200 or not route:
                yield response


def reached(browse):
    """The pages that only a link or a form leads to."""
    yield browse.get(link_named(browse.get("/admin/old-trades/"), "See what it would become"))
    yield browse.get(link_named(browse.get("/admin/memory/import/"), "Void…"))
    yield browse.get("/admin/archive-sample/?account=demo")
    yield browse.get("/admin/add-connection/?kind=folder")
    yield browse.post("/admin/memory/note/add/", {"statement": ""})
    yield browse.post("/admin/memory/trade/", {"action": "annotate", "_selected_action": Trade.objects.last().pk})
    yield press(browse, "/admin/memory/token/add/", "Save", agent="new", kind="assistant")
    yield press(browse, link_named(browse.get("/admin/memory/person/"), "Make one…"), "Make a sign-in link")
    yield press(browse, "/admin/halts/", "Halt", reason="The feed is wrong.")
    statement = SimpleUploadedFile("a.csv", csv_of(position(1)).encode())
    yield press(browse, "/admin/memory/import/add/", "Preview", chosen=statement, timezone="UTC")


def by_assets(pages):
    """Pages with the same stylesheets and scripts take turns in one document, because axe is slow to start."""
    groups = defaultdict(list)
    for page in pages:
        groups[tuple(document(page).xpath("//link/@href | //script/@src"))].append(page)
    return groups.values()


def test_every_page_fits_and_is_accessible(busy, browse):
    pages = [*registered(browse), *reached(browse)]
    shown = {page.resolver_match.url_name for page in pages if page.status_code == 200}
    assert shown >= {page.name for page in site.pages}, "Name its record in NAMING, or add it to reached()."
    answers = {f"/{number}": page for number, page in enumerate(pages)}
    answers["/admin/jsi18n/"] = browse.get("/admin/jsi18n/")
    faults = []

    def serve(route):
        path = urlsplit(route.request.url).path
        if path in answers:
            route.fulfill(body=answers[path].content, headers=dict(answers[path].headers))
        elif path.startswith("/static/"):
            route.fulfill(path=finders.find(path.removeprefix("/static/")))
        else:
            route.fulfill(status=204)  # a list that refreshes itself has nothing new

    with sync_playwright() as playwright:
        path = program("chromium", "chromium-browser", "google-chrome")
        tab = playwright.chromium.launch(executable_path=path, args=QUIET).new_page()
        tab.add_init_script(Axe().axe_script)
        tab.route("**/*", serve)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("pageerror", lambda error: faults.append(str(error)))
        for alike in by_assets(pages):
            tab.goto(f"{ORIGIN}/{pages.index(alike[0])}")
            for width, scheme, rules in LOOKS:
                tab.set_viewport_size({"width": width, "height": 800})
                tab.emulate_media(color_scheme=scheme)
                for page in alike:
                    within = "html" if page is alike[0] else "main"  # they all have one frame
                    found = tab.evaluate(
                        FAULTS, {"body": page.text.split("<body>")[1], "within": within, "rules": rules}
                    )
                    faults += [f"{page.request['PATH_INFO']} in {scheme}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)
