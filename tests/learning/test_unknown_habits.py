"""A statement does not show how a trade was decided."""

from tests.learning.histories import record, results
from tests.support import document

STATEMENT = """OpenTime,Position,Symbol,Type,Volume,OpenPrice,S / L,T / P,CloseTime,ClosePrice,Commission,Swap,Profit
2026.01.05 03:00:00,1,XAUUSD,buy,0.01,2000,1990,2020,2026.01.05 03:30:00,1990,0,0,-10
"""


def test_a_statement_with_only_the_last_stop_does_not_read_as_having_had_none(desk, bot, browse):
    desk.load(STATEMENT, timezone="UTC")
    record(bot, results("L"))
    [table] = document(browse.get("/learned/behaviour/")).xpath("//section[@id='behaviour']//table")
    column = table.xpath("thead//th/text()").index("Had a stop")
    shown = {row.find("th/a").text: row[column].text_content() for row in table.xpath("tbody/tr")}
    assert (shown["Breakout"], shown["No strategy"][0]) == ("0.0%", "—")
