"""Holding trades to an account's limits and halts, counted over all three domains and every currency."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from audit import clock
from memory.amounts import ZERO
from memory.currencies.sums import ConvertedSum
from memory.executions.realised import vouched_net
from memory.facts.rows import Rows
from memory.facts.totals import Filter
from memory.instruments.matching import covers
from memory.instruments.traded import spellings_in
from memory.models import Account, AccountSettings, Adjustment, Breach, Halt, LimitSet, Token, Trade
from memory.risk import overruns
from memory.risk.adaptive import Adaptation, explained, narrowed
from memory.risk.day_sessions import DaySessions
from memory.risk.gauges import DAILY, DRAWDOWN, Amount, Gauge, Open, doubts_of, room_under, warning_about
from memory.risk.halts import binds, violation_of
from memory.risk.judge import Candidate, Risk, Snapshot, Verdict, judge_entry
from memory.risk.limits import SIZE_LIMITS, Limits, applies
from memory.risk.run_cuts import cuts_at
from memory.risk.trading_day import trading_day
from memory.standing.gauging import Bound, Standing
from memory.standing.money import TRADED, Scope, scope_of, until, whole_of
from memory.standing.run_results import RunResults
from memory.words import Status

_INSTANT = timedelta(microseconds=1)


def _limits_of(row: LimitSet) -> Limits:
    """Kept on the row, which passes from one writer to the next."""
    if "parsed" not in vars(row):
        vars(row)["parsed"] = Limits.parse(row.limits)
    parsed: Limits = vars(row)["parsed"]
    return parsed


class Exposure:
    """One transaction's view, its own earlier writes included.

    A voided loss still counts toward its day, or a void would reopen trading. An import turns that off
    with `count_voided`, since it is usually the voided import again, with its times mended.
    """

    def __init__(self, rows: Rows, settings: AccountSettings, now: datetime, *, count_voided: bool = True) -> None:
        self.rows, self.settings, self.now = rows, settings, now
        self.standing = Standing(rows, settings, now, count_voided=count_voided)
        self._limit_sets = [(row, _limits_of(row)) for row in rows.find(LimitSet) if row.limits]
        self._halts = rows.find(Halt)
        self._day_sessions = DaySessions(rows)
        self._run_results: dict[str, RunResults] = {}
        self.run, self.moment = "", now  # gauges are read, and intentions judged, at that moment

    @classmethod
    def now_of(cls, account: Account) -> Self:
        """For a reader, outside any transaction."""
        return cls(Rows.as_of(account, None), account.settings, clock.now())

    def in_run(self, run: str, moment: datetime | None) -> Self:
        """Return the view of a backtest run at a moment of its own clock. Limits and halts stay today's."""
        view = copy(self)
        view.run, view.moment = run, min(moment or self.now, self.now)
        return view

    @property
    def has_limits(self) -> bool:
        return bool(self._limit_sets)

    @cached_property
    def limits_notional(self) -> bool:
        return any(limits.max_notional is not None for _, limits in self._limit_sets)

    def limits_for(self, *, agent: str, symbol: str, market: str = "") -> list[tuple[LimitSet, Limits]]:
        return [one for one in self._limit_sets if applies(one[0], agent=agent, symbol=symbol, market=market)]

    def has_limits_on_a_symbol(self, agent: str) -> bool:
        return any(row.symbol and applies(row, agent=agent, symbol=row.symbol) for row, _ in self._limit_sets)

    def halts(self, agent: str, moment: datetime) -> list[Halt]:
        """Those that bound an agent at a moment."""
        return [halt for halt in self._halts if binds(halt, agent, moment if moment < self.now else None)]

    def adaptation(self, mode: str, since: datetime | None = None) -> Adaptation:
        """What is in force now, and already was at `since`. A run has the cuts of its own moment."""
        if self.run:
            return Adaptation(self._cuts_of_run())
        in_force = [one for one in self._adjustments if one.mode == mode and one.is_in_force(self.now)]
        return Adaptation([one for one in in_force if not (since and one.applied_at and since < one.applied_at)])

    def _cuts_of_run(self) -> list[Adjustment]:
        size = next((one for _, limits in self._limit_sets for one in _sizes(limits)), None)
        if size is None:
            return []
        if self.run not in self._run_results:
            self._run_results[self.run] = RunResults(self.standing.money, self.run)
        closes = self._run_results[self.run].up_to(self.moment, self.now)
        return [cut.of(*size) for cut in cuts_at(self.moment, closes, self.settings.starting_balance)]

    @cached_property
    def _adjustments(self) -> list[Adjustment]:
        standing = self.rows.select(Adjustment, lifted_at__isnull=True, applied_at__isnull=False)
        return sorted(standing, key=lambda one: one.index)

    def judge_entry(self, candidate: Candidate, *, at: datetime, counted: Trade | None = None) -> Verdict:
        """`counted` is the candidate's own row, if fills have already made it one."""
        view = self.in_run(candidate.run, at) if candidate.run else self
        return view._judge_entry(candidate, at, counted)

    def _judge_entry(self, candidate: Candidate, at: datetime, counted: Trade | None) -> Verdict:
        # Outside a run an intention is judged as of now, or an old timestamp would get it past a limit.
        moment = at if candidate.executed else self.moment
        # A trade that was decided before a halt or an adjustment is not held to it.
        decided = min(moment, (counted and counted.decided_at) or moment) if candidate.executed else self.now
        adaptation = self.adaptation(candidate.mode, decided)
        halted = [violation_of(halt) for halt in self.halts(candidate.agent, self.now if self.run else decided)]
        verdict, cut = Verdict(halted + adaptation.retirements(candidate.strategy)), adaptation.cut_for(candidate)
        for bound in self._bounds(candidate.agent, candidate.symbol, candidate.mode, candidate.market):
            limits = narrowed(bound.limits, cut) if cut else bound.limits
            own = counted if counted and Filter(bound.scope).passes(vars(counted)) else None
            priced = self._priced(candidate, limits, moment)
            snapshot = self._snapshot(priced, bound, at, own)
            one = judge_entry(priced, bound.key, limits, snapshot)
            verdict.violations += [explained(found, cut) if cut else found for found in one.violations]
            verdict.warn(*one.warnings, *_of_equity(snapshot.equity))
        return verdict

    def judge_loss(self, trade: Trade, *, at: datetime, unrecorded: Decimal = ZERO) -> Verdict:
        """`unrecorded` is the part of the trade's loss that the day's total does not hold yet."""
        gauges = []
        for bound in self._bounds_of(trade):
            gauges += self.standing.daily(bound, at, Open(), anew=trade.key) + self.standing.drawdown(bound, at, Open())
        return _of_loss(gauges, self.standing.money.converted(unrecorded if gauges else ZERO, trade.currency, at))

    def judge_rest_of_day(self, trade: Trade, *, at: datetime) -> Verdict:
        """Judge a loss with all of its day's later ones, unless that day has its breach already."""
        gauges = []
        for bound in self._bounds_of(trade):
            start, end = trading_day(at, bound.limits.day_starts, self.settings.zone)
            flagged = {"refused": False, "voided": False, "mode": trade.mode, "at__gte": start, "at__lt": end}
            for gauge in self.standing.daily(bound, min(end - _INSTANT, self.now), Open(), anew=trade.key):
                breaches = self.rows.find(
                    Breach, ("key", "trade_id"), limit=gauge.limit, limit_set=bound.key, **flagged
                )
                if not any(self.rows.require(Trade, one.trade_id).own_run == trade.own_run for one in breaches):
                    gauges.append(gauge)
        return _of_loss(gauges, self.standing.money.nothing())

    def gauges_for(self, *, agent: str, symbol: str, mode: str) -> list[Gauge]:
        """Those of the money limits that a decision would have to meet now."""
        return [gauge for bound in self._bounds(agent, symbol, mode) for gauge in self._gauges(bound)]

    def gauges(self, mode: str) -> list[Gauge]:
        """Those of every set of limits, with those that count trades."""
        gauges = []
        for row, limits in self._limit_sets:
            bound = self._bound(row, limits, self._as_its_trades_have_it(row.agent), mode)
            gauges += [*self._gauges(bound), *self._counts(bound)]
        return gauges

    def day_net(self, mode: str, day_starts: str | None = None) -> ConvertedSum:
        return self.standing.day_net(scope_of(mode, self.run), self.moment, day_starts)

    def is_stopped(self, *, agent: str, symbol: str, mode: str) -> bool:
        """Whether it is halted, or has no room left under a daily or a drawdown limit."""
        return bool(self.reasons_to_stop(agent=agent, symbol=symbol, mode=mode))

    def reasons_to_stop(self, *, agent: str, symbol: str, mode: str) -> tuple[str, ...]:
        gauges = self.gauges_for(agent=agent, symbol=symbol, mode=mode)
        reasons = {
            "Trading is halted.": bool(self.halts(agent, self.now)),
            "Today's loss has reached its limit.": room_under(gauges, DAILY) == 0,
            "The drawdown has reached its limit.": room_under(gauges, DRAWDOWN) == 0,
        }
        return tuple(reason for reason, holds in reasons.items() if holds)

    def doubts(self, *, agent: str, symbol: str, mode: str) -> list[str]:
        """Name the limits that cannot be checked in full now, and say why."""
        verdict = Verdict()
        for bound in self._bounds(agent, symbol, mode):
            verdict.warn(*(warning for gauge in self._gauges(bound) for warning in gauge.warnings))
            if bound.limits.risk_per_trade_percent:
                verdict.warn(*_of_equity(self.standing.equity(whole_of(bound.scope), self.moment)))
        return verdict.warnings

    def _gauges(self, bound: Bound) -> list[Gauge]:
        return self.standing.gauges(bound, self.moment, self.standing.held(bound, self.moment))

    def _counts(self, bound: Bound) -> Iterator[Gauge]:
        limits = bound.limits
        if limits.max_open_trades is not None:
            count = self._open_trades(bound.scope, self.moment)
            yield Gauge(bound.key, "max_open_trades", Decimal(limits.max_open_trades), Decimal(count))
        day, _ = trading_day(self.moment, limits.day_starts, self.settings.zone)
        for session, own in limits.session_constraints.items():
            if own.max_trades_per_session is not None:
                limit = f"session_constraints.{session}.max_trades_per_session"
                count = self._session_trades(session, bound, self.moment, so_far=True)
                yield Gauge(bound.key, limit, Decimal(own.max_trades_per_session), Decimal(count), day=day)

    def _as_its_trades_have_it(self, agent: str) -> str:
        named = (token.agent for token in self.rows.find(Token)) if agent else ()
        return next((name for name in named if name.casefold() == agent.casefold()), agent)

    def _bounds(self, agent: str, symbol: str, mode: str, market: str = "") -> list[Bound]:
        applying = self.limits_for(agent=agent, symbol=symbol, market=market)
        return [self._bound(row, limits, agent, mode) for row, limits in applying]

    def _bounds_of(self, trade: Trade) -> list[Bound]:
        view = self.in_run(trade.own_run, None) if trade.own_run else self
        return view._bounds(trade.agent, trade.symbol, trade.mode, trade.market)

    def _bound(self, row: LimitSet, limits: Limits, agent: str, mode: str) -> Bound:
        about = {"agent": row.agent and agent, "symbol__in": row.symbol and spellings_in(self.rows, row.symbol, covers)}
        narrower = {name: value for name, value in about.items() if value}
        return Bound(row.key, limits, scope_of(mode, self.run) | narrower)

    def _priced(self, candidate: Candidate, limits: Limits, moment: datetime) -> Candidate:
        """With the amounts that these limits ask about in the account's currency."""
        needs_risk = limits.risk_per_trade_percent or limits.max_open_risk_percent or limits.count_open_risk
        if needs_risk and candidate.risk.currency:
            candidate = replace(candidate, risk=self._converted(candidate.risk, "stop", moment))
        if limits.max_notional and candidate.notional.currency:
            candidate = replace(candidate, notional=self._converted(candidate.notional, "price", moment))
        return candidate

    def _converted(self, risk: Risk, what: str, moment: datetime) -> Risk:
        converted = self.standing.money.converted(risk.amount or ZERO, risk.currency, moment)
        if converted.missing:
            return Risk(None, f"the {what} is in {risk.currency}, which has no rate into {converted.currency}")
        caveat = ", and ".join(filter(None, [risk.caveat, converted.caveat]))
        return replace(risk, amount=converted.net, caveat=caveat, currency="")

    def _snapshot(self, candidate: Candidate, bound: Bound, at: datetime, own: Trade | None) -> Snapshot:
        """The account without the candidate, whose row is `own` if it has one already."""
        moment, limits = at if candidate.executed else self.moment, bound.limits
        figures: dict[str, Any] = {"gauges": self._gauges_before(candidate, bound, at, own)}
        if limits.max_open_trades is not None:
            is_among_them = own is not None and (own.status == Status.OPEN or not self._has_passed(own, moment))
            figures["open_trades"] = self._open_trades(bound.scope, moment) - is_among_them
        if limits.risk_per_trade_percent and candidate.risk.amount is not None:
            figures["equity"] = self.standing.equity(whole_of(bound.scope), moment)
        _, of_session = limits.for_session(candidate.session)
        if of_session.max_trades_per_session is not None:
            so_far = candidate.executed or bool(self.run)
            counts = [self._session_trades(candidate.session, bound, when, so_far=so_far) for when in {at, moment}]
            figures["session_trades"] = max(counts) - bool(own)
        return Snapshot(self.settings.currency, **figures)

    def _gauges_before(self, candidate: Candidate, bound: Bound, at: datetime, own: Trade | None) -> list[Gauge]:
        moment, standing = at if candidate.executed else self.moment, self.standing
        # A past trade is not accused of what others had at stake, unless its own risk is known.
        is_measured = moment >= self.moment or candidate.risk.amount is not None
        held = standing.held(bound, moment, own.key if own else "") if is_measured else Open()
        days = standing.daily(bound, moment, held)
        if at < moment:
            then = standing.daily(bound, at, Open())
            days = [max(pair, key=lambda gauge: gauge.share) for pair in zip(days, then, strict=True)]
        falls = standing.drawdown(bound, moment, held)
        if own and (days or falls) and self._has_passed(own, at):
            its_net = standing.money.converted(vouched_net(own), own.currency, own.at).net
            days, falls = ([replace(one, realised=one.realised + its_net) for one in some] for some in (days, falls))
        return [*days, *falls, *standing.open_risk(bound, moment, held)]

    def _has_passed(self, trade: Trade, moment: datetime) -> bool:
        return moment >= self.now or trade.at <= moment

    def _session_trades(self, session: str, bound: Bound, moment: datetime, *, so_far: bool) -> int:
        start, end = trading_day(moment, bound.limits.day_starts, self.settings.zone)
        spellings = self._day_sessions.spellings(session, bound.scope["mode"], start, end)
        entered = {"opened_at__gte": start, "opened_at__lt": end, "session__in": spellings}
        if so_far:
            entered |= until("opened_at", moment, self.now)
        return self.rows.count(Trade, status__in=TRADED, **entered, **bound.scope)

    def _open_trades(self, scope: Scope, moment: datetime) -> int:
        entered = until("opened_at", moment, self.now)
        still_open = self.rows.count(Trade, status=Status.OPEN, **entered, **scope)
        if not entered:
            return still_open
        return still_open + self.rows.count(Trade, status=Status.CLOSED, at__gt=moment, **entered, **scope)


def _sizes(limits: Limits) -> Iterator[tuple[str, Decimal]]:
    """Yield the limits that a cut would scale, each under its path."""
    yield from ((name, amount) for name in SIZE_LIMITS if (amount := getattr(limits, name)))
    for group in ("session_constraints", "strategy_constraints"):
        for name, own in getattr(limits, group).items():
            if own.max_lot_size:
                yield f"{group}.{name}.max_lot_size", own.max_lot_size


def _of_loss(gauges: list[Gauge], unrecorded: ConvertedSum) -> Verdict:
    verdict = Verdict()
    for gauge in gauges:
        doubts = gauge.doubts + doubts_of(unrecorded)
        after = replace(gauge, realised=gauge.realised - unrecorded.net, doubts=doubts)
        verdict.violations += filter(None, [overruns.of_loss(after)])
        verdict.warn(*after.warnings)
    return verdict


def _of_equity(equity: Amount) -> list[str]:
    return [warning_about("risk_per_trade_percent", doubt) for doubt in equity.doubts if equity.value is not None]
