"""Eight clients write, while the server is killed or backed up, or its database restarts."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from itertools import count
from random import Random
from threading import Event
from typing import Any

from benchmarks.faults.scratch import PATIENCE, Broken, Site, require, scratch

CLIENTS = 8
SET_UP = 2  # the entries of the account and the token
DECISION = {"symbol": "XAUUSD", "direction": "long", "lot_size": 0.1, "strategy": "Breakout", "confidence": 0.6}


@dataclass(frozen=True)
class Write:
    path: str
    key: str
    body: dict[str, Any]
    reply: dict[str, Any]


class Load:
    def __init__(self, token: str, name: str = "") -> None:
        self.token, self.name, self.port = token, name, 0
        self.acknowledged: list[Write] = []
        self.turned_away: list[str] = []
        self._clients: list[Future[None]] = []
        self._ending, self._abandoned = Event(), Event()

    @contextmanager
    def served_by(self, site: Site) -> Iterator[None]:
        """Always on the same port. The server is killed on leaving."""
        with site.started("serve", "--port", self.port) as process:
            found = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline() if process.stdout else "")
            if not found:
                raise Broken(f"the server did not start: {site.errors}")
            self.port = int(found[1])
            yield

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(CLIENTS) as pool:
            self._clients = [pool.submit(self._trade, number) for number in range(CLIENTS)]
            try:
                yield
            finally:
                self._abandoned.set()

    def await_writes(self, more: int) -> None:
        wanted, deadline = len(self.acknowledged) + more, time.monotonic() + PATIENCE
        while len(self.acknowledged) < wanted:
            for client in filter(Future.done, self._clients):
                client.result()
            require(time.monotonic() < deadline, "the server acknowledges nothing")
            time.sleep(0.01)

    def finish(self) -> None:
        """Each client closes the trade that it is on, so that no write is left in doubt."""
        self._ending.set()
        for client in self._clients:
            client.result(PATIENCE)

    def _trade(self, client: int) -> None:
        for number in count():
            if self._ending.is_set():
                return
            # The server makes the id, so a retry that it did not recognise would be a second trade.
            key, context = f"{self.name}{client}-{number}", {"price": 2000, "session": "london"}
            made = self._write("/trade/record_decision", key, DECISION | {"reasoning": key, "market_context": context})
            outcome = {"trade_id": made["trade_id"], "exit_price": 2001, "pnl": number % 7 - 3}
            self._write("/trade/record_outcome", f"{key}-outcome", outcome)

    def _write(self, path: str, key: str, body: dict[str, Any]) -> dict[str, Any]:
        """As an agent should: the same request again, until it is answered."""
        while not self._abandoned.is_set():
            if reply := self._send(path, key, body):
                self.acknowledged.append(Write(path, key, body, reply))
                return reply
            time.sleep(0.1)
        raise Broken("the run was abandoned")

    def _send(self, path: str, key: str, body: dict[str, Any]) -> dict[str, Any] | None:
        if not self.port:
            return None
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": key}
        with suppress(OSError, HTTPException), closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as server:
            server.request("POST", path, json.dumps(body), headers)
            response = server.getresponse()
            content = response.read()
            require(response.status in (200, 429, 503), f"{path} gave {response.status}: {content!r}")
            if response.status == 503:
                require(response.getheader("Retry-After"), f"{path} gave 503 with no Retry-After")
                self.turned_away.append(key)
            return json.loads(content) if response.status == 200 else None
        return None

    def check_present(self, writes: list[Write]) -> None:
        """Sent again, each must be recognised, under the receipt that it was first given."""

        def check(write: Write) -> None:
            again = self._send(write.path, write.key, write.body) or {}
            is_same = again.get("duplicate") and again["receipt"] == write.reply["receipt"]
            require(is_same, f"the write {write.key} was acknowledged as {write.reply['receipt']}, and now as {again}")

        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(check, writes))


def killed_server(site: Site, kills: int, random: Random) -> str:
    load = Load(site.run("token", "create", "scout"))
    with load.running():
        for _ in range(kills):
            with load.served_by(site):
                load.await_writes(CLIENTS)
                time.sleep(random.uniform(0, 0.5))
        with load.served_by(site):
            load.finish()
            load.check_present(load.acknowledged)
    return f"{kills} kills, {_accounted_for(site, load.acknowledged)}"


def restarted_database(site: Site, kills: int, random: Random) -> str:
    if not (site.url and (restart := os.environ.get("FAULTS_RESTART"))):
        return "skipped, as it needs DATABASE_URL, and in FAULTS_RESTART a command that restarts that PostgreSQL"
    load, restarts = Load(site.run("token", "create", "scout")), max(kills // 10, 1)
    with load.running(), load.served_by(site):
        for _ in range(restarts):
            load.await_writes(CLIENTS)
            time.sleep(random.uniform(0, 0.5))
            subprocess.run(["bash", "-c", restart], check=True)  # noqa: S603, S607
        load.await_writes(5 * CLIENTS)
        load.finish()
        load.check_present(load.acknowledged)
    require(load.turned_away, "no request met the restart")
    return f"{restarts} restarts, {len(load.turned_away)} replies of 503, {_accounted_for(site, load.acknowledged)}"


def _accounted_for(site: Site, writes: list[Write]) -> str:
    indexes = sorted(write.reply["receipt"]["index"] for write in writes)
    require(indexes == list(range(SET_UP, site.verified())), "the entries are not one for each acknowledged write")
    in_doubt = sum(write.reply["duplicate"] for write in writes)
    return (
        f"{len(writes):,} writes acknowledged, none lost, none twice, verified. "
        f"{in_doubt} had been stored unanswered, and were recognised when sent again"
    )


def backup_under_load(site: Site, kills: int, random: Random) -> str:
    load, file = Load(site.run("token", "create", "scout")), site.folder / "backup"
    with load.running(), load.served_by(site):
        load.await_writes(5 * CLIENTS)
        before = list(load.acknowledged)
        site.run("backup", file, "--with-keys")
        during = len(load.acknowledged) - len(before)
        load.finish()
    with scratch() as restored:
        stuck = json.loads(restored.run("restore", file, "--json"))["needs_new_epoch"]
        require(not stuck, "the backup contradicts its own checkpoints")
        entries = restored.verified()
        with load.served_by(restored):
            load.check_present(before)
    return f"taken during {during:,} writes, restored with {entries:,} entries and every earlier write, verified"
