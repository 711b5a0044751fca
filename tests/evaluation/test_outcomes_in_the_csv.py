from tests.pages.test_pages import download


def test_the_csv_has_each_trades_outcome_and_frameworks(lab, browse):
    lab.enter("scored", frameworks=["retest"])
    lab.enter("waiting", symbol="EURUSD")
    lab.prices([98] * 40, first=-10)
    lab.evaluate()
    names = ("outcome", "outcome_value", "frameworks")
    assert {row["trade_id"]: [row[name] for name in names] for row in download(browse)} == {
        "scored": ["'-2.00% in 24h", "-2", "Retest"],
        "waiting": ["Not scored yet", "", ""],
    }
