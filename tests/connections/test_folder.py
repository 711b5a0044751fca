import os
import shutil

import pytest

from memory.connections import setup
from memory.errors import Invalid
from memory.importers.table.choices import glimpse_of, remember
from memory.models import Candle, Trade
from tests.support import SAMPLES

HEADINGS = "Fill ID,Time,Symbol,Side,Quantity,Fee,Price\n"
BUY, SELL = "1,2026-03-02 09:00:00,ACME,buy,10,0,100\n", "2,2026-03-02 10:00:00,ACME,sell,10,0,112\n"


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def folder(connect, inbox):
    return connect("folder", path=str(inbox), timezone="UTC", market="stock")


def nets():
    return list(Trade.objects.current().order_by("opened_at").values_list("status", "net_pnl"))


def candles(price):
    rows = (f"2026-03-02 {hour:02}:00,{price},{price},{price},{price}\n" for hour in range(8))
    return "time,open,high,low,close\n" + "".join(rows)


@pytest.mark.typical
def test_new_and_changed_files_are_imported_and_left_as_they_are(desk, folder, inbox, pauses):
    file = inbox / "fills.csv"
    file.write_text(HEADINGS + BUY)
    before = file.stat()
    report = folder.sync()
    assert (report.recorded, report.agrees, report.error) == (1, None, None)
    assert (list(inbox.iterdir()), file.stat().st_ctime_ns) == ([file], before.st_ctime_ns)

    size, pauses[:] = desk.size, []
    assert (folder.sync().duplicates, desk.size, pauses) == (0, size, [])
    file.write_text(HEADINGS + BUY + SELL)
    report = folder.sync()
    assert (report.recorded, report.duplicates, nets()) == (1, 1, [("closed", 120)])


@pytest.mark.parametrize("sample", ["mt5.html", "ibkr.xml", "hyperliquid.json"])
def test_a_sync_and_an_import_of_the_same_file_add_nothing_to_each_other(desk, open_desk, connect, inbox, sample):
    shutil.copy(SAMPLES / sample, inbox)
    rows = desk.load(SAMPLES / sample)["recorded"]
    report = connect("folder", path=str(inbox), timezone="UTC").sync()
    assert (report.recorded, report.duplicates) == (0, rows)
    other = open_desk("other")
    assert connect("folder", to=other, path=str(inbox), timezone="UTC").sync().recorded == rows > 0
    assert other.load(SAMPLES / sample)["recorded"] == 0


def test_it_reads_with_its_settings(connect, inbox):
    rows = "Time,Side,Quantity,Price\n01/02/2026 09:00,buy,1,100\n01/02/2026 10:00,sell,1,105\n"
    (inbox / "fills.csv").write_text(rows)
    given = {"timezone": "+02:00", "date_order": "DMY", "symbol": "acme", "currency": "eur", "market": "stock"}
    connect("folder", path=str(inbox), mode="paper", origin="manual", encoding="cp1250", **given).sync()
    trade = Trade.objects.current().get()
    assert (trade.symbol, trade.currency, trade.mode, trade.origin) == ("ACME", "EUR", "paper", "manual")
    assert trade.opened_at.isoformat() == "2026-02-01T07:00:00+00:00"


def test_columns_that_are_picked_later_mend_a_file(desk, folder, inbox):
    data = b"Aa,Bb,Cc,Dd,Ee\n2026-03-02 09:00,ACME,buy,2,100\n2026-03-02 10:00,ACME,sell,2,103\n"
    (inbox / "odd.csv").write_bytes(data)
    assert "odd.csv" in folder.sync().error
    picked = {"time": "Aa", "symbol": "Bb", "side": "Cc", "quantity": "Dd", "price": "Ee"}
    remember(desk.account, glimpse_of(data, None), picked)
    assert (folder.sync().error, nets()) == (None, [("closed", 6)])


def test_a_bad_file_is_named_for_as_long_as_it_is_there(folder, inbox):
    (inbox / "a-junk.csv").write_text("nothing of use")
    (inbox / "fills.csv").write_text(HEADINGS + BUY + SELL)
    assert folder.sync().recorded == 2
    assert "a-junk.csv: it is in no known format" in folder.sync().error
    assert "a-junk.csv" in folder.health.in_words
    (inbox / "a-junk.csv").unlink()
    assert (folder.sync().error, folder.health.state.error) == (None, "")


