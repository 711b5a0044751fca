"""A breakout agent that walks through candles, and checks and records each trade in a backtest run."""

import argparse
import csv
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tradememory_client import Client, ClientError, OverLimit, Rejected

STRATEGY, MODE = "Breakout", "backtest"
LOOKBACK, HOLD, TREND = 12, 8, 120  # candles
FEWEST_SIMILAR, TRIES_ONE_IN = 20, 4
SIZE = Decimal(10)  # units, so a point is worth 1 for each


class Candle(NamedTuple):
    time: datetime  # of its open
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal


class Position(NamedTuple):
    trade_id: str
    size: Decimal
    entry: Decimal
    stop: Decimal


def generated() -> Iterator[Candle]:
    """The same ten days of an hourly random walk each time."""
    walk, close = random.Random(7), Decimal(100)  # noqa: S311
    for hour in range(240):
        start, close = close, close + Decimal(walk.randint(-60, 64)) / 100
        time, wick = datetime(2025, 1, 6, tzinfo=UTC) + timedelta(hours=hour), Decimal("0.1")
        yield Candle(time, start, max(start, close) + wick, min(start, close) - wick, close)


def read(path: Path) -> list[Candle]:
    candles = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for line, row in enumerate(csv.DictReader(file, restval=""), 2):
            cells = {name.strip().lower(): cell.strip() for name, cell in row.items() if name}
            try:
                time = datetime.fromisoformat(cells["time"])
                prices = [Decimal(cells[name]) for name in ("open", "high", "low", "close")]
            except (KeyError, ValueError, ArithmeticError):
                sys.exit(f"Line {line} of {path} needs a time in ISO 8601, and an open, high, low and close.")
            candles.append(Candle(time if time.tzinfo else time.replace(tzinfo=UTC), *prices))
    if len(candles) <= LOOKBACK:
        sys.exit(f"{path} needs more than {LOOKBACK} candles.")
    if len({candle.time for candle in candles}) < len(candles):
        sys.exit(f"{path} has two candles with the same time.")
    return sorted(candles)


@dataclass
class Agent:
    client: Client
    symbol: str
    run: str
    reads_brief: bool
    discouraged: int = 0  # the signals so far whose base rate was poor

    def enter(self, candle: Candle, stop: Decimal, trend: str, now: datetime) -> Position | None:
        session = "asian" if now.hour < 8 or now.hour >= 22 else "london" if now.hour < 13 else "newyork"
        setup = f"Breakout in the {session} session, {trend}trend"
        market = {"session": session, "trend": trend}
        trade: dict[str, Any] = {"symbol": self.symbol, "direction": "long", "mode": MODE, "run": self.run}
        confidence, reasoning, cited = Decimal("0.5"), f"It closed above the last {LOOKBACK} highs.", []
        if self.reads_brief:
            # With `run` and `at`, the brief knows only this run's trades that had closed by then.
            brief = self.client.brief(**trade, **market, market_context=setup, strategy_name=STRATEGY, at=now)
            past, cited = brief["base_rate"], [brief["recall_id"]]
            if self.is_put_off_by(past):
                self.skip(now, [past["summary"]])
                return None
            confidence = round(Decimal(past["wins"] + 1) / (past["n"] + 2), 2)
        trade |= {"strategy": STRATEGY, "confidence": confidence, "stop": stop, "multiplier": 1}

        # If the server is away this raises, and the agent stops. It never trades unchecked.
        check = self.client.check_trade(**trade, lot_size=SIZE, price=candle.close, session=session, at=now)
        if not check.approved:
            self.skip(now, check.reasons)
            return None

        position = Position(self.id_at(now), check.adjusted_lot_size, candle.close, stop)
        try:
            self.client.record_decision(
                **trade,
                trade_id=position.trade_id,
                timestamp=now,
                lot_size=position.size,
                reasoning=reasoning,
                market_context=market | {"price": candle.close, "description": setup},
                recall_ids=cited,
            )
        except OverLimit as refusal:
            print(f"{now:%Y-%m-%d %H:%M} refused: {refusal}")
            return None
        except Rejected as error:
            # After a conflict the trade is there already, from an earlier walk.
            if error.code != "conflict":
                raise
        return position

    def is_put_off_by(self, past: dict[str, Any]) -> bool:
        """Pass over a setup that has lost on average. Some are still taken, or its record could never change."""
        if past["n"] < FEWEST_SIMILAR or (past.get("mean_r") or 0) >= 0:
            return False
        self.discouraged += 1
        return self.discouraged % TRIES_ONE_IN != 0

    def skip(self, now: datetime, reasons: list[str]) -> None:
        about: dict[str, Any] = {"symbol": self.symbol, "strategy": STRATEGY, "mode": MODE}
        self.client.record_event("FILTERED", **about, timestamp=now, event_id=self.id_at(now), reasons=reasons)
        print(f"{now:%Y-%m-%d %H:%M} skipped: {' '.join(reasons)}")

    def id_at(self, now: datetime) -> str:
        """An id is the account's, so it holds the run's name."""
        return f"{self.run}-{now:%Y%m%d-%H%M%S}"


