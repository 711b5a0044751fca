"""Two servers take writes and two runners score trades on one database, while each of them is killed in turn."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from random import Random

from benchmarks.faults.scratch import PATIENCE, Site, require
from benchmarks.faults.serving import CLIENTS, Load

_START = datetime(2025, 1, 6, tzinfo=UTC)
_TRADES_A_KILL = 100
_COUNT = """
import json
from memory.models import Run, Trade
runs = list(Run.objects.current().filter(primary=True).values_list("subject", flat=True))
print(json.dumps([len(runs), len(set(runs)), Trade.objects.current().count()]))
"""


def two_servers_and_two_runners(site: Site, kills: int, random: Random) -> str:
    token, rounds = site.run("token", "create", "scout"), max(kills // 10, 1)
    due = _import_trades_to_score(site, _TRADES_A_KILL * rounds)
    loads = [Load(token, "a"), Load(token, "b")]
    with loads[0].running(), loads[1].running():
        with ThreadPoolExecutor(4) as pool:
            turns = [pool.submit(_kill_server, site, load, rounds, Random(random.random())) for load in loads]  # noqa: S311
            turns += [pool.submit(_kill_runner, site, rounds, Random(random.random())) for _ in range(2)]  # noqa: S311
        for turn in turns:
            turn.result()
        with loads[0].served_by(site), loads[1].served_by(site):
            with site.started("evaluate") as one, site.started("evaluate") as other:
                site.finish(one)
                site.finish(other)
            for load in loads:
                load.finish()
            # Each server must know the writes that the other acknowledged.
            loads[0].check_present(loads[1].acknowledged)
            loads[1].check_present(loads[0].acknowledged)
    writes = sum(len(load.acknowledged) for load in loads)
    runs, scored, trades = json.loads(site.run("shell", "--verbosity", "0", "--command", _COUNT))
    require(runs == scored == due, f"{due} trades were due, and {scored} have {runs} runs")
    require(trades == due + writes // 2, f"{writes} writes made {trades - due} trades")
    site.verified()
    return f"{rounds} kills of each, {writes:,} writes none lost or twice, {due:,} trades scored once each, verified"


def _kill_server(site: Site, load: Load, rounds: int, random: Random) -> None:
    for _ in range(rounds):
        with load.served_by(site):
            load.await_writes(CLIENTS)
            time.sleep(random.uniform(0, 0.5))


def _kill_runner(site: Site, rounds: int, random: Random) -> None:
    for _ in range(rounds):
        before, deadline = site.runs_recorded(), time.monotonic() + PATIENCE
        with site.started("evaluate") as runner:
            while runner.poll() is None and site.runs_recorded() == before and time.monotonic() < deadline:
                time.sleep(0.05)
            time.sleep(random.uniform(0, 0.1))


def _import_trades_to_score(site: Site, count: int) -> int:
    hours = [_START + timedelta(hours=hour) for hour in range(count + 60)]
    candles, trades = site.folder / "candles.csv", site.folder / "trades.csv"
    candles.write_text(
        "time,open,high,low,close\n" + "".join(f"{at.isoformat()},2000,2002,1999,2001\n" for at in hours)
    )
    rows = [
        f"{n},XAUUSD,long,1,{hours[n + 1].isoformat()},2000,{hours[n + 2].isoformat()},2001,100\n" for n in range(count)
    ]
    trades.write_text("Id,Symbol,Side,Quantity,Open Time,Entry Price,Close Time,Exit Price,Net\n" + "".join(rows))
    site.run("import_prices", candles, "--symbol", "XAUUSD")
    site.run("import_trades", trades)
    return count
