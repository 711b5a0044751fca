"""Whatever a run does, it does the same again, and its future changes nothing in its past."""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.support import decision

START = datetime(2025, 3, 3, tzinfo=UTC)
SETUP = {
    "symbol": "XAUUSD",
    "market_context": "London breakout",
    "memory_types": ["episodic", "semantic", "procedural"],
}
ORDER = {"symbol": "XAUUSD", "direction": "long", "strategy": "Breakout", "confidence": 0.7, "multiplier": 1}
_OF_THE_LEDGER = {"receipt", "recall_id", "outcome_id"}
_numbers = count()

# The hours since the last entry, the hours held, the size and the P&L.
trades = st.tuples(
    st.sampled_from([1, 3, 30]), st.sampled_from([1, 5, 40]), st.sampled_from([1, 2]), st.integers(-90, 60)
)


class Run:
    def __init__(self, bot):
        self.bot, self.name, self.hour = bot, f"run{next(_numbers):04}", 0

    def asked(self, hour):
        when = {"run": self.name, "at": _time(hour)}
        return self._anonymous(
            [
                self.bot.post("/owm/recall", SETUP | when | {"role": "trader"}),
                self.bot.post("/owm/brief", {"symbol": "XAUUSD", "market_context": "London breakout"} | when),
                self.bot.post("/risk/check_trade", ORDER | when | {"lot_size": 2, "price": 2000, "stop": 1980}),
                self.bot.post("/state/load", when),
                self.bot.post("/patterns/query", when),
                self.bot.get("/owm/state", **when),
            ]
        )

    def traded(self, wait, held, size, pnl):
        self.hour += wait
        trade_id = f"{self.name}-{self.hour:04}"
        about = {"mode": "backtest", "run": self.name, "timestamp": _time(self.hour), "trade_id": trade_id}
        sent = decision(**ORDER, **about, lot_size=size, stop=1980)
        replies = [self.bot.client.post("/trade/record_decision", sent, "application/json").json()]
        if replies[0]["status"] != "refused":
            closed = {"exit_price": 2000 + pnl / size, "exit_timestamp": _time(self.hour + held)}
            replies.append(self.bot.close(trade_id, pnl, **closed))
        return self._anonymous(replies)

    def _anonymous(self, replies):
        """Without the run's name and the places in the ledger, which must differ."""
        kept = [{name: value for name, value in reply.items() if name not in _OF_THE_LEDGER} for reply in replies]
        return json.loads(re.sub(self.name, "run", json.dumps(kept)))


def _time(hour):
    return (START + timedelta(hours=hour)).isoformat()


@pytest.mark.slow
def test_a_run_repeats_itself_and_never_sees_ahead(noon, desk, bot):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=2, max_daily_loss=100, max_open_trades=2, max_drawdown=250, max_open_risk_percent=7)
    desk.limit(session_constraints={"london": {"max_trades_per_session": 3}})

    @settings(max_examples=3, deadline=None, phases=[Phase.explicit, Phase.generate], suppress_health_check=HealthCheck)
    @given(st.lists(trades, min_size=2, max_size=6), st.integers(0, 5))
    @example([(1, 1, 1, -40), (30, 1, 1, -70), (30, 1, 1, -5), (3, 1, 1, -5), (1, 40, 1, -90), (3, 1, 2, 60)], 4)
    def holds(history, pause):
        pause %= len(history)
        first, second = Run(bot), Run(bot)
        replies = [first.traded(*trade) for trade in history]
        assert [second.traded(*trade) for trade in history[:pause]] == replies[:pause]
        # The second run has not made its next trade yet, and the first has closed all of its own.
        hour = second.hour + history[pause][0] - 0.5
        before = second.asked(hour)
        assert first.asked(hour) == before
        assert [second.traded(*trade) for trade in history[pause:]] == replies[pause:]
        assert second.asked(hour) == before

    holds()
