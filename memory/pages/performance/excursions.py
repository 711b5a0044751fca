"""The best and worst excursions of the latest closed trades that have candles."""

from statistics import median
from typing import Any

from memory.evaluation.excursions import Excursion, paths_of
from memory.evaluation.prices.reading import Prices
from memory.models import Trade
from memory.pages.performance.charts import amount
from memory.performance.results import Results
from memory.words import Result

MOST_TRADES = 500
_NEEDED = ("account", "key", "symbol", "direction", "opened_at", "at", "entry_price", "exit_price", "stop", "result")


def excursions(results: Results) -> dict[str, Any]:
    selection, unit = results.report.selection, "R" if results.in_r else "%"
    prices, trades = Prices(selection.account), results.trades
    charted = frozenset(symbol for symbol in trades.columns.names["symbol"] if symbol and prices.series(symbol))
    priced = trades.chosen(
        ("charted", charted),
        lambda: trades.rated("symbol", charted.__contains__) & trades["timed"] & trades["exit_timed"],
    )
    latest = Trade.objects.as_of(selection.index).filter(
        account=selection.account, key__in=priced.last_ids(MOST_TRADES)
    )

    def size(excursion: Excursion) -> float:
        return (excursion.r or 0) if results.in_r else excursion.percent

    rows: list[dict[str, Any]] = [
        {"trade": trade, "url": Trade.url_of("trades", selection.account, trade.key)}
        | {"best": size(path.best), "worst": size(path.worst), "exit": size(path.exit)}
        for trade, path in paths_of(
            prices, sorted(latest.only(*_NEEDED), key=lambda one: (one.at, one.key), reverse=True)
        )
        if path.best.r is not None or not results.in_r
    ]
    medians = [
        {"name": name, "trades": len(some)}
        | {part: median(row[part] for row in some) for part in ("best", "worst", "exit")}
        for name, result in (("Wins", Result.WIN), ("Losses", Result.LOSS))
        if (some := [row for row in rows if row["trade"].result == result])
    ]
    data = {
        "kind": "excursions",
        "suffix": unit,
        "x": [row["worst"] for row in rows],
        "y": [row["best"] for row in rows],
        "results": [row["trade"].result for row in rows],
        "text": [
            "<br>".join(f"{part.title()} {amount(row[part], unit)}" for part in ("best", "worst", "exit"))
            for row in rows
        ],
        "links": [row["url"] for row in rows],
    }
    return {
        "rows": rows,
        "medians": medians,
        "unit": unit,
        "data": data,
        "limit": MOST_TRADES if len(priced) > MOST_TRADES else None,
    }
