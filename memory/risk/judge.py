"""Judging a trade against one set of limits. Pure: the journal supplies the state of the account."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from memory import sessions
from memory.amounts import money, plain, rounded
from memory.errors import quoted
from memory.risk import overruns
from memory.risk.facts import Violation
from memory.risk.gauges import Amount, Gap, Gauge, warning_about
from memory.risk.limits import Limits
from memory.risk.multiples import widened
from memory.words import Direction

_NO_EQUITY = Amount(None)


@dataclass(frozen=True)
class Risk:
    """What a trade loses at its stop, or its notional. `caveat` says what is missing or assumed."""

    amount: Decimal | None
    caveat: str = ""
    is_least: bool = False  # the true amount may be any multiple of this one
    needs_size: bool = False
    currency: str = ""  # of the amount, where that is not the account's


UNPRICED = Risk(None, "no price was given")


@dataclass(frozen=True)
class Candidate:
    agent: str
    symbol: str
    direction: str
    mode: str
    size: Decimal | None
    session: str
    strategy: str
    confidence: Decimal | None
    risk: Risk
    executed: bool
    market: str = ""
    notional: Risk = UNPRICED
    has_stop: bool | None = None  # None where its record would not show one, as a statement's does not
    run: str = ""  # the backtest run whose trades and clock it is judged by


@dataclass(frozen=True)
class Snapshot:
    """The account within one scope, without the candidate. Only what the limits need is filled in."""

    currency: str
    open_trades: int = 0
    session_trades: int = 0
    equity: Amount = _NO_EQUITY
    gauges: Sequence[Gauge] = ()


@dataclass
class Verdict:
    violations: list[Violation] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, *warnings: str) -> None:
        if warnings:
            self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))


def judge_entry(candidate: Candidate, scope: str, limits: Limits, snapshot: Snapshot) -> Verdict:
    limits = widened(limits, session=candidate.session, strategy=candidate.strategy)
    judge = _Judge(candidate, scope, limits, snapshot)
    checks = (judge.size, judge.session, judge.strategy, judge.open_trades, judge.room, judge.risk)
    found = [violation for check in (*checks, judge.notional, judge.stop) for violation in check()]
    return Verdict(found, judge.warnings)


@dataclass
class _Judge:
    trade: Candidate
    scope: str
    limits: Limits
    snapshot: Snapshot
    warnings: list[str] = field(default_factory=list)

    def over(
        self,
        limit: str,
        message: str,
        field: str | None = None,
        allowed: Decimal | int | None = None,
        actual: Decimal | int | None = None,
    ) -> Violation:
        return Violation(
            limit_set=self.scope, limit=limit, field=field, allowed=allowed, actual=actual, message=message
        )

    def lacks(self, name: str, limit: str) -> Iterator[Violation]:
        """An intention must show that it is within a limit. A past trade is not accused without evidence."""
        if self.trade.executed:
            self.warnings.append(f"{limit} was not checked: there is no {name}.")
        else:
            yield self.over(limit, f"{name} is needed while the limit {limit} is set.", name)

    def size(self) -> Iterator[Violation]:
        size = self.trade.size
        strategy, of_strategy = self.limits.for_strategy(self.trade.strategy)
        session, of_session = self.limits.for_session(self.trade.session)
        for prefix, where, most in [
            ("", "", self.limits.max_lot_size),
            (f"session_constraints.{session}.", f" in the {sessions.label(session)} session", of_session.max_lot_size),
            (f"strategy_constraints.{strategy}.", f" for {strategy}", of_strategy.max_lot_size),
        ]:
            if most is not None and size is None:
                yield from self.lacks("lot_size", prefix + "max_lot_size")
            elif most is not None and size is not None and size > most:
                message = f"Lot size {plain(size)} is over the limit of {plain(most)}{where}."
                yield self.over(prefix + "max_lot_size", message, "lot_size", most, size)

    def session(self) -> Iterator[Violation]:
        session, allowed, name = self.trade.session, self.limits.allowed_sessions, "market_context.session"
        capped = [spelt for spelt, own in self.limits.session_constraints.items() if own.is_capped]
        if not session:
            if allowed or capped:
                yield from self.lacks(name, "allowed_sessions" if allowed else "session_constraints")
            return
        session, of_session = self.limits.for_session(session)
        is_listed = self.limits.lists_session(session)
        if capped and not (is_listed or session in self.limits.session_constraints or session in sessions.STANDARD):
            unknown = f"session_constraints was not checked: the session {quoted(session)} is not known."
            self.warnings.append(f"{unknown} It has limits for {', '.join(capped)}.")
        if allowed and not is_listed:
            message = f"The {sessions.label(session)} session is not among those allowed: {', '.join(allowed)}."
            yield self.over("allowed_sessions", message, name)
        most = of_session.max_trades_per_session
        if most is not None and (number := self.snapshot.session_trades + 1) > most:
            message = f"This is trade {number} of the day's {sessions.label(session)} session. The limit is {most}."
            yield self.over(f"session_constraints.{session}.max_trades_per_session", message, name, most, number)

    def strategy(self) -> Iterator[Violation]:
        strategy, of_strategy = self.limits.for_strategy(self.trade.strategy)
        if self.limits.restricts(strategy):
            yield self.over("restricted_strategies", f"The strategy {strategy} is restricted.", "strategy")
        least, confidence = of_strategy.min_confidence, self.trade.confidence
        if least is not None and confidence is not None and confidence < least:
            message = f"Confidence {plain(confidence)} is under the {plain(least)} that {strategy} needs."
            limit = f"strategy_constraints.{strategy}.min_confidence"
            yield self.over(limit, message, "confidence", least, confidence)

    def open_trades(self) -> Iterator[Violation]:
        most = self.limits.max_open_trades
        if most is not None and (number := self.snapshot.open_trades + 1) > most:
            yield self.over("max_open_trades", f"This is open trade {number}. The limit is {most}.", None, most, number)

    def room(self) -> Iterator[Violation]:
        risk = self.trade.risk
        for gauge in self.snapshot.gauges:
            own = risk.amount if gauge.counts_risk else None
            self.warnings += gauge.warnings
            if violation := overruns.of_entry(gauge, own, is_least=risk.is_least):
                yield violation
            elif gauge.counts_risk and gauge.allowed is not None and risk.needs_size:
                yield from self.lacks("lot_size", gauge.limit)
            elif gauge.counts_risk and gauge.allowed is not None and risk.caveat:
                is_known = own is not None and not risk.is_least
                doubt = risk.caveat if is_known else Gap(f"this trade's risk is unknown, as {risk.caveat}")
                self.warnings.append(warning_about(gauge.limit, doubt))

    def notional(self) -> Iterator[Violation]:
        limit, most, worth = "max_notional", self.limits.max_notional, self.trade.notional
        if most is None:
            return
        if worth.needs_size:
            yield from self.lacks("lot_size", limit)
        elif worth.amount is not None and worth.amount > most:
            amount = f"{'at least ' if worth.is_least else ''}{money(worth.amount)} {self.snapshot.currency}"
            caveat = f" ({worth.caveat})" if worth.caveat else ""
            message = f"The notional of {amount} is over the limit of {money(most)}{caveat}."
            yield self.over(limit, message, "lot_size", most, worth.amount)
        elif worth.caveat:
            is_checked = worth.amount is not None and not worth.is_least
            self.warnings.append(f"{limit} was {'' if is_checked else 'not '}checked: {worth.caveat}.")

    def stop(self) -> Iterator[Violation]:
        if not self.limits.require_stop or self.trade.has_stop:
            return
        if self.trade.has_stop is None:
            self.warnings.append("require_stop was not checked: its record does not show whether it had a stop.")
        else:
            side = "below" if self.trade.direction == Direction.LONG else "above"
            yield self.over("require_stop", f"A stop {side} the entry is required.", "stop")

    def risk(self) -> Iterator[Violation]:
        limit = "risk_per_trade_percent"
        most, risk, equity = self.limits.risk_per_trade_percent, self.trade.risk, self.snapshot.equity.value
        if most is None:
            return
        if risk.needs_size:
            yield from self.lacks("lot_size", limit)
        elif risk.amount is None or equity is None:
            why = risk.caveat if risk.amount is None else "; ".join(self.snapshot.equity.doubts)
            self.warnings.append(f"{limit} was not checked: {why}.")
        elif risk.amount * 100 > most * equity:
            percent = rounded(risk.amount * 100 / equity, 4) if equity > 0 else None
            caveat = f" ({risk.caveat})" if risk.caveat else ""
            message = (
                f"The stop risks {'at least ' if risk.is_least else ''}{money(risk.amount)} {self.snapshot.currency}, "
                f"more than {plain(most)}% of the equity of {money(equity)}{caveat}."
            )
            yield self.over(limit, message, "stop", most, percent)
        elif risk.caveat:
            self.warnings.append(f"{limit} was {'not ' if risk.is_least else ''}checked: {risk.caveat}.")
