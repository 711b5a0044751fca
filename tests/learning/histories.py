"""Runs of trades that do not overlap."""

from datetime import UTC, datetime, timedelta
from itertools import count, cycle, islice

from tests.support import decision, outcome

MONDAY = datetime(2026, 1, 5, 10, tzinfo=UTC)

_ids = count(1)


def record(agent, trades, start=MONDAY, apart=timedelta(hours=5)):
    """Each trade is an R and changes to the usual decision. It is held an hour, or `held`. Returns their ids."""
    records, ids = [], []
    for number, (r, changes) in enumerate(trades):
        changes, entered = dict(changes), start + number * apart
        closed = entered + changes.pop("held", timedelta(hours=1))
        ids.append(f"h{next(_ids):05}")
        made = decision(trade_id=ids[-1], timestamp=entered.isoformat(), executed=True, **changes)
        records.append({"op": "record_decision"} | made)
        records.append({"op": "record_outcome"} | outcome(ids[-1], r * 10, pnl_r=r, exit_timestamp=closed.isoformat()))
    agent.post("/trade/record_batch", {"records": records})
    return ids


def results(spelt, n=None, **changes):
    """ "WL" is a win of 1R and a loss of 1R, repeated to make n."""
    return [({"W": 1, "L": -1, "B": 0}[letter], changes) for letter in islice(cycle(spelt), n or len(spelt))]


def alternating(*runs):
    return [trade for group in zip(*runs, strict=True) for trade in group]


def losing_segment(n=40, **segment):
    """It wins one in ten, and the usual decision nine in ten. No streak is longer than three."""
    return alternating(results("WWWWLWWWWW", n), results("LLLLLLLLWL", n, **segment))


def winning_and_losing(n=40, *, even, **losing):
    """Two causes: the usual decision wins nine in ten, and `losing` one. Beside them, `even` wins every other."""
    return alternating(results("WWWWLWWWWW", n), results("LLLLLLLLWL", n, **losing), results("WL", n, **even))


def found(agent, **segment):
    return next((one for one in agent.post("/patterns/query")["patterns"] if one["segment"] == segment), None)
