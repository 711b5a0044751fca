import pytest

from memory.recording.hindsight import attest
from tests.pages.test_receipts import behind
from tests.support import SAMPLES, document, fill, movement, perp, text_of


def cells(element, path):
    return [[" ".join(cell.text_content().split()) for cell in row] for row in element.xpath(path)]


@pytest.fixture
def busy(desk, bot, assistant, feed):
    desk.limit(max_lot_size=5, max_open_trades=20)
    desk.limit(max_lot_size=6, max_open_trades=19, reason="More room.")
    kept, exceeded, _ = (assistant.confirmed(trade_id=name) for name in ("kept", "exceeded", "unfilled"))
    assistant.confirm(assistant.preview(), tool="other", expect=409)
    feed.fills(
        perp(1, "buy", 1, 100, trade_id=kept),
        perp(2, "sell", 1, 104, trade_id=kept),
        perp(3, "buy", 7, 100, trade_id=exceeded),
    )
    feed.fills(fill(4, "buy", 1, 1), fill(5, "buy", 1, 1, mode="paper"), fill(6, "buy", 1, 1, symbol="OOPS"))
    feed.cash(movement("paid", -1, 1.5), movement("loose", -2, 0), movement("moved", 50, 0, "transfer"))
    bot.trade(-30, symbol="SOL-PERP")
    bot.refused(lot_size=9)
    desk.void("6", "fill")
    attest(trade_ids=["fill:4"], **desk.by_owner)


def test_the_buckets_sum_to_what_was_received(desk, busy, browse):
    tables = document(browse.get("/audit/reconciliation/")).xpath('//table[@class="buckets"]')
    counts = [[int(row[1]) for row in cells(table, "tbody/tr")] for table in tables]
    assert counts[:3] == [[3, 1, 1, 1, 1, 1, 0, 1, 1], [2, 1, 1, 1, 1], [1, 1, 1, 0, 0]]
    totals = [cells(table, "tfoot/tr")[0][1:] for table in tables]
    assert totals == [[str(total), "Adds up"] for total in (10, 6, 3, desk.size)]
    assert sum(counts[3]) == desk.size


def test_each_bucket_of_trades_opens_that_many(busy, browse):
    rows = document(browse.get("/audit/reconciliation/")).xpath('(//table[@class="buckets"])[1]/tbody/tr[td/a]')
    counts = {row[0][0].get("href"): int(row[1].text) for row in rows if row[0][0].text != "Transfers"}
    assert len(counts) == 6
    for url, count in counts.items():
        assert sum(row["status"] != "transfer" for row in behind(browse, url)) == count


@pytest.mark.parametrize(
    ("section", "shown"),
    [
        ("quarantine", "they enter 7, and 1 was decided"),
        ("automated", "Recorded by the bot scout. -30.00"),
        ("breaches", "Lot size 7 is over the limit of 6"),
        ("refusals", "Lot size 9 is over the limit of"),
        ("rejected", "tool_mismatch"),
        ("loosened", "the whole account Max lot size: 5 → 6 More room. owner"),
        ("voids", "Fill 6 Buy 1 OOPS at 1, in fill:6 a mistake"),
        ("attested", "owner attested"),
        ("unfilled", "unfilled"),
        ("mismatched", "exceeded"),
        ("undecided", "ACME"),
        ("funding", "-2.00 USD"),
        ("cash", "50.00 USD"),
    ],
)
def test_each_list(busy, browse, section, shown):
    [url] = document(browse.get("/audit/lists/")).xpath(f"//a[contains(@href, 'section={section}')]/@href")
    [row] = cells(document(browse.get(url)).get_element_by_id(section), ".//tbody/tr")
    assert shown in " ".join(row)


def test_the_first_page_counts_each_warning_and_leads_to_it(busy, browse):
    page = document(browse.get("/audit/"))
    assert page.findtext(".//section//h2") == "1 breach needs your attention"
    links = page.xpath("//*[@id='lists']//a")
    assert [link.get("id") for link in links] == [
        *("quarantine", "automated", "breaches", "refusals", "rejected", "loosened", "voids", "attested"),
        *("unfilled", "mismatched", "undecided", "funding"),
    ]
    for link in links:
        assert link.get("href").endswith(f"section={link.get('id')}")
        assert link.findtext("b").split()[0] == "1"


def test_open_exposure_counts_every_domain(busy, browse):
    rows = cells(document(browse.get("/audit/")).get_element_by_id("exposure"), ".//tbody/tr")
    assert [(row[0], row[2], row[7]) for row in rows] == [
        ("ACME", "1", "Learning"),
        ("BTC-PERP", "1", "Learning"),
        ("BTC-PERP", "7", "Quarantine"),
    ]


@pytest.mark.parametrize(
    ("before", "after", "loosened"),
    [
        ({"allowed_sessions": ["london"]}, {"allowed_sessions": ["asian"]}, True),
        ({"allowed_sessions": ["london", "asian"]}, {"allowed_sessions": ["asian"]}, False),
        ({"restricted_strategies": ["A"]}, {"restricted_strategies": ["a", "B"]}, False),
        ({"restricted_strategies": ["A", "B"]}, {"restricted_strategies": ["B"]}, True),
        (
            {"strategy_constraints": {"A": {"min_confidence": 0.7}}},
            {"strategy_constraints": {"A": {"min_confidence": 0.6}}},
            True,
        ),
        ({"max_daily_loss": 100}, {"max_daily_loss": 99, "max_lot_size": 1}, False),
        ({"max_daily_loss": 100}, {"max_daily_loss": None}, True),
    ],
)
def test_what_counts_as_loosening(desk, browse, before, after, loosened):
    desk.limit(**before)
    desk.limit(**after)
    assert bool(document(browse.get("/audit/")).xpath('//*[@id="loosened"]')) == loosened


def test_a_voided_import_still_adds_up(desk, browse):
    desk.void(desk.load(SAMPLES / "mt4.htm")["import_id"])
    desk.load(SAMPLES / "mt4.htm", timezone="broker")
    text = text_of(browse.get("/audit/reconciliation/")) + text_of(browse.get("/audit/?section=imports"))
    assert (text.count("Adds up"), "I-0001 Voided" in text) == (4, True)
    assert browse.get("/audit/?section=nothing").status_code == 400
