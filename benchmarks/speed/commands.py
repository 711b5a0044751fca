"""How the time and memory of each command grow with the number of trades."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.history import closed_trades
from benchmarks.speed.programs import Ours

REPEATS = 3

# A child starts with its parent's peak memory as its own, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def _measured(ours: Ours, *arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    metered = [sys.executable, "-c", _METER, *ours.program, *arguments]
    seconds, peak = subprocess.check_output(metered, env=ours.environment).split()
    return float(seconds), float(peak)


def _prepared(home: Path, count: int) -> Ours:
    ours = Ours(home, limits=False)
    row = "{trade_id},XAUUSD,{direction},0.1,{entry_timestamp},2000,{timestamp},2001,{pnl}\n"
    heading = "Id,Symbol,Side,Quantity,Open Time,Entry Price,Close Time,Exit Price,Net\n"
    (home / "trades.csv").write_text(heading + "".join(row.format_map(trade) for trade in closed_trades(count)))
    ours.price()
    return ours


def commands(folder: Path, count: int) -> Iterator[str]:
    both = _prepared(folder / "few", count // 10), _prepared(folder / "many", count)
    start_up = median(_measured(both[0], "token", "list")[0] for _ in range(5))
    for name, file, repeats in (
        ("import_trades", "trades.csv", 1),
        ("evaluate", "", 1),
        ("verify", "", REPEATS),
        ("rebuild", "", REPEATS),
        ("export_evidence", "pack{}.zip", REPEATS),
    ):
        rounds = [
            [_measured(ours, name, *([str(ours.home / file.format(turn))] if file else [])) for ours in both]
            for turn in range(repeats)
        ]
        few, many = (
            (median(seconds for seconds, _ in runs) - start_up, max(peak for _, peak in runs))
            for runs in zip(*rounds, strict=True)
        )
        sizes = " | ".join(f"{seconds:,.1f} s, {peak:,.0f} MB" for seconds, peak in (few, many))
        yield f"`{name}` | {sizes} | {many[0] / few[0]:.1f}"