def test_every_bad_file_is_named_before_the_message_is_cut(folder, inbox):
    names = [f"junk-{number}.csv" for number in range(9)]
    for name in names:
        (inbox / name).write_text("nothing of use")
    error = folder.sync().error
    assert [name for name in names if name in error] == names


def test_candles_are_stored_and_a_file_that_the_ledger_refuses_stops_no_other(folder, inbox):
    (inbox / "ACME_1h.csv").write_text(candles(100))
    assert folder.sync().candles == Candle.objects.filter(symbol="ACME").count() == 8
    (inbox / "ACME_1h_other.csv").write_text(candles(101))
    (inbox / "fills.csv").write_text(HEADINGS + BUY)
    assert folder.sync().recorded == 1
    assert "ACME_1h_other.csv: 8 candles disagree" in folder.sync().error


def test_a_file_that_is_still_growing_waits(folder, inbox, monkeypatch):
    file, whole = inbox / "fills.csv", HEADINGS + BUY + SELL
    file.write_text(whole[:-3])
    with monkeypatch.context() as patch:
        patch.setattr("memory.patience.pause", lambda seconds: file.write_text(whole[:-2]))
        report = folder.sync()
    assert (report.recorded, report.error) == (0, None)
    assert report.warnings == ["fills.csv is still being written. A later sync will read it."]
    file.write_text(whole)
    assert (folder.sync().recorded, nets()) == (2, [("closed", 120)])


def test_a_voided_import_comes_back_only_when_its_file_changes(desk, folder, inbox):
    (inbox / "fills.csv").write_text(HEADINGS + BUY)
    folder.sync()
    desk.void("I-0001")
    os.utime(inbox / "fills.csv", (1, 1))
    assert folder.sync().recorded == 0
    (inbox / "fills.csv").write_text(HEADINGS + BUY + SELL)
    assert folder.sync().recorded == 2


def test_hidden_and_unfinished_files_and_subfolders_are_passed_over(folder, inbox):
    (inbox / "old").mkdir()
    for name in (".fills.csv", "~$fills.xlsx", "fills.csv.crdownload", "fills.csv.PART", "fills.tmp", "old/fills.csv"):
        (inbox / name).write_text(HEADINGS + BUY)
    (inbox / "fills.csv").touch()
    report = folder.sync()
    assert (report.recorded, report.error) == (0, None)
    assert report.warnings == ["fills.csv is empty. It will be read once it has something in it."]


def test_links_and_pipes_are_named_and_not_read(folder, inbox, tmp_path):
    (tmp_path / "outside.csv").write_text(HEADINGS + BUY)
    (inbox / "link.csv").symlink_to(tmp_path / "outside.csv")
    os.mkfifo(inbox / "pipe.csv")
    report = folder.sync()
    assert report.recorded == 0
    assert "link.csv is a link" in report.error
    assert "pipe.csv is a link or a device" in report.error


def test_a_name_that_is_no_text(folder, inbox):
    (inbox / os.fsdecode(b"caf\xe9\n.csv")).write_text(HEADINGS + BUY)
    assert [(one.recorded, one.duplicates, one.error) for one in (folder.sync(), folder.sync())] == [
        (1, 0, None),
        (0, 0, None),
    ]


def test_a_missing_folder_is_an_error(connect, folder, inbox):
    inbox.rmdir()
    assert f"Cannot read {inbox}: No such file" in folder.sync().error
    with pytest.raises(Invalid, match="No such file"):
        connect("folder", "second", path=str(inbox))


def test_the_home_is_refused_however_it_is_reached(connect, folder, inbox, settings):
    inbox.rmdir()
    inbox.symlink_to(settings.HOME)
    assert "own files" in folder.sync().error
    for path in (settings.HOME, settings.HOME / "locks", settings.HOME / "locks" / "..", inbox):
        with pytest.raises(Invalid, match="own files"):
            connect("folder", "second", path=str(path))


def test_a_relative_path_is_kept_whole(desk, connect, inbox, monkeypatch):
    monkeypatch.chdir(inbox.parent)
    connect("folder", path="inbox")
    assert setup.connection_named(desk.account, "venue").options == {"path": str(inbox)}
