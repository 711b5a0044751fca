"""Each command beside the release, and how its time grows with the number of trades."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from benchmarks.speed.history import START, closed_trades
from benchmarks.speed.programs import Ours, Rivals, environment_for

CANDLES_A_TRADE = 10
FIRST_STARTS = 3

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


def _prepared(home: Path, program: list[str], count: int) -> Ours:
    ours = Ours(home, program, limits=False)
    row = "{trade_id},XAUUSD,{direction},0.1,{entry_timestamp},2000,{timestamp},2001,{pnl}\n"
    heading = "Id,Symbol,Side,Quantity,Open Time,Entry Price,Close Time,Exit Price,Net\n"
    (home / "trades.csv").write_text(heading + "".join(row.format_map(trade) for trade in closed_trades(count)))
    minutes = (START + timedelta(minutes=minute) for minute in range(CANDLES_A_TRADE * count))
    rows = "".join(f"USDJPY,{at.isoformat()},100,102,99,101\n" for at in minutes)
    (home / "USDJPY.csv").write_text(f"symbol,time,open,high,low,close\n{rows}")
    ours.price()
    return ours


def _until_the_sample_shows(home: Path, program: list[str]) -> tuple[float, float]:
    """The seconds from the first `serve --demo` until Activity lists some of its trades, and until it has them all."""
    environment, began = environment_for(home), time.perf_counter()
    command = [*program, "serve", "--demo", "--port", "0"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            link = next(found for line in server.stdout or () if (found := re.search(r":(\d+)(/signin/\S+)", line)))
            browser = HTTPConnection("127.0.0.1", int(link[1]))
            browser.request("GET", link[2])
            (reply := browser.getresponse()).read()
            cookie = "; ".join(re.findall(r"tradememory_\w+=\w+", reply.getheader("Set-Cookie", "")))
            shown = []
            while True:
                browser.request("GET", "/activity/", headers={"Cookie": cookie})
                if b"/trades/demo/" in (page := browser.getresponse().read()):
                    shown.append(time.perf_counter() - began)
                    if b"half written" not in page:
                        return shown[0], shown[-1]
                    time.sleep(0.2)
        finally:
            server.terminate()


def _starts(ours: Ours, release: Ours, *of_token: str) -> list[float]:
    rounds = [[_measured(one, "token", *of_token)[0] for one in (ours, release)] for _ in range(7)]
    return list(map(median, zip(*rounds, strict=True)))


def commands(folder: Path, rivals: Rivals, count: int) -> Iterator[str]:
    in_turn = (rivals.checkout, rivals.release) * FIRST_STARTS
    demos = [_until_the_sample_shows(folder / f"demo{n}", program) for n, program in enumerate(in_turn)]
    for at, name in enumerate(("First `serve --demo`, to a page", "The same, to the whole sample")):
        own, released = (median(seconds[at] for seconds in demos[first::2]) for first in (0, 1))
        yield f"{name} | {own:,.1f} s | {released:,.1f} s | {released / own:.2f} | |"
    few = _prepared(folder / "few", rivals.checkout, count // 10)
    many, release = _prepared(folder / "many", rivals.checkout, count), _prepared(folder / "old", rivals.release, count)
    reading, writing = _starts(many, release, "list"), _starts(many, release, "create", "bench")
    for name, (own, released) in (("reads", reading), ("writes", writing)):
        yield f"The start of a command that {name} | {own:.2f} s | {released:.2f} s | {released / own:.2f} | |"
    for name, file in (
        ("import_trades", "trades.csv"),
        ("evaluate", ""),
        ("verify", ""),
        ("rebuild", ""),
        ("export_evidence", "pack.zip"),
        ("import_prices", "USDJPY.csv"),
    ):
        (small, _), (own, peak), (released, _) = (
            _measured(one, name, *([str(one.home / file)] if file else [])) for one in (few, many, release)
        )
        growth = (own - writing[0]) / (small - writing[0])
        yield f"`{name}` | {own:,.1f} s | {released:,.1f} s | {released / own:.2f} | {growth:.1f} | {peak:,.0f} MB"
