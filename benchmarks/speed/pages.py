"""How the time of each page, and the memory of the server, grow with the number of trades."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.against_peer import FILLS, POSITIONS, timed
from benchmarks.speed.programs import Ours, Rivals, family_of

PAGES = ("/activity/", "/trades/default/h0000001/", "/learned/", "/notes/", "/performance/", "/audit/")
FEW = 5000
PAUSE_SECONDS = 0.2  # so that asking does not keep the server from loading
WARMING = b'id="warming"'


def _multiply(home: Path, times: int) -> None:
    """Copies the rows of trades and runs by SQL, a second apart, which is far quicker than recording them."""
    renamed = {name: f"{name} || '-' || n" for name in ("key", "subject", "basis", "entry_basis", "result_basis")}
    moved = {name: f"datetime({name}, n || ' seconds')" for name in ("at", "opened_at", "closed_at", "decided_at")}
    with closing(sqlite3.connect(home / "db.sqlite3")) as database, database:
        database.execute("PRAGMA cache_size=-1000000")
        for table, only in (("memory_trade", "AND status = 'closed'"), ("memory_run", "")):
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")][1:]
            database.execute(
                f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
                INSERT INTO {table} ({", ".join(f'"{name}"' for name in names)})
                SELECT {", ".join((renamed | moved).get(name, f'"{name}"') for name in names)}
                FROM {table} CROSS JOIN copies WHERE valid_to IS NULL {only}""",  # noqa: S608
                [times - 1],
            )


def _memory(pid: int) -> float:
    """The peak megabytes of a process and its children, on Linux."""
    statuses = (Path(f"/proc/{one}/status").read_text() for one in family_of(pid))
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def _while_warming(get: Callable[[str], bytes]) -> dict[str, float]:
    """Ask for the pages in turn, and start again at the first that says it is still loading."""
    began, waits = time.perf_counter(), []

    def is_loading(page: str) -> bool:
        asked, content = time.perf_counter(), get(page)
        if page == "/activity/":
            while b'<table class="trades' not in content:
                if WARMING not in content:
                    raise RuntimeError("Activity lists no trade, and does not say that it is loading")
                time.sleep(PAUSE_SECONDS)
                content = get(page)
            waits.append(time.perf_counter() - asked)
        return WARMING in content

    while any(map(is_loading, PAGES)):
        time.sleep(PAUSE_SECONDS)
    whole = time.perf_counter() - began
    return {"From a start until every page is full, ms": whole, "Slowest Activity meanwhile, ms": max(waits)}


def _pages(ours: Ours) -> dict[str, float]:
    with ours.serving():
        get = partial(ours.call, Cookie=ours.sign_in())
        figures = _while_warming(get)
        ours.settle()
        for page in PAGES:
            figures[f"`{page}`, ms"] = median(timed(partial(get, page)) for _ in range(15))
        for page in ("/activity/", "/learned/", "/performance/"):
            after = []
            for _ in range(5):
                ours.close_one()
                after.append(timed(partial(get, page)))
            figures[f"`{page}` just after a close, ms"] = median(after)
        in_ms = {name: seconds * 1000 for name, seconds in figures.items()}
        return in_ms | {"Peak memory of the server, MB": _memory(ours.pid)}


def _at_both_sizes(ours: Ours, count: int) -> tuple[dict[str, float], dict[str, float]]:
    ours.environment |= {"BACKTEST_ENABLED": "0", "TRADEMEMORY_VERIFY": "0"}  # copied rows are in no ledger
    with ours.serving():
        ours.load(FEW)
        ours.hold_positions(POSITIONS, FILLS)
    ours.price()
    ours.run("evaluate")
    few = _pages(ours)
    _multiply(ours.home, count // FEW)
    return few, _pages(ours)


def pages(folder: Path, rivals: Rivals, count: int) -> Iterator[str]:
    few, many = _at_both_sizes(Ours(folder / "pages", rivals.checkout, limits=False), count)
    _, released = _at_both_sizes(Ours(folder / "release-pages", rivals.release, limits=False), count)
    for name, figure in many.items():
        yield f"{name} | {few[name]:,.0f} | {figure:,.0f} | {released[name]:,.0f}"
