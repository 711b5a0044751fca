"""The calls that an agent makes."""

import os
import secrets
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlencode

from tradememory_client import exact_json
from tradememory_client.candles import ended_by
from tradememory_client.courier import Courier
from tradememory_client.errors import Unavailable
from tradememory_client.server import Server
from tradememory_client.spool import Spool

Number = Decimal | int | float | str
Moment = datetime | str


@dataclass(frozen=True)
class Check:
    approved: bool
    adjusted_lot_size: Decimal  # The size to trade, which may be less than was asked.
    reasons: list[str]
    warnings: list[str]  # They name any limit that could not be checked.
    reply: dict[str, Any]

    def __bool__(self) -> bool:
        return self.approved


@dataclass(frozen=True)
class Recorded:
    reply: dict[str, Any] | None

    @property
    def spooled(self) -> bool:
        """The record waits on disk, and nothing has judged it yet."""
        return self.reply is None


@dataclass(frozen=True)
class RecordedTrade(Recorded):
    trade_id: str


class Client:
    """One agent's calls. Each takes the other fields of its route as keywords, and leaves out those that are None.

    `remember` and the `record_` calls deliver their record or spool it. Any other call is answered now, or raises.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        spool: str | os.PathLike[str],
        timeout: float = 10,
        max_wait: float = 5,
        adopt: bool = False,
    ) -> None:
        self._server = Server(url, token, timeout, max_wait)
        self.spool = Spool(spool, token, adopt=adopt)
        self._courier = Courier(self._server, self.spool)
        self._last_stamp = datetime.min.replace(tzinfo=UTC)

    def brief(self, *, symbol: str, market_context: str, **fields: Any) -> dict[str, Any]:
        """A short recall, with the notes, halts and room left. Its recall_id is cited like a recall's."""
        return dict(self.post("/owm/brief", symbol=symbol, market_context=market_context, **fields))

    def recall(self, *, symbol: str, market_context: str, **fields: Any) -> dict[str, Any]:
        """What happened in setups like this one. Cite the reply's recall_id in the decision's recall_ids."""
        return dict(self.post("/owm/recall", symbol=symbol, market_context=market_context, **fields))

    def check_trade(
        self, *, symbol: str, direction: str, lot_size: Number, strategy: str, confidence: Number, **fields: Any
    ) -> Check:
        """Whether a trade would pass the limits now. It raises Unavailable if the server cannot say."""
        fields.update(symbol=symbol, direction=direction, lot_size=lot_size, strategy=strategy, confidence=confidence)
        reply = self.post("/risk/check_trade", **fields)
        if not (isinstance(reply, dict) and "approved" in reply):
            raise Unavailable(f"{self._server.url} gave no verdict, so it may not be Trading Memory.")
        return Check(reply["approved"], Decimal(reply["adjusted_lot_size"]), reply["reasons"], reply["warnings"], reply)

    def record_decision(
        self,
        *,
        symbol: str,
        direction: str,
        lot_size: Number | None,
        strategy: str,
        confidence: Number,
        reasoning: str,
        market_context: Mapping[str, Any],
        trade_id: str | None = None,
        timestamp: Moment | None = None,
        **fields: Any,
    ) -> RecordedTrade:
        """It raises OverLimit if a limit refuses it. No limit has seen a decision that is spooled."""
        # The id is made here, so that an outcome can cite a decision that the server has not seen.
        trade_id = trade_id or _new_id("T")
        fields.update(symbol=symbol, direction=direction, lot_size=lot_size, strategy=strategy, confidence=confidence)
        fields.update(reasoning=reasoning, market_context=market_context)
        fields.update(trade_id=trade_id, timestamp=timestamp or self._stamp())
        recorded = self._record("/trade/record_decision", fields, is_intention=not fields.get("executed"))
        return RecordedTrade(recorded.reply, trade_id)

    def record_outcome(
        self, trade_id: str, *, exit_price: Number, pnl: Number, exit_timestamp: Moment | None = None, **fields: Any
    ) -> Recorded:
        """The exit is at exit_timestamp, or else hold_duration minutes after the entry, or else now."""
        if exit_timestamp is None and fields.get("hold_duration") is None:
            exit_timestamp = self._stamp()
        fields.update(trade_id=trade_id, exit_price=exit_price, pnl=pnl, exit_timestamp=exit_timestamp)
        return self._record("/trade/record_outcome", fields)

    def remember(
        self,
        *,
        symbol: str,
        direction: str,
        strategy_name: str,
        market_context: str,
        entry_price: Number,
        exit_price: Number,
        pnl: Number,
        trade_id: str | None = None,
        **fields: Any,
    ) -> RecordedTrade:
        """A closed trade, told in one piece. It closed now, unless exit_timestamp or timestamp says otherwise."""
        trade_id = trade_id or _new_id("T")
        if not (fields.get("timestamp") or fields.get("exit_timestamp")):
            fields["timestamp"] = self._stamp()
        fields.update(symbol=symbol, direction=direction, strategy_name=strategy_name, market_context=market_context)
        fields.update(entry_price=entry_price, exit_price=exit_price, pnl=pnl, trade_id=trade_id)
        return RecordedTrade(self._record("/owm/remember", fields).reply, trade_id)

    def record_event(
        self, decision: str, *, event_id: str | None = None, timestamp: Moment | None = None, **fields: Any
    ) -> Recorded:
        """What the agent saw and decided: ENTRY, EXIT, HOLD, SKIP or FILTERED. It opens no trade."""
        timestamp = timestamp or fields.pop("ts", None) or self._stamp()
        fields.update(decision=decision, event_id=event_id or _new_id("E"), timestamp=timestamp)
        return self._record("/decision/record_event", fields)

    def record_fills(self, fills: Iterable[Mapping[str, Any]]) -> Recorded:
        """Each has fill_id, symbol, side, quantity, price and time. All are recorded or none."""
        return self._record("/trade/record_fills", {"fills": list(fills)})

    def record_cash(self, movements: Iterable[Mapping[str, Any]]) -> Recorded:
        """Each has id, kind, amount and time. All are recorded or none."""
        return self._record("/trade/record_cash", {"movements": list(movements)})

    def record_prices(self, symbol: str, interval: str, candles: Iterable[Sequence[Moment | Number]]) -> Recorded:
        """Each is its open time, open, high, low and close. One that is still forming is left out."""
        ended = ended_by(datetime.now(UTC), interval, candles)
        if not ended:
            raise ValueError("No candle has ended yet. Send each once it is complete.")
        return self._record("/prices/record", {"symbol": symbol, "interval": interval, "candles": ended})

    def get(self, route: str, /, **fields: Any) -> Any:
        """The reply of any GET route that answers with JSON."""
        query = {
            name: exact_json.iso_8601(value, name) if isinstance(value, date) else value
            for name, value in _given(fields).items()
        }
        return self._ask(f"{_path(route)}?{urlencode(query)}".removesuffix("?"))

    def post(self, route: str, /, *, idempotency_key: str | None = None, **fields: Any) -> Any:
        """The reply of any POST route. It is never spooled: to repeat it after Unavailable, bring a key."""
        return self._ask(_path(route), exact_json.dumps(_given(fields)), idempotency_key or uuid.uuid4().hex)

    def flush(self) -> None:
        """Send what waits in the spool. It raises Unavailable or BadToken if any of it still waits."""
        self._courier.flush()

    def _ask(self, path: str, body: str | None = None, key: str | None = None) -> Any:
        # A check that overtook a spooled loss could approve a trade past the day's limit.
        self.flush()
        return self._server.ask(path, body, key)

    def _record(self, route: str, fields: Mapping[str, Any], *, is_intention: bool = False) -> Recorded:
        return Recorded(self._courier.deliver(route, exact_json.dumps(_given(fields)), is_intention=is_intention))

    def _stamp(self) -> datetime:
        """Now. An exit must be after its entry, also on a coarse clock or one that was just set back a little."""
        now = datetime.now(UTC)
        if timedelta(0) <= self._last_stamp - now < timedelta(seconds=30):
            now = self._last_stamp + timedelta(microseconds=1)
        self._last_stamp = now
        return now


def _new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(8)}"


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _path(route: str) -> str:
    return "/" + quote(route.removeprefix("/"))
