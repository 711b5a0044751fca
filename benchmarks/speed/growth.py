"""Work whose cost should not grow: a fill with the size of its position, and All accounts with their number."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.speed.against_peer import timed
from benchmarks.speed.history import END, fill
from benchmarks.speed.programs import Ours, Rivals

FILLS = (100, 10_000)
ACCOUNTS = (10, 200)
REPEATS = 9

_ADD_ACCOUNTS = """
from memory.accounts import people
from memory.accounts.accounts import NewAccount, create_account
from memory.facts.actor import Actor
from memory.journal.requests import Remembrance
from memory.recording import agent_records
from benchmarks.speed.history import closed_trades
owner = Actor.person(people.owner(), "cli")
for number in range({first}, {last}):
    account = create_account(actor=owner, new=NewAccount(name=f"book{{number}}"))
    for trade in closed_trades(5):
        agent_records.record(account=account, actor=owner, request=Remembrance.parse(trade))
"""


def _fills(ours: Ours, size: int) -> dict[str, float]:
    symbol = f"COIN{size}-PERP"
    held = (fill(symbol, number) for number in range(size))
    while batch := list(islice(held, 2000)):
        ours.call("/trade/record_fills", {"fills": batch})
    ours.settle()
    times: dict[str, list[float]] = {"A fill in order": [], "A fill that is one place late": [], "Funding": []}
    for number in range(size, size + REPEATS):
        at = (END + timedelta(seconds=number + 0.25)).isoformat()
        paid = {"id": f"{symbol}-{number}", "kind": "funding", "amount": -1, "symbol": symbol, "time": at}
        sent = (
            ("/trade/record_fills", {"fills": [fill(symbol, number)]}),
            ("/trade/record_fills", {"fills": [fill(symbol, number - 0.5)]}),
            ("/trade/record_cash", {"movements": [paid]}),
        )
        for seconds, (path, body) in zip(times.values(), sent, strict=True):
            seconds.append(timed(partial(ours.call, path, body)))
    return {f"{name}, in a position of {FILLS[0]} or {FILLS[1]:,}": median(own) for name, own in times.items()}


def _all_accounts(ours: Ours, first: int, last: int) -> dict[str, float]:
    ours.run("shell", "--verbosity", "0", "--command", _ADD_ACCOUNTS.format(first=first, last=last))
    with ours.serving():
        get = partial(ours.call, "/audit/overview/", Cookie=ours.sign_in())
        ours.settle()
        seconds = median(timed(get) for _ in range(REPEATS))
    return {f"All accounts, with {ACCOUNTS[0]} or {ACCOUNTS[1]}": seconds}


def growth(folder: Path, rivals: Rivals) -> Iterator[str]:
    ours = Ours(folder / "fills", rivals.checkout)
    with ours.serving():
        small, large = (_fills(ours, size) for size in FILLS)
    ours = Ours(folder / "accounts", rivals.checkout, limits=False)
    small |= _all_accounts(ours, 1, ACCOUNTS[0])
    large |= _all_accounts(ours, *ACCOUNTS)
    for name, seconds in small.items():
        yield f"{name} | {seconds * 1000:,.1f} ms | {large[name] * 1000:,.1f} ms | {large[name] / seconds:.1f}"
