"""What a backtest run had closed by one of its moments."""

from datetime import datetime

from memory.executions.realised import vouched_net
from memory.facts.totals import Filter
from memory.models import Trade
from memory.risk.run_cuts import Close
from memory.standing.money import Money, scope_of
from memory.words import Mode, Status

_READ = ("key", "at", "result", "net_pnl", "claimed", "currency")


class RunResults:
    """One transaction's view, its own earlier writes included. It reads the run once, however long a batch is."""

    def __init__(self, money: Money, run: str) -> None:
        self._money, self._changed = money, money.rows.watch(Trade)
        self._closed = Filter(scope_of(Mode.BACKTEST, run) | {"status": Status.CLOSED})
        self._closes = {one.key: self._close(one) for one in money.rows.find(Trade, _READ, **self._closed.lookups)}

    def up_to(self, moment: datetime, now: datetime) -> list[Close]:
        """Oldest first. The present has no upper bound: a caller's clock may run a little ahead of ours."""
        self._money.rows.preload(Trade, self._changed)
        while self._changed:
            trade = self._money.rows.require(Trade, self._changed.pop())
            self._closes.pop(trade.key, None)
            if self._closed.passes(vars(trade)):
                self._closes[trade.key] = self._close(trade)
        return sorted(one for one in self._closes.values() if one.at <= moment or moment >= now)

    def _close(self, trade: Trade) -> Close:
        net = self._money.converted(vouched_net(trade), trade.currency, trade.at).net
        return Close(trade.at, trade.key, trade.result, net)
