import json

import pytest

from memory.errors import Invalid
from memory.importers.journal.writing import export_journal
from tests.support import SAMPLES, text_of

JOURNAL, SHADOW = (json.loads((SAMPLES / name).read_text()) for name in ("journal.json", "shadow-trades.json"))


def read(folder, name="journal.json"):
    return json.loads((folder / name).read_text())


@pytest.mark.typical
def test_the_files_survive_import_and_export_and_shadows_are_no_real_trades(desk, bot, browse, tmp_path):
    report = desk.load(json.dumps(JOURNAL), json.dumps(JOURNAL, indent=1), json.dumps(SHADOW))
    assert (report["recorded"], report["duplicates"]) == (4, 2)
    assert [bot.summary(mode=mode)["closed_trades"] for mode in ("live", "paper", "backtest", "shadow")] == [0, 0, 2, 2]
    for path in ("/activity/", "/performance/", "/learned/", "/trades/default/SH-XAUUSD-s2/"):
        assert browse.get(path, {"mode": "shadow"}).status_code == 200
    assert len(bot.recalled(mode="shadow")) == 2
    for _ in range(2):
        assert export_journal(desk.account, tmp_path).skipped == []
        assert [read(tmp_path, name) for name in ("journal.json", "backtest-data.json", "shadow-trades.json")] == [
            JOURNAL,
            JOURNAL,
            SHADOW,
        ]


def test_a_journals_own_words_stand_and_a_date_is_no_time(desk, bot, browse):
    desk.configure(timezone="America/Los_Angeles")
    desk.load(SAMPLES / "journal.json")
    shown = bot.shown("result", "r", "net_pnl", "confidence_label", "dated", mode="backtest")
    assert shown == [("breakeven", 0.2, 10, "", True), ("win", 2.5, 125, "high", False)]
    (dated,) = bot.activity(mode="backtest", start="2026-02-13", end="2026-02-13")
    assert dated["outcome"]["state"] == "not_scored"
    assert "2026-02-13 XAUUSD" in text_of(browse.get("/activity/?mode=backtest"))
    assert bot.listed(mode="backtest", confidence="high", session="newyork") == ["BT-XAUUSD-2"]
    assert "2.png" in text_of(browse.get("/trades/default/BT-XAUUSD-2/"))
    assert "Hindsight High 1" in text_of(browse.get("/learned/calibration/?mode=backtest"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"entry": 4410', '"entry_price": 4410', r"trades\[1\].*canonical name is entry"),
        ('"r": 2.5', '"pnl_r": 2.5', "canonical name is r"),
        ('"isDummy": false', '"isDummy": true', "isDummy"),
        ('"riskPerR": 50,', "", "riskPerR"),
        ('"BE"', '"Flat"', "outcome must be"),
        ('"fib": 0.62,', "", "fib is required"),
    ],
)
def test_what_the_schema_forbids_is_refused(desk, old, new, cause):
    with pytest.raises(Invalid, match=cause):
        desk.load((SAMPLES / "journal.json").read_text().replace(old, new))
    assert desk.size == 1


def test_an_export_merges_fills_in_the_gaps_and_lists_what_cannot_fit(desk, bot, tmp_path):
    (tmp_path / "journal.json").write_text(json.dumps(JOURNAL))
    bot.trade(20, pnl_r=2, mode="backtest", stop=1990, target=2020, closed="2026-01-02T03:00:00Z")
    lacking = bot.trade(5, mode="backtest")
    bot.trade(-10, pnl_r=-1, mode="paper")
    bot.trade(9, stop=1990, target=2020)
    for _ in range(2):
        assert [one["trade_id"] for one in export_journal(desk.account, tmp_path).skipped] == [lacking]
    *kept, added = read(tmp_path)["trades"]
    assert (kept, read(tmp_path, "backtest-data.json")["trades"]) == (JOURNAL["trades"], [added])
    assert (
        added | {"id": 3, "fib": "N/A", "pd": "N/A", "session": "London", "outcome": "Win", "confidence": "Medium"}
        == added
    )
    assert [one["type"] for one in read(tmp_path, "shadow-trades.json")["shadowTrades"]] == ["Paper loss"]


def test_a_damaged_file_stops_an_export_before_anything_is_written(desk, tmp_path):
    desk.load(SAMPLES / "journal.json")
    (folder := tmp_path / "data").mkdir()
    (folder / "shadow-trades.json").write_text('{"shadowTrades": [')
    with pytest.raises(Invalid, match="Nothing was written"):
        export_journal(desk.account, folder)
    assert [file.name for file in folder.iterdir()] == ["shadow-trades.json"]
