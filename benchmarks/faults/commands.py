"""Long commands, killed inside their transaction. Each must leave all of its work or none."""

import json
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from math import ceil
from pathlib import Path
from random import Random

from benchmarks.faults.scratch import PATIENCE, Site, require

TRADES = 600  # more than one flush, so that a kill can land between two


class Killer:
    """Kills a command at a random point of the time for which its last whole run wrote."""

    def __init__(self, site: Site, random: Random) -> None:
        self.site, self.random, self.seconds = site, random, 0.2
        self.inside = 0

    def kill(self, *arguments: object) -> None:
        with self.site.started(*arguments) as process:
            self._await_writing(process)
            time.sleep(self.random.uniform(0, self.seconds))
            self.inside += self.site.is_writing()

    def complete(self, *arguments: object) -> str:
        with self.site.started(*arguments) as process:
            self._await_writing(process)
            began = time.monotonic()
            output = self.site.finish(process)
        self.seconds = time.monotonic() - began
        return output

    def _await_writing(self, process: "subprocess.Popen[str]") -> None:
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None and not self.site.is_writing():
            require(time.monotonic() < deadline, "the command never began to write")
            time.sleep(0.02)


def killed_import(site: Site, kills: int, random: Random) -> str:
    return _all_or_none(site, kills, random, _statement, "import_trades", "--timezone", "UTC")


def killed_migration(site: Site, kills: int, random: Random) -> str:
    return _all_or_none(site, kills, random, _legacy_database, "migrate_legacy")


def killed_rebuild(site: Site, kills: int, random: Random) -> str:
    site.run("import_trades", _statement(site.folder, 0), "--timezone", "UTC")
    killer, rounds, entries = Killer(site, random), ceil(kills / 10), site.verified()
    for _ in range(rounds):
        killer.kill("rebuild")
        require(site.verified() == entries, "a killed rebuild changed the ledger")
        killer.complete("rebuild")
    require(site.verified() == entries, "a rebuild changed the ledger")
    return f"{rounds} kills, {killer.inside} inside the transaction, verified after each"


def _all_or_none(site: Site, kills: int, random: Random, make: Callable[[Path, int], Path], *command: str) -> str:
    killer, rounds, before = Killer(site, random), ceil(kills / 10), site.verified()
    for number in range(rounds):
        arguments = (*command, make(site.folder, number), "--json")
        killer.kill(*arguments)
        left = site.verified()
        report = json.loads(killer.complete(*arguments))
        after, found = site.verified(), (report["recorded"], report["duplicates"])
        require(left in (before, after), f"a kill left {left - before} of {after - before} entries")
        require(found == ((TRADES, 0) if left == before else (0, TRADES)), f"the second run reported {report}")
        before = after
    return f"{rounds} kills, {killer.inside} inside the transaction, all or none of {TRADES} trades each time, verified"


def _times(number: int) -> list[datetime]:
    return [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=2 * (number * TRADES + n)) for n in range(TRADES)]


def _statement(folder: Path, number: int) -> Path:
    rows = [f"{at:%F %T},ACME,Long,100,20.5,{at + timedelta(minutes=1):%F %T},21.5,2.5,97.5" for at in _times(number)]
    heading = "Entry Time,Ticker,Side,Shares,Entry Price,Exit Time,Exit Price,Commission,P&L"
    (path := folder / f"trades-{number}.csv").write_text("\n".join([heading, *rows]))
    return path


def _legacy_database(folder: Path, number: int) -> Path:
    columns = "id, timestamp, symbol, direction, lot_size, strategy, confidence, reasoning, market_context, pnl"
    with closing(sqlite3.connect(path := folder / f"legacy-{number}.db")) as database, database:
        database.execute(f"CREATE TABLE trade_records ({columns})")
        database.executemany(
            "INSERT INTO trade_records VALUES (?, ?, 'XAUUSD', 'long', 0.1, 'Old', 0.5, 'Why.', ?, 10)",
            [(f"old-{at:%Y%m%d%H%M}", at.isoformat(), '{"price": 2000}') for at in _times(number)],
        )
    return path
