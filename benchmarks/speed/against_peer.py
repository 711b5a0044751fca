"""The same work for the checkout, the release and the peer, in turn."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import TypeVar
from uuid import uuid4

from benchmarks.speed.history import CONTEXTS, REGIMES, closed_trades, decision
from benchmarks.speed.programs import Ours, Peer, Program, Rivals

P = TypeVar("P", bound=Program)

ROUNDS = 21  # many short ones, so that both meet the same changes in the machine's speed
ROUND_SECONDS = 0.4
BATCHES = 7
POSITIONS, FILLS = 50, 20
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
    began = time.perf_counter()

    def client(number: int) -> int:
        sent = 0
        with closing(program.connect()) as connection:
            while time.perf_counter() - began < ROUND_SECONDS:
                program.call("/trade/record_decision", decision(uuid4().hex), connection)
                sent += 1
        return sent

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients))) / (time.perf_counter() - began)


def _in_turn(programs: Sequence[P], measure: Callable[[P], float], rounds: int) -> list[float]:
    return [median(own) for own in zip(*([measure(one) for one in programs] for _ in range(rounds)), strict=True)]


def _rates(name: str, own: float, released: float, theirs: float) -> str:
    return f"{name} | {own:,.0f}/s | {released:,.0f}/s | {theirs:,.0f}/s | {own / released:.2f} | {own / theirs:.2f}"


def _times(name: str, own: float, released: float, theirs: float) -> str:
    times = " | ".join(f"{seconds * 1000:,.1f} ms" for seconds in (own, released, theirs))
    return f"{name} | {times} | {released / own:.2f} | {theirs / own:.2f}"


def _batch_rate(program: Program) -> float:
    batch = {"records": [decision(uuid4().hex) | {"op": "record_decision"} for _ in range(1000)]}
    return 1000 / timed(partial(program.call, "/trade/record_batch", batch))


def writes(folder: Path, rivals: Rivals) -> Iterator[str]:
    ours, release = Ours(folder / "writes", rivals.checkout), Ours(folder / "release-writes", rivals.release)
    peer = Peer(folder / "peer-writes", rivals.peer)
    with ours.serving(), release.serving(), peer.serving():
        for program in (ours, release):
            program.settle()
        rates = _in_turn((ours, release, peer), partial(_rate, clients=1), ROUNDS)
        yield _rates("Single decisions, before any fill", *rates)
        for program in (ours, release):
            program.hold_positions(POSITIONS, FILLS)
            program.settle()
        for clients in (8, 1):
            own, released, theirs = _in_turn((ours, release, peer), partial(_rate, clients=clients), ROUNDS)
            yield _rates(f"Single decisions, clients: {clients}", own, released, theirs)
        own, released = _in_turn((ours, release), _batch_rate, BATCHES)
        yield _rates("Batches of 1,000", own, released, theirs)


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


def _recalling(programs: Sequence[Program], more: dict[str, str]) -> Callable[[Program], float]:
    """Each program gets the same queries, and none twice in a row."""
    queries = {program: cycle(RECALLS) for program in programs}
    return lambda program: timed(partial(program.call, "/owm/recall", next(queries[program]) | more))


def _after_a_close(measure: Callable[[Program], float], ours: Ours) -> float:
    ours.close_one()
    return measure(ours)


def reads(folder: Path, rivals: Rivals, count: int) -> Iterator[str]:
    ours = Ours(folder / "reads", rivals.checkout, limits=False)
    release = Ours(folder / "release-reads", rivals.release, limits=False)
    programs = (ours, release, peer := Peer(folder / "peer-reads", rivals.peer))
    with ours.serving(), release.serving(), peer.serving():
        peer.call("/trade/get_active")  # it makes its tables on first use
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda program: program.load(count), programs))
        for program in (ours, release):
            program.hold_positions(POSITIONS, 2)
            program.settle()
        for name, more in (("Recall", {}), ("Recall, one strategy", {"strategy_name": "Trend"})):
            yield _times(name, *_in_turn(programs, _recalling(programs, more), 3 * len(RECALLS)))
        calls = [one.time_tool("get_strategy_performance", 7) for one in programs]
        net = sum(one["total_pnl"] for one in calls[0][1]["strategies"].values())
        if net != sum(one["pnl"] for one in closed_trades(count)):
            raise RuntimeError("strategy performance does not add up")
        yield _times("Strategy performance", *(median(seconds) for seconds, _ in calls))
        exports = [_export(one, count) for one in programs]
        yield _times("Full export", *(took for took, _ in exports))
        yield _times("`/health` during it", *(waited for _, waited in exports))
        first_recall = partial(_after_a_close, _recalling((ours, release), {}))
        own, released = (seconds * 1000 for seconds in _in_turn((ours, release), first_recall, len(RECALLS)))
        yield f"The first recall after a close | {own:,.1f} ms | {released:,.1f} ms | | {released / own:.2f} |"
