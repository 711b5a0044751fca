"""A pack and an export of one period are about the same trades, and the pack has what bound and blocked them."""

import csv
import json
from datetime import UTC, datetime
from decimal import Decimal
from io import BytesIO, StringIO

import pytest

from audit import clock
from audit.proofs.note import Unproven
from audit.proofs.pack import Pack
from memory.desks.setup import add_desk
from memory.replay.pack_totals import Chosen
from memory.replay.packs import PackFilters, check_pack
from memory.risk.halts import halt, resume
from tests.replay.test_packs import check, key_of, pack
from tests.support import document

MARCH = {"start": "2030-03-01", "end": "2030-03-31"}


def on(month, day):
    return clock.stopped_at(datetime(2030, month, day, 12, tzinfo=UTC))


@pytest.fixture
def spring(desk, bot):
    """March closed -50 and -150. It decided -150 and -420."""
    for trade_id, pnl, decided, closed in [
        ("early", -50, (2, 27), (3, 2)),
        ("within", -150, (3, 10), (3, 11)),
        ("late", -420, (3, 31), (4, 1)),
    ]:
        with on(*decided):
            bot.decide(trade_id=trade_id)
        with on(*closed):
            bot.close(trade_id, pnl, exit_price=1990)


def net_of_csv(data):
    return sum(Decimal(row["pnl"]) for row in csv.DictReader(StringIO(data.decode("utf-8-sig"))))


def download(browse, **query):
    response = browse.get("/audit/download/", MARCH | query)
    return b"".join(response.streaming_content), response["Content-Disposition"]


@pytest.mark.parametrize(("dated_by", "net"), [("close", -200), ("decision", -570)])
def test_the_form_gives_every_format_one_basis_and_names_it(desk, spring, browse, dated_by, net):
    [choice] = document(browse.get("/audit/exports/")).xpath(
        "//form[@action='/audit/download/']//select[@name='dated_by']"
    )
    assert (choice.value, choice.value_options) == ("close", ["close", "decision"])
    files = {name: download(browse, format=name, dated_by=dated_by) for name in ("pack", "csv", "json", "jsonl")}
    contents = check(desk, files["pack"][0])
    assert contents.tally["live"].net == {"USD": net}
    assert json.loads(dict(contents.summary)["Filter"])["dated_by"] == dated_by
    assert net_of_csv(files["csv"][0]) == net
    assert sum(one["pnl"] for one in json.loads(files["json"][0])) == net
    assert sum(json.loads(line)["pnl"] for line in files["jsonl"][0].splitlines()) == net
    assert all(f"-by-{dated_by}." in name for _, name in files.values())


def test_the_defaults_stay(desk, bot, spring, browse):
    assert check(desk, pack(desk, **MARCH)).tally["live"].net == {"USD": -200}
    assert net_of_csv(b"".join(bot.client.get("/audit/export", MARCH | {"format": "csv"}).streaming_content)) == -570
    assert check(desk, pack(desk, dated_by="decision")).complete
    assert browse.get("/audit/download/?format=pack&dated_by=entry").status_code == 400


def test_a_pack_that_names_no_basis_goes_by_the_close(desk, spring, monkeypatch):
    def as_before(filters, account):
        return Chosen({"start": "2030-03-01T00:00:00Z", "end": "2030-03-31T23:59:59Z"})

    monkeypatch.setattr(PackFilters, "chosen", as_before)
    assert check(desk, pack(desk)).tally["live"].net == {"USD": -200}


def test_a_basis_that_the_checker_does_not_know_is_refused(desk, spring, monkeypatch):
    monkeypatch.setattr(Chosen, "__str__", lambda chosen: '{"dated_by": "settlement", "mode": "live"}')
    with pytest.raises(Unproven, match="settlement"):
        check_pack(BytesIO(pack(desk, mode="live")), key_of(desk))


def held(desk, **filters):
    """What the entries of a pack that verifies are about."""
    data = pack(desk, **filters)
    check(desk, data)
    bodies = [entry.body for entry in Pack(BytesIO(data), key_of(desk))]
    return {body.get(name) for body in bodies for name in ("event_id", "trade_id", "reason")} - {None, ""}


def test_a_period_holds_its_events_and_refusals_and_what_was_in_force(desk, bot):
    def block(event_id, strategy="Breakout"):
        bot.post("/decision/record_event", {"event_id": event_id, "decision": "FILTERED", "strategy": strategy})

    with on(1, 5):
        desk.limit(max_lot_size=9, reason="superseded")
        halt(reason="over by then", **desk.by_owner)
        resume(reason="lifted in January", **desk.by_owner)
    with on(2, 5):
        desk.limit(max_lot_size=1, reason="in force")
        halt(agent="other", reason="still halted", **desk.by_owner)
        add_desk(actor=desk.actor, given={"name": "metals", "accounts": ["default"], "max_daily_loss": 900})
        block("february")
        bot.refused(trade_id="refused-before", lot_size=2)
    with on(3, 5):
        block("march")
        block("of-another-strategy", "Fade")
        bot.refused(trade_id="refused", lot_size=2)
        bot.refused(trade_id="traded-anyway", lot_size=2)
        bot.decide(trade_id="breached", lot_size=2, executed=True)
        desk.limit(max_lot_size=3, reason="loosened")
        resume(agent="other", reason="lifted in March", **desk.by_owner)
    with on(4, 5):
        bot.close("traded-anyway")
        bot.close("breached")
        desk.limit(max_lot_size=4, reason="afterwards")
        halt(reason="halted afterwards", **desk.by_owner)
        block("april")
    rules = {"in force", "loosened", "still halted", "lifted in March"}
    signals = {"march", "refused", "traded-anyway", "breached"}
    assert held(desk, **MARCH) == rules | signals | {"of-another-strategy"}
    assert held(desk, **MARCH, strategy="BREAKOUT") == rules | signals
    assert held(desk, **MARCH, mode="paper") == rules
    assert held(desk, **MARCH, trade_id="refused") == rules | {"refused"}
    assert b'"desk.saved"' in pack(desk, **MARCH)
    assert check(desk, pack(desk, **MARCH)).tally == {}


def test_a_trade_comes_with_the_limits_that_judged_it(desk, bot):
    with on(2, 5):
        desk.limit(max_lot_size=1, reason="when it was decided")
        bot.decide(trade_id="a")
        desk.limit(max_lot_size=2, reason="in between")
        desk.limit(max_lot_size=3, reason="in force")
    with on(3, 5):
        bot.close("a")
    assert held(desk, **MARCH) == {"a", "when it was decided", "in force"}


def test_a_periods_pack_says_what_its_result_leaves_out(desk, spring):
    assert "leaves out funding in no position" in dict(check(desk, pack(desk, **MARCH)).summary)["Note"]
    assert "Note" not in dict(check(desk, pack(desk)).summary)