def leave(client: Client, position: Position, price: Decimal, now: datetime) -> None:
    pnl = (price - position.entry) * position.size
    client.record_outcome(position.trade_id, exit_price=price, pnl=pnl, fees=0, exit_timestamp=now)
    print(f"{now:%Y-%m-%d %H:%M} closed {position.trade_id}: {pnl:+.2f}")


def walk(agent: Agent, candles: list[Candle]) -> None:
    length = min(later.time - earlier.time for earlier, later in pairwise(candles))
    position, last_held = None, 0
    for at in range(LOOKBACK, len(candles)):
        candle, before = candles[at], candles[at - LOOKBACK : at]
        now = (candle.time + length).astimezone(UTC)  # The agent acts when the candle closes.
        if position and candle.low <= position.stop:
            leave(agent.client, position, min(candle.open, position.stop), now)
            position = None
        elif position and at == last_held:
            leave(agent.client, position, candle.close, now)
            position = None
        elif not position and at + HOLD < len(candles) and candle.close > max(one.high for one in before):
            trend = "up" if candle.close > candles[max(at - TREND, 0)].close else "down"
            position, last_held = agent.enter(candle, min(one.low for one in before), trend, now), at + HOLD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The token comes from TRADEMEMORY_TOKEN.")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--csv", type=Path, help="candles with the columns time, open, high, low and close")
    parser.add_argument("--symbol", help="what the file's candles are of")
    parser.add_argument("--no-brief", action="store_true", help="take every signal, and ask memory nothing")
    parser.add_argument("--run", help="the run's name; default: the symbol, and with-brief or without-brief")
    parser.add_argument("--spool", default="agent-spool.sqlite3", help="where records wait while the server is away")
    options, token = parser.parse_args(), os.environ.get("TRADEMEMORY_TOKEN")
    if not token:
        parser.error("set TRADEMEMORY_TOKEN to what `tradememory token create example` prints")
    # Trades on invented candles must not pass for those of a real symbol.
    if bool(options.csv) != bool(options.symbol):
        parser.error("--csv and --symbol go together")

    symbol = options.symbol or "EXAMPLE"
    run = options.run or f"{symbol}-{'without' if options.no_brief else 'with'}-brief"
    try:
        client = Client(options.url, token, spool=options.spool)
        agent = Agent(client, symbol, run, reads_brief=not options.no_brief)
        walk(agent, read(options.csv) if options.csv else list(generated()))
        client.flush()
    except (ClientError, OSError, ValueError) as error:
        sys.exit(f"Stopped. {error}")
    for record in client.spool.rejected():
        print(f"The server rejected record {record.number}: {record.error}")


if __name__ == "__main__":
    main()
