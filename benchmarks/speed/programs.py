"""The programs, each with its own data in a folder, served on loopback."""

import asyncio
import http.client
import json
import os
import re
import socket
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from mcp import Client, StdioServerParameters

from benchmarks.speed.history import END, START, closed_trades, fill

LIMITS = {"max_lot_size": 5, "risk_per_trade_percent": 5, "max_daily_loss": 10**9, "max_open_trades": 10**6}


class Rivals(NamedTuple):
    checkout: list[str]  # the commands that start them
    release: list[str]
    peer: Path  # its environment


def environment_for(home: Path) -> dict[str, str]:
    environment = os.environ | {"TRADEMEMORY_HOME": str(home)}
    if cluster := os.environ.get("DATABASE_URL"):
        import psycopg

        name = f"tradememory_bench_{uuid4().hex}"
        with psycopg.connect(cluster, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        environment["DATABASE_URL"] = urlsplit(cluster)._replace(path=f"/{name}").geturl()
    return environment


def family_of(pid: int) -> list[int]:
    """A process and its descendants, on Linux."""
    children = " ".join(one.read_text() for one in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return [pid, *(one for child in children for one in family_of(int(child)))]


class Program:
    environment: dict[str, str]
    mcp: list[str]
    token, port, pid = "", 0, 0

    def command(self) -> list[str]:
        raise NotImplementedError

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=1800)

    def call(
        self, path: str, body: Any = None, over: http.client.HTTPConnection | None = None, **headers: str
    ) -> bytes:
        connection = over or self.connect()
        headers |= {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body).encode(), headers)
        reply = connection.getresponse()
        content = reply.read()
        if not over:
            connection.close()
        if reply.status != 200:
            raise RuntimeError(f"{path} answered {reply.status}: {content[:300]!r}")
        return content

    @contextmanager
    def serving(self) -> Iterator[None]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        quiet: dict[str, Any] = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
        with subprocess.Popen(self.command(), env=self.environment, **quiet) as server:
            try:
                self.pid = server.pid
                while server.poll() is None:
                    with suppress(OSError):
                        self.call("/health")
                        break
                    time.sleep(0.1)
                yield
            finally:
                server.terminate()

    def settle(self) -> None:
        """Wait until the jobs have caught up with what was loaded, so that one server does not slow another."""

        def ticks() -> int:
            stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in family_of(self.pid))
            return sum(int(fields[11]) + int(fields[12]) for fields in stats)

        for _ in range(600):
            before = ticks()
            time.sleep(1)
            if ticks() - before < 15:
                return

    def time_tool(self, name: str, times: int) -> tuple[list[float], Any]:
        """The seconds of each call over MCP but the first, and the last answer."""

        async def run() -> tuple[list[float], Any]:
            seconds = []
            async with Client(
                StdioServerParameters(command=self.mcp[0], args=self.mcp[1:], env=self.environment), mode="legacy"
            ) as client:
                for _ in range(times + 1):
                    began = time.perf_counter()
                    answer = await client.call_tool(name, {})
                    seconds.append(time.perf_counter() - began)
            return seconds[1:], answer.structured_content

        return asyncio.run(run())


class Ours(Program):
    """`program` starts the checkout or a release. With DATABASE_URL, it gets a new database beside that one."""

    def __init__(self, home: Path, program: list[str], *, limits: bool = True) -> None:
        self.home, self.program = home, program
        self.environment = environment_for(home)
        self.mcp = [*self.program, "mcp", "--agent", "bench"]
        self.token = self.run("token", "create", "bench")
        self.run("account", "set", "default", "--starting-balance", "1000000")
        if limits:
            (home / "limits.json").write_text(json.dumps(LIMITS))
            self.run("set_limits", str(home / "limits.json"))

    def command(self) -> list[str]:
        return [*self.program, "serve", "--port", str(self.port)]

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([*self.program, *arguments], env=self.environment, text=True).strip()

    def price(self) -> None:
        candles, hours = self.home / "candles.csv", (START + timedelta(hours=hour) for hour in range(-24, 367 * 24))
        rows = "".join(f"{at.isoformat()},2000,2002,1999,2001\n" for at in hours)
        candles.write_text(f"time,open,high,low,close\n{rows}")
        self.run("import_prices", str(candles), "--symbol", "XAUUSD")

    def load(self, count: int, prefix: str = "h") -> None:
        trades = ({"op": "remember", **trade} for trade in closed_trades(count, prefix))
        while batch := list(islice(trades, 2000)):
            self.call("/trade/record_batch", {"records": batch})

    def hold_positions(self, count: int, fills: int) -> None:
        """Open so many positions, of so many fills each."""
        made = (fill(f"COIN{coin}/USD", number) for coin in range(count) for number in range(fills))
        while batch := list(islice(made, 2000)):
            self.call("/trade/record_fills", {"fills": batch})

    def close_one(self) -> None:
        (trade,) = closed_trades(1)
        times = {"entry_timestamp": END.isoformat(), "timestamp": None}
        self.call("/trade/record_batch", {"records": [trade | times | {"op": "remember", "trade_id": uuid4().hex}]})

    def sign_in(self) -> str:
        """A cookie for the pages."""
        with closing(self.connect()) as connection:
            connection.request("GET", "/signin/" + self.run("signin_link").partition("/signin/")[2])
            return "; ".join(re.findall(r"tradememory_\w+=\w+", connection.getresponse().getheader("Set-Cookie", "")))


class Peer(Program):
    """tradememory-protocol, with its timestamp authority and update check off, since both call out."""

    def __init__(self, folder: Path, installed_in: Path) -> None:
        folder.mkdir()
        self.database, self.python = folder / "peer.db", str(installed_in / "bin" / "python")
        self.mcp = [str(installed_in / "bin" / "tradememory-protocol")]
        self.environment = os.environ | {
            "TRADEMEMORY_TSA": "off",
            "TRADEMEMORY_DB": str(self.database),
            "DATABASE_URL": "disabled://",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_SHOW_SERVER_BANNER": "false",
        }

    def command(self) -> list[str]:
        quiet = ["--no-access-log", "--log-level", "error"]
        return [
            self.python,
            "-m",
            "uvicorn",
            "tradememory.server:app",
            "--host",
            "127.0.0.1",
            "--port",
            str(self.port),
            *quiet,
        ]

    def load(self, count: int) -> None:
        """By SQL, since it has no batch route."""
        trades = list(closed_trades(count))
        with closing(sqlite3.connect(self.database)) as database, database:
            database.executemany(
                """INSERT INTO trade_records (id, timestamp, symbol, direction, lot_size, strategy, confidence,
                    reasoning, market_context, trade_references, exit_timestamp, exit_price, pnl, pnl_r, tags)
                VALUES (:trade_id, :entry_timestamp, :symbol, :direction, :lot_size, :strategy_name, :confidence,
                    :market_context, json_object('price', :entry_price), '[]', :timestamp, :exit_price,
                    :pnl, :pnl_r, '[]')""",
                trades,
            )
            database.executemany(
                """INSERT INTO episodic_memory (id, timestamp, context_json, context_regime, context_atr_d1, strategy,
                    direction, entry_price, lot_size, exit_price, pnl, pnl_r, confidence, tags, created_at)
                VALUES (:trade_id, :timestamp, json_object('symbol', :symbol, 'price', :entry_price, 'regime',
                    :context_regime, 'atr_d1', :context_atr_d1, 'description', :market_context), :context_regime,
                    :context_atr_d1, :strategy_name, :direction, :entry_price, :lot_size, :exit_price, :pnl, :pnl_r,
                    :confidence, '[]', :timestamp)""",
                trades,
            )
