import shutil
from decimal import Decimal

import pytest
from django.core.management import call_command

from memory.connections.venues.folder import files
from memory.importers.reading.source import database_in
from memory.models import Trade
from tests.connections.freqtrade_stand_in import Bot
from tests.support import SHARED_DATA


@pytest.fixture
def start(tmp_path):
    bots = []

    def start(name="bot/tradesv3.sqlite", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        bots.append(Bot(tmp_path / name, **options))
        return bots[-1]

    yield start
    for bot in bots:
        bot.db.close()


def trades():
    rows = Trade.objects.current().order_by("opened_at")
    return list(rows.values_list("status", "quantity", "entry_price", "net_pnl"))


def contents(folder):
    return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.iterdir()}


@pytest.mark.typical
def test_it_follows_a_running_bot(desk, connect, start):
    bot = start()
    old, short = bot.enter("ETH/USDT", 10, 100), bot.enter("BTC/USDT:USDT", 2, 500, short=True)
    bot.enter("SOL/USDT", 5, 20, filled=False)
    link, before = connect("folder", path=str(bot.path), origin="manual"), contents(bot.path.parent)
    report = link.sync()
    assert (report.recorded, report.agrees, report.error) == (2, True, None)
    assert contents(bot.path.parent) == before
    assert set(Trade.objects.current().values_list("origin", flat=True)) == {"automated"}

    size = desk.size
    bot.run("UPDATE trades SET max_rate = 999")
    assert (link.sync().duplicates, desk.size) == (0, size)

    bot.leave(short, 2, 490)
    bot.leave(old, 4, 110)
    assert (link.sync().agrees, trades()) == (True, [("open", 6, 100, 40), ("closed", 2, 500, 20)])
    bot.add(old, 6, 90)
    assert (link.sync().agrees, trades()[0]) == (True, ("open", 12, 95, 40))
    bot.leave(old, 12, 100)
    assert (link.sync().agrees, trades()[0]) == (True, ("closed", 16, Decimal("96.25"), 100))


def test_an_open_trade_that_the_bot_forgot_is_a_difference(connect, start):
    bot = start()
    bot.enter("ETH/USDT", 10, 100)
    link = connect("folder", path=str(bot.path))
    link.sync()
    bot.run("DELETE FROM trades")
    assert link.sync().differences == ["ETH/USDT: the venue holds none, and the ledger 10 long."]


def test_a_database_that_was_imported_by_hand_adds_nothing_and_agrees(desk, connect, start):
    bot = start()
    bot.enter("ETH/USDT", 10, 100)
    call_command("import_trades", str(bot.path))
    report = connect("folder", path=str(bot.path.parent)).sync()
    assert (report.recorded, report.duplicates, report.agrees) == (0, 1, True)


def test_only_a_bots_own_trades_are_compared_with_it(connect, start):
    live, dry = start(), start("bot/tradesv3.dryrun.sqlite", dry=True)
    other = start("other/tradesv3.sqlite", strategy="Other")
    for bot, amount in ((live, 1), (dry, 2), (other, 3)):
        bot.enter("ETH/USDT", amount, 100)
    (live.path.parent / "fills.csv").write_text("Time,Symbol,Side,Quantity,Price\n2026-03-02T09:00Z,ACME,buy,1,5\n")
    (live.path.parent / "junk.txt").write_text("nothing of use")
    assert connect("folder", "other", path=str(other.path)).sync().agrees
    assert connect("folder", "dry", path=str(dry.path)).sync().agrees
    report = connect("folder", path=str(live.path.parent)).sync()
    assert (report.recorded, report.agrees) == (2, True)
    assert "junk.txt" in report.error
    assert "tradesv3.dryrun.sqlite is of a dry run, and was not compared." in report.unchecked


def test_what_is_not_committed_is_not_read(connect, start):
    bot = start()
    bot.enter("ETH/USDT", 10, 100)
    bot.db.execute("UPDATE trades SET amount = 7")
    assert (connect("folder", path=str(bot.path)).sync().agrees, trades()) == (True, [("open", 10, 100, 0)])


def test_a_database_with_half_a_write_in_it_is_not_read(connect, start):
    bot = start(journal="delete")
    bot.enter("ETH/USDT", 10, 100)
    bot.db.executescript("PRAGMA cache_size=1; BEGIN; UPDATE trades SET amount = 7, max_rate = zeroblob(200000)")
    link = connect("folder", path=str(bot.path))
    assert ("in the middle of a write" in link.sync().error, trades()) == (True, [])
    bot.db.rollback()
    assert (link.sync().error, trades()) == (None, [("open", 10, 100, 0)])


def test_a_log_that_starts_again_during_the_copy_loses_nothing(start, monkeypatch):
    bot, with_its_log = start(), files.with_its_log
    bot.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    bot.enter("ETH/USDT", 10, 100)

    def after_a_checkpoint(*given):
        monkeypatch.setattr(files, "with_its_log", with_its_log)
        bot.db.execute("PRAGMA wal_checkpoint(RESTART)")
        bot.run("UPDATE trades SET max_rate = 1")
        return with_its_log(*given)

    monkeypatch.setattr(files, "with_its_log", after_a_checkpoint)
    with database_in(files.snapshot(bot.path)) as database:
        assert (len(database.rows("trades")), len(database.rows("orders"))) == (1, 1)


@pytest.mark.realdata
def test_a_real_database(connect, tmp_path):
    path = shutil.copy(SHARED_DATA / "freqtrade-sqlite" / "tradesv3.sqlite", tmp_path)
    assert connect("folder", path=path).sync().agrees
    closed = [net for status, _, _, net in trades() if status == "closed"]
    assert (len(trades()), len(closed), round(sum(closed), 8)) == (48, 47, Decimal("-122.24258872"))
