import pytest
from django.db import connection

from audit import ledger
from audit.errors import Fault
from audit.models import Log
from memory.models import LimitSet, Member, Token, Trade
from memory.replay.projectors import projection_models
from memory.replay.rebuild import rebuild
from memory.replay.verify import verify
from tests.replay.tampering import rewriting, sql
from tests.support import SAMPLES, text_of


@pytest.fixture
def history(desk, bot):
    """Entries: 0 account, 1 token, 2 limits, 3 and 4 trade a, 5 and 6 trade b."""
    desk.limit(max_lot_size=1)
    bot.trade(10, trade_id="a")
    bot.trade(-5, trade_id="b")
    desk.tampered = True
    return desk


def edit_entry(index, old, new, *, rehash):
    entry = ledger.read(Log.objects.get().pk, [index])[0]
    statement, (data, digest, _) = rewriting(entry, old, new)
    sql((statement, [data, digest if rehash else entry.receipt.leaf_hash, index]))


def trade(key):
    return Trade.objects.current().filter(key=key)


def invent_trade(valid_from):
    row = trade("a").get()
    row.pk, row.key, row.valid_from = None, "invented", valid_from
    row.save()


def cut_off_the_end():
    sql('DELETE FROM audit_entry WHERE "index" >= 5')


TAMPERING = {
    "trade 'a': net_pnl is '999', but the ledger gives '10'": lambda: trade("a").update(net_pnl=999),
    "trade 'a': reasoning is 'Foresight'": lambda: trade("a").update(reasoning="Foresight"),
    "trade 'a': quantity is '5'": lambda: Trade.objects.filter(key="a", status="open").update(quantity=5),
    "trade 'b' is missing": lambda: Trade.objects.filter(key="b").delete(),
    "trade 'b' has valid_to 6": lambda: trade("b").update(valid_to=6),
    "trade 'a' has valid_to 900": lambda: trade("a").update(valid_to=900),
    "trade 'a' has a version that entry 4 should": lambda: Trade.objects.filter(valid_to=4).update(valid_to=5),
    "trade 'invented' has valid_from 4": lambda: invent_trade(4),
    "trade 'invented' has valid_from 900": lambda: invent_trade(900),
    "trade 'invented' has valid_from -3": lambda: invent_trade(-3),
    ": limits is": lambda: LimitSet.objects.update(limits={"max_lot_size": "9"}),
    ": kind is 'assistant'": lambda: Token.objects.update(kind="assistant"),
    "member 'eve'": lambda: Member.objects.create(
        account=trade("a").get().account, key="eve", valid_from=1, active=True
    ),
    "entry 4 (outcome.recorded): its bytes do not match": lambda: edit_entry(4, b'"10"', b'"99"', rehash=False),
    "net_pnl is '10', but the ledger gives '99'": lambda: edit_entry(4, b'"10"', b'"99"', rehash=True),
    "entry 4 (outcome.recorded): its bytes are not canonical": lambda: edit_entry(4, b':"10"', b': "10"', rehash=True),
    "version must be whole numbers": lambda: edit_entry(4, b'"index":4', b'"index":4.0', rehash=True),
    "kind and actor must be text": lambda: edit_entry(4, b'"actor":{', b'"actor":{"a":1.0,', rehash=True),
    "entry 4 (outcome.recorded) cannot be replayed": lambda: edit_entry(4, b'"10"', b'"ten"', rehash=True),
    "account is default, but its bytes say other": lambda: edit_entry(4, b"default", b"other", rehash=True),
    "entry 3 is missing": lambda: sql('DELETE FROM audit_entry WHERE "index" = 3'),
    "5 of 7 entries are present": cut_off_the_end,
    "trade 'b' has valid_from 5": lambda: (cut_off_the_end(), Log.objects.update(size=5)),
    "entry 5 lies outside the log": lambda: Log.objects.update(size=5),
}


@pytest.mark.parametrize("fault", TAMPERING)
def test_verify_names_what_was_changed(history, fault):
    assert verify(history.account).fault == ""
    TAMPERING[fault]()
    assert fault in verify(history.account).fault


def test_verify_notices_a_dropped_trigger(history):
    connection.check_constraints()
    with connection.cursor() as cursor:
        cursor.execute(
            "DROP TRIGGER audit_entry_no_delete" + ("" if connection.vendor == "sqlite" else " ON audit_entry")
        )
    assert "audit_entry_no_delete is missing" in verify(history.account).fault


@pytest.mark.parametrize("change", ["net_pnl = 'lots'", "entries = '1'", "opened_at = 'noon'"])
def test_verify_reports_a_value_of_the_wrong_type(sqlite_only, history, change):
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE memory_trade SET {change} WHERE key = 'a'")
    assert f"trade 'a': {change.split()[0]} is" in verify(history.account).fault


@pytest.mark.parametrize(
    "change", ["at = at || '+00:00'", "at = CAST(at AS BLOB)", "at = replace(at, ' ', 'T')", "closed_at = 'never'"]
)
def test_verify_reports_a_time_that_is_spelt_otherwise(sqlite_only, history, change):
    sql(f"UPDATE memory_trade SET {change} WHERE key = 'a' AND status = 'open'")
    assert f"trade 'a': {change.split()[0]} is" in verify(history.account).fault


def test_a_write_during_verify_is_no_fault(history, bot):
    writes = [lambda: bot.trade(1), lambda: history.void("a")]
    result = verify(history.account, advance=lambda: writes and writes.pop()())
    assert (result.fault, result.size, history.size) == ("", 7, 10)


@pytest.mark.parametrize(("table", "column"), [("audit_entry", "kind"), ("memory_trade", '"key"')])
def test_verify_reports_a_text_that_is_not_utf8(sqlite_only, history, table, column):
    sql(f"UPDATE {table} SET {column} = CAST(X'ff' AS TEXT) WHERE id = (SELECT MAX(id) FROM {table})")
    assert "the stored data cannot be read" in verify(history.account).fault


def test_pages_show_the_last_result(history, browse):
    assert "Ledger not verified yet" in text_of(browse.get("/activity/"))
    verify(history.account)
    assert "Ledger verified" in text_of(browse.get("/notes/"))
    trade("a").update(net_pnl=999)
    verify(history.account)
    assert "failed its last check: trade 'a': net_pnl" in text_of(browse.get("/performance/"))


def every_row():
    return {
        model: [row | {"id": 0} for row in model.objects.order_by("account", "key", "valid_from").values()]
        for model in projection_models()
    }


def test_rebuild_gives_the_same_rows_with_the_same_ranges(history, bot):
    history.load(SAMPLES / "mt4.htm")
    history.void("I-0001")
    history.void("a", only="outcome")
    bot.refused(lot_size=2, key="once")
    before = every_row()
    Trade.objects.filter(key="b").delete()
    trade("a").update(symbol="FORGED")
    rebuild(history.account)
    assert every_row() == before


def test_rebuild_refuses_a_damaged_ledger_and_keeps_the_rows(history):
    before = every_row()
    edit_entry(6, b'"-5"', b'"50"', rehash=False)
    with pytest.raises(Fault, match="entry 6"):
        rebuild(history.account)
    assert every_row() == before
