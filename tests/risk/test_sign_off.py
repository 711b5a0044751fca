import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.errors import Forbidden
from memory.models import Breach
from memory.recording.linking import link, unlink
from memory.recording.signing_off import sign_off_all, sign_off_trades
from memory.replay.rebuild import rebuild
from memory.risk.sign_offs import open_breaches
from tests.replay.test_packs import check, pack
from tests.support import fill
from tests.support.oversight import acting_as, breach, run, signatures
from tests.support.witnesses import agents_trade, brokers_row

SIZE = "max_lot_size"


@pytest.fixture(autouse=True)
def _limited(desk):
    desk.limit(max_lot_size=1, max_daily_loss=100)


def waiting(desk):
    return sorted((one.trade_id, one.limit) for one in open_breaches([desk.account]))


def test_several_trades_are_signed_off_and_a_later_breach_is_open_again(desk, bot):
    breach(bot, "a", "b", "c")
    signed = run("sign_off", "a", "b", "a", "--comment", "Agreed by phone.", "--json")["signed_off"]
    assert [(one["trade_id"], one["limit"]) for one in signed] == [("a", SIZE), ("b", SIZE)]
    bot.close("a", -150, exit_price=1999)
    assert waiting(desk) == [("a", "max_daily_loss"), ("c", SIZE)]
    assert run("sign_off", "a", "--comment", "A gap.").startswith("Signed off 1 breach of a.")
    rebuild(desk.account)
    assert signatures(desk) == {
        ("a", SIZE): "Agreed by phone.",
        ("a", "max_daily_loss"): "A gap.",
        ("b", SIZE): "Agreed by phone.",
        ("c", SIZE): "",
    }
    assert desk.trade("a").breached


def test_one_fault_signs_off_nothing(desk, bot):
    breach(bot, "a", "signed", "voided")
    bot.decide(trade_id="clean")
    bot.decide(trade_id="refused", lot_size=2, expect=422)
    desk.void("voided")
    run("sign_off", "signed", "--comment", "Seen.")
    size = desk.size
    faults = dict.fromkeys(["clean", "refused", "voided"], "has no breach")
    for other, fault in (faults | {"signed": "already signed off by owner", "typo": "no trade"}).items():
        with pytest.raises(CommandError, match=fault):
            run("sign_off", "a", other, "--comment", "Seen.")
    for comment in (" ", "x" * 2001):
        with pytest.raises(CommandError, match="comment"):
            run("sign_off", "a", "--comment", comment)
    assert (desk.size, waiting(desk)) == (size, [("a", SIZE)])


@pytest.mark.parametrize("kind", ["trader", "risk_manager"])
def test_who_may_not_sign_off(desk, bot, kind):
    breach(bot, "a")
    with pytest.raises(Forbidden, match="may not sign off"):
        sign_off_trades(trade_ids=["a"], comment="Fine.", **acting_as(desk, kind))


def proved_kinds(bot, trade_id):
    verdict = bot.get(f"/audit/verify/{trade_id}")
    assert verdict["differences"] == []
    return [one["kind"] for one in verdict["entries"]]


def test_it_follows_its_breach_through_a_link_and_back(desk, bot, browse):
    agents_trade(bot)
    desk.limit(max_lot_size=0.05)
    brokers_row(desk, minutes_later=40)
    run("sign_off", "ROW-7", "--comment", "Agreed by phone.")
    link(trade_id="a", other_id="ROW-7", **desk.by_owner)
    assert signatures(desk) == {("a", SIZE): "Agreed by phone."}
    assert "breaches.signed_off" in proved_kinds(bot, "a")
    assert b"Agreed by phone." in pack(desk, trade_id="a")
    unlink(trade_id="a", reason="Two trades.", **desk.by_owner)
    assert signatures(desk) == {("ROW-7", SIZE): "Agreed by phone."}
    assert b"Agreed by phone." in browse.get("/trades/default/ROW-7/").content
    assert b"Agreed by phone." not in browse.get("/trades/default/a/").content


def test_it_follows_its_breach_when_a_late_fill_merges_the_trade(desk, feed, bot):
    feed.fills(fill(5, "buy", 2, 100))
    [(first, _)] = waiting(desk)
    run("sign_off", first, "--comment", "Agreed by phone.")
    feed.fills(fill(1, "buy", 1, 100))
    heir = desk.trade(first).merged_into
    breaches = Breach.objects.current().filter(trade_id=heir).order_by("index")
    assert [(one.actual, one.comment) for one in breaches] == [(2, "Agreed by phone."), (3, "")]  # it has grown
    assert "breaches.signed_off" in proved_kinds(bot, heir)


def test_a_trades_pack_holds_its_sign_off_and_no_other(desk, bot):
    breach(bot, "mine", "theirs")
    run("sign_off", "mine", "theirs", "--comment", "Agreed by phone.")
    data = pack(desk, trade_id="mine")
    assert check(desk, data).tally["live"].trades == 1
    assert (data.count(b"Agreed by phone."), data.count(b"theirs")) == (1, 0)
    assert proved_kinds(bot, "mine") == ["decision.recorded", "breaches.signed_off"]


@pytest.mark.slow
def test_signing_off_many_takes_no_query_for_each(desk):
    rows = (f"{n},XAUUSD,buy,2,2026-02-02 10:00,2000,2026-02-02 11:00,2001,200" for n in range(600))
    desk.load("id,symbol,side,quantity,open time,open price,close time,close price,net pnl\n" + "\n".join(rows))
    with CaptureQueriesContext(connection) as queries:
        signed = sign_off_all(through=desk.size - 1, mode="live", comment="Old rules.", **desk.by_owner)
    assert (len(signed), waiting(desk)) == (600, [])
    assert len(queries) < 40
