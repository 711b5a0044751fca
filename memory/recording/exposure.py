"""The state of an account that its limits ask about, counted over all three domains and every currency."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from audit import clock
from memory.amounts import ZERO
from memory.currencies.rates import AT_PAR
from memory.currencies.sums import ConvertedSum
from memory.executions.realised import redated
from memory.facts.rows import Rows
from memory.facts.totals import Filter
from memory.inputs.zones import day_around
from memory.instruments.matching import covers
from memory.instruments.traded import spellings_in
from memory.models import Account, AccountSettings, Adjustment, CashMovement, Fill, Halt, LimitSet, Trade, VoidedTrade
from memory.recording.money import Money
from memory.risk.adaptive import Adaptation, explained, narrowed
from memory.risk.halts import binds, violation_of
from memory.risk.judge import Candidate, Risk, Snapshot, Verdict, judge_entry, judge_loss
from memory.risk.limits import Limits, applies
from memory.words import CashKind, Status

Scope = dict[str, Any]  # the look-ups that narrow an account to what one set of limits is about

_INSTANT = timedelta(microseconds=1)
_TRADED = (Status.OPEN, Status.CLOSED)
# Funding that a trade has is in that trade's net.
_LOOSE_FUNDING = {"kind": CashKind.FUNDING, "trade_id": "", "voided": False}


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
        self.count_voided = count_voided
        self._limit_sets = [(row, _limits_of(row)) for row in rows.find(LimitSet) if row.limits]
        self._halts = rows.find(Halt)
        self._money = Money(rows, settings)
        self._redatings: dict[Any, ConvertedSum] = {}
        self._voided: dict[Any, list[VoidedTrade]] = {}

    @classmethod
    def now_of(cls, account: Account) -> Self:
        """For a reader, outside any transaction."""
        return cls(Rows.as_of(account, None), account.settings, clock.now())

    @property
    def has_limits(self) -> bool:
        return bool(self._limit_sets)

    def limits_for(self, *, agent: str, symbol: str, market: str = "") -> list[tuple[LimitSet, Limits]]:
        return [one for one in self._limit_sets if applies(one[0], agent=agent, symbol=symbol, market=market)]

    def halts(self, agent: str, moment: datetime) -> list[Halt]:
        """Those that bound an agent at a moment."""
        return [halt for halt in self._halts if binds(halt, agent, moment if moment < self.now else None)]

    def adaptation(self, mode: str, since: datetime | None = None) -> Adaptation:
        """What is in force now, and already was at `since`."""
        in_force = [one for one in self._adjustments if one.mode == mode and one.is_in_force(self.now)]
        return Adaptation([one for one in in_force if not (since and one.applied_at and since < one.applied_at)])

    @cached_property
    def _adjustments(self) -> list[Adjustment]:
        standing = self.rows.select(Adjustment, lifted_at__isnull=True, applied_at__isnull=False)
        return sorted(standing, key=lambda one: one.index)

    def judge_entry(self, candidate: Candidate, *, at: datetime, counted: Trade | None = None) -> Verdict:
        """`counted` is the candidate's own row, if fills have already made it one."""
        # A trade that was decided before an adjustment is not held to it.
        decided = min(at, (counted and counted.decided_at) or at) if candidate.executed else self.now
        adaptation = self.adaptation(candidate.mode, decided)
        halted = [violation_of(halt) for halt in self.halts(candidate.agent, decided)]
        verdict, cut = Verdict(halted + adaptation.retirements(candidate.strategy)), adaptation.cut_for(candidate)
        for key, limits, scope in self._scopes(candidate.agent, candidate.symbol, candidate.mode, candidate.market):
            if limits.risk_per_trade_percent and candidate.risk.currency:
                risk = self._converted(candidate.risk, at if candidate.executed else self.now)
                candidate = replace(candidate, risk=risk)
            snapshot, warnings = self._snapshot(candidate, limits, scope, at)
            if counted and Filter(scope).passes(vars(counted)):
                snapshot = self._without(counted, snapshot, at)
            one = judge_entry(candidate, key, narrowed(limits, cut) if cut else limits, snapshot)
            verdict.violations += [explained(found, cut) if cut else found for found in one.violations]
            verdict.warn(*one.warnings, *warnings)
        return verdict

    def judge_loss(self, trade: Trade, *, at: datetime, unrecorded: Decimal = ZERO) -> Verdict:
        """`unrecorded` is the part of the trade's loss that the day's total does not hold yet."""
        verdict = Verdict()
        for key, limits, scope in self._scopes(trade.agent, trade.symbol, trade.mode, trade.market):
            if limits.max_daily_loss:
                day = self._day_net(scope, at, anew=trade.key)
                self._money.add(day, unrecorded, trade.currency, at)
                verdict.violations += judge_loss(key, limits, day.net, day.currency)
                verdict.warn(*_doubts("max_daily_loss", day))
        return verdict

    def is_stopped(self, *, agent: str, symbol: str, mode: str) -> bool:
        """Whether it is halted, or today's loss has reached a limit."""
        return bool(self.halts(agent, self.now)) or any(
            limits.max_daily_loss and -self._day_net(scope, self.now).net >= limits.max_daily_loss
            for _, limits, scope in self._scopes(agent, symbol, mode)
        )

    def rate_warnings(self, *, agent: str, symbol: str, mode: str) -> list[str]:
        """Name the limits that now rest on a missing or a stale rate."""
        verdict = Verdict()
        for _, limits, scope in self._scopes(agent, symbol, mode):
            if limits.max_daily_loss and self._money.needs_rates:
                verdict.warn(*_doubts("max_daily_loss", self._day_net(scope, self.now)))
            if limits.risk_per_trade_percent and self._money.needs_rates and (equity := self._equity(mode, self.now)):
                verdict.warn(*_doubts("risk_per_trade_percent", equity))
        return verdict.warnings

    def _converted(self, risk: Risk, moment: datetime) -> Risk:
        if risk.amount is None:
            return risk
        converted = self._money.nothing()
        self._money.add(converted, risk.amount, risk.currency, moment)
        if converted.missing:
            return Risk(None, f"the stop is in {risk.currency}, which has no rate into {converted.currency}")
        caveat = ", and ".join(filter(None, [risk.caveat, converted.caveat]))
        return replace(risk, amount=converted.net, caveat=caveat, currency="")

    def _scopes(self, agent: str, symbol: str, mode: str, market: str = "") -> Iterator[tuple[str, Limits, Scope]]:
        for row, limits in self.limits_for(agent=agent, symbol=symbol, market=market):
            about = {
                "agent": row.agent and agent,
                "symbol__in": row.symbol and spellings_in(self.rows, row.symbol, covers),
            }
            yield row.key, limits, {"mode": mode} | {name: value for name, value in about.items() if value}

    def _snapshot(self, candidate: Candidate, limits: Limits, scope: Scope, at: datetime) -> tuple[Snapshot, list[str]]:
        """Return it with a warning for each limit that rests on a missing or a stale rate."""
        # An intention is judged as of now, or an old timestamp would get it past a limit.
        moment = at if candidate.executed else self.now
        figures: dict[str, Any] = {}
        warnings = []
        if limits.max_open_trades is not None:
            figures["open_trades"] = self._open_trades(scope, moment)
        if limits.max_daily_loss:
            days = [self._day_net(scope, when) for when in sorted({at, moment})]
            figures["day_net"] = min(day.net for day in days)
            warnings += [warning for day in days for warning in _doubts("max_daily_loss", day)]
        needs_equity = limits.risk_per_trade_percent and candidate.risk.amount is not None
        if needs_equity and (equity := self._equity(scope["mode"], moment)):
            if equity.missing and equity.net <= 0:
                figures["why_no_equity"] = equity.caveat  # it is unknown, and not zero
            else:
                figures["equity"] = equity.net
                warnings += _doubts("risk_per_trade_percent", equity)
        of_session = limits.session_constraints.get(candidate.session)
        if of_session and of_session.max_trades_per_session is not None:
            figures["session_trades"] = max(self._session_trades(candidate, scope, when) for when in {at, moment})
        return Snapshot(self.settings.currency, **figures), warnings

    def _without(self, trade: Trade, snapshot: Snapshot, moment: datetime) -> Snapshot:
        has_passed = moment >= self.now or trade.at <= moment
        own = self._money.nothing()
        if has_passed and snapshot.day_net is not None:
            self._money.add(own, trade.net_pnl or ZERO, trade.currency, trade.at)
        return replace(
            snapshot,
            open_trades=snapshot.open_trades - (trade.status == Status.OPEN or not has_passed),
            session_trades=snapshot.session_trades - 1,
            day_net=None if snapshot.day_net is None else snapshot.day_net - own.net,
        )

    def _session_trades(self, candidate: Candidate, scope: Scope, moment: datetime) -> int:
        start, end = day_around(moment, self.settings.zone)
        entered = {"opened_at__gte": start, "opened_at__lt": end, "session": candidate.session}
        if candidate.executed:
            entered |= self._until("opened_at", moment)
        return self.rows.count(Trade, status__in=_TRADED, **entered, **scope)

    def _until(self, field: str, moment: datetime) -> dict[str, Any]:
        # "Now" has no upper bound: a caller's clock may run a little ahead of ours.
        return {f"{field}__lte": moment} if moment < self.now else {}

    def _open_trades(self, scope: Scope, moment: datetime) -> int:
        entered = self._until("opened_at", moment)
        still_open = self.rows.count(Trade, status=Status.OPEN, **entered, **scope)
        if not entered:
            return still_open
        return still_open + self.rows.count(Trade, status=Status.CLOSED, at__gt=moment, **entered, **scope)

    def _day_net(self, scope: Scope, moment: datetime, anew: str | None = None) -> ConvertedSum:
        """`anew` names a trade whose loss is being recorded, in place of any that was voided."""
        start, end = day_around(moment, self.settings.zone)
        day = {"at__gte": start, "at__lt": end} | scope
        so_far = day | self._until("at", moment)
        net = self._money.nothing()
        self._money.add_total(net, Trade, "net_pnl", status__in=_TRADED, **so_far)
        if self._has_fills:
            net.include(self._redated(start, moment + _INSTANT if moment < self.now else end, scope))
        if "agent" not in scope:
            self._money.add_total(net, CashMovement, "amount", **_LOOSE_FUNDING, **so_far)
        if self.count_voided and (voids := self._voided_in(day)):
            net.include(self._voided_losses(voids, day, moment, anew))
        return net

    def _redated(self, start: datetime, stop: datetime, scope: Scope) -> ConvertedSum:
        # From stored rows: a request's fills are flushed before they are judged.
        question = (start, stop, *scope.items())
        if question not in self._redatings:
            found = self._money.nothing()
            for trade, amount in redated(self.rows, start, stop, scope):
                # What is taken off a trade of this day goes at the rate at which the trade was added.
                at = trade.at if start <= trade.at < stop else min(stop - _INSTANT, self.now)
                self._money.add(found, amount, trade.currency, at)
            self._redatings[question] = found
        return self._redatings[question]

    @cached_property
    def _has_fills(self) -> bool:
        return self.rows.has_stored(Fill)

    def _voided_in(self, day: Scope) -> list[VoidedTrade]:
        question = tuple(day.items())
        if question not in self._voided:
            self._voided[question] = self.rows.find(VoidedTrade, **day)
        return self._voided[question]

    def _voided_losses(self, voids: list[VoidedTrade], day: Scope, moment: datetime, anew: str | None) -> ConvertedSum:
        """What voids took off a day's loss. A trade recorded anew counts once, at its worst."""
        shortfall, worst = self._money.nothing(), dict[str, Decimal]()
        for voided in voids:
            had_closed = moment >= self.now or voided.at <= moment
            trade_id = voided.replaced_by or voided.trade_id
            if had_closed and voided.net_pnl and voided.net_pnl < 0 and trade_id != anew:
                loss = self._money.nothing()
                self._money.add(loss, voided.net_pnl, voided.currency, voided.at)
                worst[trade_id] = min(loss.net, worst.get(trade_id, ZERO))
                shortfall.include(replace(loss, exact=ZERO))  # so that a missing rate is named
        self.rows.preload(Trade, worst)
        for trade_id, lost in worst.items():
            trade, counted = self.rows.require(Trade, trade_id), self._money.nothing()
            if trade.status in _TRADED and day["at__gte"] <= trade.at < day["at__lt"]:
                self._money.add(counted, trade.net_pnl or ZERO, trade.currency, trade.at)
            shortfall.add(min(ZERO, lost - counted.net), shortfall.currency, AT_PAR)
        return shortfall

    def _equity(self, mode: str, moment: datetime) -> ConvertedSum | None:
        held = {"mode": mode, "voided": False} | self._until("at", moment)
        paid_in = (CashKind.DEPOSIT, CashKind.TRANSFER)
        if self.settings.starting_balance is None and not self.rows.count(CashMovement, kind__in=paid_in, **held):
            return None
        equity = self._money.nothing()
        self._money.add_total(equity, CashMovement, "amount", trade_id="", **held)
        equity.add(self.settings.starting_balance or ZERO, equity.currency, AT_PAR)
        # All but what came later, since the whole is a running total and a part of it is not.
        self._money.add_total(equity, Trade, "net_pnl", status__in=_TRADED, mode=mode)
        self._money.rerate(equity, mode=mode, **self._until("at", moment))
        if moment < self.now:
            later = self._money.nothing()
            self._money.add_total(later, Trade, "net_pnl", at__gt=moment, status__in=_TRADED, mode=mode)
            equity.add(later.exact.copy_negate(), equity.currency, AT_PAR)
        return equity


def _doubts(limit: str, money: ConvertedSum) -> list[str]:
    if not (money.unconverted or money.stale):
        return []
    return [f"{limit} was {'not checked in full' if money.missing else 'checked'}: {money.caveat}."]
