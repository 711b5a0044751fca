"""The same work for both programs, in turn."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from uuid import uuid4

from benchmarks.speed.history import CONTEXTS, REGIMES, closed_trades, decision
from benchmarks.speed.programs import Ours, Peer, Program

ROUNDS = 21  # many short ones, so that both meet the same changes in the machine's speed
DECISIONS = 160
BATCHES = 9
RECALLS = [
    {"symbol": "XAUUSD", "market_context": context, "context_regime": regime, "memory_types": ["episodic"]}
    for context in CONTEXTS
    for regime in REGIMES
]


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _rate(program: Program, clients: int) -> float:
    def client(count: int) -> None:
        with closing(program.connect()) as connection:
            for _ in range(count):
                program.call("/trade/record_decision", decision(uuid4().hex), connection)

    with ThreadPoolExecutor(clients) as pool:
        return DECISIONS / timed(lambda: list(pool.map(client, [DECISIONS // clients] * clients)))


def _in_turn(programs: tuple[Program, Program], measure: Callable[[Program], float], rounds: int) -> list[float]:
    return [median(own) for own in zip(*([measure(one) for one in programs] for _ in range(rounds)), strict=True)]


def writes(folder: Path, peer_in: Path) -> Iterator[str]:
    both = ours, peer = Ours(folder / "writes"), Peer(folder / "peer-writes", peer_in)
    with ours.serving(), peer.serving():
        for clients in (8, 1):
            own, theirs = _in_turn(both, partial(_rate, clients=clients), ROUNDS)
            yield f"Single decisions, clients: {clients} | {own:,.0f}/s | {theirs:,.0f}/s | {own / theirs:.2f}"
        batches = [
            {"records": [decision(uuid4().hex) | {"op": "record_decision"} for _ in range(1000)]}
            for _ in range(BATCHES)
        ]
        own = 1000 / median(timed(partial(ours.call, "/trade/record_batch", batch)) for batch in batches)
        yield f"Batches of 1,000 | {own:,.0f}/s | {theirs:,.0f}/s | {own / theirs:.1f}"


def _export(program: Program, count: int) -> tuple[float, float]:
    """How long it takes, and how long /health waits meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        began, running = time.perf_counter(), pool.submit(program.call, f"/audit/export-jsonl?limit={count}")
        time.sleep(0.5)
        waited = timed(partial(program.call, "/health"))
        lines, took = running.result().count(b"\n"), time.perf_counter() - began
    if lines < count - 1:
        raise RuntimeError(f"an export held {lines} of {count} records")
    return took, waited


def _recalling(programs: tuple[Program, Program], more: dict[str, str]) -> Callable[[Program], float]:
    """Each program gets the same queries, and none twice in a row."""
    queries = {program: cycle(RECALLS) for program in programs}
    return lambda program: timed(partial(program.call, "/owm/recall", next(queries[program]) | more))


def reads(folder: Path, peer_in: Path, count: int) -> Iterator[str]:
    both = ours, peer = Ours(folder / "reads", limits=False), Peer(folder / "peer-reads", peer_in)
    with ours.serving(), peer.serving():
        peer.call("/trade/get_active")  # it makes its tables on first use
        for program in both:
            program.load(count)
        for name, more in (("Recall", {}), ("Recall, one strategy", {"strategy_name": "Trend"})):
            own, theirs = _in_turn(both, _recalling(both, more), 3 * len(RECALLS))
            yield f"{name} | {own * 1000:,.1f} ms | {theirs * 1000:,.1f} ms | {theirs / own:.2f}"
        (seconds, answer), (their_seconds, _) = (one.time_tool("get_strategy_performance", 7) for one in both)
        if sum(one["total_pnl"] for one in answer["strategies"].values()) != sum(
            one["pnl"] for one in closed_trades(count)
        ):
            raise RuntimeError("strategy performance does not add up")
        own, theirs = median(seconds), median(their_seconds)
        yield f"Strategy performance | {own * 1000:,.0f} ms | {theirs * 1000:,.0f} ms | {theirs / own:.1f}"
        (own, waited), (theirs, they_waited) = (_export(one, count) for one in both)
        yield f"Full export | {own:,.1f} s | {theirs:,.1f} s | {theirs / own:.1f}"
        yield f"`/health` during it | {waited:,.2f} s | {they_waited:,.2f} s | {they_waited / waited:,.0f}"
        after = []
        for asked in RECALLS:
            ours.close_one()
            after.append(timed(partial(ours.call, "/owm/recall", asked)))
        yield f"Our first recall after a close | {median(after) * 1000:,.1f} ms | | "
