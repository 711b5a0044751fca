"""How time and memory grow with the number of trades."""

import os
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.against_peer import timed
from benchmarks.speed.history import START, closed_trades
from benchmarks.speed.programs import Ours

PAGES = ("/activity/", "/trades/default/h0000001/", "/learned/", "/notes/", "/performance/", "/audit/")
FEW = 10_000


def _measured(ours: Ours, *arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began = time.perf_counter()
    with subprocess.Popen([*ours.program, *arguments], env=ours.environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def _price(ours: Ours) -> None:
    candles, hours = ours.home / "candles.csv", (START + timedelta(hours=hour) for hour in range(-24, 367 * 24))
    rows = "".join(f"{at.isoformat()},2000,2002,1999,2001\n" for at in hours)
    candles.write_text(f"time,open,high,low,close\n{rows}")
    ours.run("import_prices", str(candles), "--symbol", "XAUUSD")


def _commands(home: Path, count: int) -> dict[str, tuple[float, float]]:
    ours, trades = Ours(home, limits=False), home / "trades.csv"
    row = "{trade_id},XAUUSD,{direction},0.1,{entry_timestamp},2000,{timestamp},2001,{pnl}\n"
    heading = "Id,Symbol,Side,Quantity,Open Time,Entry Price,Close Time,Exit Price,Net\n"
    trades.write_text(heading + "".join(row.format_map(trade) for trade in closed_trades(count)))
    _price(ours)
    start_up = median(_measured(ours, "token", "list")[0] for _ in range(3))
    commands = [
        ("import_trades", str(trades)),
        ("evaluate",),
        ("verify",),
        ("rebuild",),
        ("export_evidence", str(home / "pack.zip")),
    ]
    return {one[0]: (seconds - start_up, peak) for one in commands for seconds, peak in [_measured(ours, *one)]}


def commands(folder: Path, count: int) -> Iterator[str]:
    few, many = _commands(folder / "few", count // 10), _commands(folder / "many", count)
    for name, (seconds, peak) in many.items():
        before, its_peak = few[name]
        sizes = f"{before:,.1f} s, {its_peak:,.0f} MB | {seconds:,.1f} s, {peak:,.0f} MB"
        yield f"`{name}` | {sizes} | {seconds / before:.1f}"


def _multiply(home: Path, times: int) -> None:
    """Copies the rows of trades and runs by SQL, a second apart, which is far quicker than recording them."""
    renamed = {name: f"{name} || '-' || n" for name in ("key", "subject", "basis", "entry_basis", "result_basis")}
    moved = {name: f"datetime({name}, n || ' seconds')" for name in ("at", "opened_at", "closed_at", "decided_at")}
    with closing(sqlite3.connect(home / "db.sqlite3")) as database, database:
        database.execute("PRAGMA cache_size=-1000000")
        for table in ("memory_trade", "memory_run"):
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")][1:]
            database.execute(
                f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
                INSERT INTO {table} ({", ".join(f'"{name}"' for name in names)})
                SELECT {", ".join((renamed | moved).get(name, f'"{name}"') for name in names)}
                FROM {table} CROSS JOIN copies WHERE valid_to IS NULL""",  # noqa: S608
                [times - 1],
            )


def _memory(pid: int) -> float:
    """The peak megabytes of a process and its children, on Linux."""
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    children = " ".join(one.read_text() for one in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return int(peak) / 1024 + sum(_memory(int(child)) for child in children)


def _pages(ours: Ours) -> dict[str, float]:
    with ours.serving():
        get, began, slowest = partial(ours.call, Cookie=ours.sign_in()), time.perf_counter(), 0.0
        while b'id="warming"' in get("/performance/"):
            slowest = max(slowest, *(timed(partial(get, page)) for page in ("/activity/", "/notes/")))
        figures = {"From a start to a full Performance page, ms": time.perf_counter() - began}
        figures["Slowest Activity or notes page meanwhile, ms"] = slowest
        for page in PAGES:
            get(page)
            figures[f"`{page}`, ms"] = median(timed(partial(get, page)) for _ in range(7))
        for page in ("/activity/", "/learned/", "/performance/"):
            ours.close_one()
            figures[f"`{page}` just after a close, ms"] = timed(partial(get, page))
        in_ms = {name: seconds * 1000 for name, seconds in figures.items()}
        return in_ms | {"Peak memory of the server, MB": _memory(ours.pid)}


def pages(folder: Path, count: int) -> Iterator[str]:
    ours = Ours(folder / "pages", limits=False)
    with ours.serving():
        ours.load(FEW)
    _price(ours)
    ours.run("evaluate")
    few = _pages(ours)
    _multiply(ours.home, count // FEW)
    for name, figure in _pages(ours).items():
        yield f"{name} | {few[name]:,.0f} | {figure:,.0f} | {f'{figure / few[name]:.1f}' if few[name] else ''}"
