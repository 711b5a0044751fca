"""What the two evidence commands print."""

from typing import Any

from audit.proofs.pack import COMPLETE, FILTERED
from memory.replay.pack_totals import Result, converted_lines_of, lines_of
from memory.replay.packs import Contents
from memory.words import Mode


def as_json(contents: Contents) -> dict[str, Any]:
    """Modes are never pooled, so the plain figures are those of the only one, or else of live trades."""
    tally = contents.tally
    main = tally.get(next(iter(tally)) if len(tally) == 1 else Mode.LIVE, Result())
    return {
        "origin": contents.checkpoint.origin,
        "size": contents.checkpoint.size,
        "entries": contents.entries,
        "complete": contents.complete,
        **_figures(main),
        "modes": {mode: _figures(result) for mode, result in tally.items()},
    }


def _figures(result: Result) -> dict[str, Any]:
    figures = {"trades": result.trades, "closed_trades": result.closed, "net_pnl": result.net}
    if total := result.converted:
        return figures | {"converted": {"currency": total.currency, "net": total.net, "missing": total.missing}}
    return figures


def in_words(contents: Contents) -> list[str]:
    return [
        f"  Log: {contents.checkpoint.origin}",
        f"  Entries: {contents.entries:,} of {contents.checkpoint.size:,}",
        *(f"  Filter: {value}" for name, value in contents.summary if name == "Filter" and not contents.complete),
        *(f"  Result: {line}" for line in lines_of(contents.tally)),
        *(f"  Converted: {line}" for line in converted_lines_of(contents.tally)),
        *(f"  Warning: {value}" for name, value in contents.summary if name == "Warning"),
        f"  It is {COMPLETE if contents.complete else FILTERED}",
    ]
