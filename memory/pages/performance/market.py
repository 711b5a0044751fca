"""The breakdowns by the market at entry, which are left out while no trade has one."""

from typing import Any

from memory.pages.performance.results import Results
from memory.pages.performance.tables import breakdown


def market_breakdowns(results: Results) -> list[dict[str, Any]]:
    closed = results.closed_by("regime", "volatility", "derived")
    found = []
    for name in ("regime", "volatility"):
        parts = dict(sorted(closed.by(name).items(), key=lambda item: -item[1].total(results.unit)))
        if not any(parts):
            continue
        table = breakdown(name, name, parts, results.unit, results.of_closed)
        for row in table["rows"] + table.get("between", []):
            row["label"] = row["label"].replace("_", " ").capitalize()
        derived = sum(part.closed for fields, part in closed.by("derived").items() if name in fields.split())
        found.append(table | {"derived": derived})
    return found
