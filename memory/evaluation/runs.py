"""One evaluation: gathering its snapshot, and scoring that snapshot alone."""

import json
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from memory.amounts import plain
from memory.errors import Invalid
from memory.evaluation.evaluators import Evaluator, Prices, Snapshot, Subject, Waiting
from memory.evaluation.evaluators.registry import evaluator_named
from memory.evaluation.facts import RunRecorded, Score, ScoredFactor
from memory.journal.trade import basis_of
from memory.models import Profile, Signal, Trade
from memory.words import Quality, Status

_PLACES = 10
_OF_A_RESULT = ("net_pnl", "fees", "funding", "currency", "gaps")
# All that scoring reads of a trade's row.
OF_A_TRADE = (
    *("key", "at", "symbol", "market", "direction", "status", "opened_at", "entry_price"),
    *("entry_basis", "result_basis", *_OF_A_RESULT),
)


@dataclass(frozen=True)
class ScoringTask:
    """A trade or a signal, under one profile."""

    about: Trade | Signal
    profile: Profile
    primary: bool

    @cached_property
    def evaluator(self) -> Evaluator:
        return evaluator_named(self.profile.evaluator)

    @cached_property
    def config(self) -> Any:
        return self.evaluator.config.parse(self.profile.config)

    @cached_property
    def subject(self) -> Subject:
        about, result = self.about, None
        if isinstance(about, Signal):
            entered_at, price = about.at, about.price
        else:
            entered_at, price = about.opened_at, about.entry_price
            if self.evaluator.needs_result and about.status == Status.CLOSED and about.net_pnl is not None:
                result = {name: getattr(about, name) for name in _OF_A_RESULT}
        horizon_at = entered_at + timedelta(hours=float(self.profile.horizon_hours))
        return Subject(about.key, about.symbol, about.market, about.direction, entered_at, price, horizon_at, result)

    @property
    def basis(self) -> str:
        if isinstance(self.about, Signal):
            return signal_basis(self.about)
        return self.about.result_basis if self.evaluator.needs_result else self.about.entry_basis

    @property
    def applies(self) -> bool:
        is_signal = isinstance(self.about, Signal)
        return not (is_signal and self.evaluator.needs_result) and self.evaluator.applies_to(self.subject, self.config)

    def snapshot(self, prices: Prices, now: datetime) -> str:
        """Return it as the ledger will keep it. Raises Waiting until it can be scored."""
        subject, profile = self.subject, self.profile
        due = subject.entered_at + timedelta(hours=float(profile.min_age_hours))
        due = due if self.evaluator.needs_result else max(due, subject.horizon_at)
        if now < due:
            raise Waiting(f"It is too young: it is scored from {due:%Y-%m-%d %H:%M} UTC.")
        if self.evaluator.needs_result and subject.result is None:
            raise Waiting("It has not closed with a known P&L.")
        described = {
            name: getattr(profile, name) for name in ("version", "dimension", "horizon_hours", "min_age_hours")
        }
        snapshot = {
            "evaluator": {"name": self.evaluator.name, "version": self.evaluator.version},
            "profile": {"name": profile.key, **described, "config": self.config.model_dump(mode="json")},
            "trade": vars(subject) | {"sign": subject.sign},
            "inputs": self.evaluator.gather(subject, self.config, prices),
        }
        return json.dumps(snapshot, default=_as_text, allow_nan=False, separators=(",", ":"))

    def run(self, prices: Prices, now: datetime, *, again: bool) -> RunRecorded:
        prices.used.clear()
        text = self.snapshot(prices, now)
        return RunRecorded(
            **vars(score(json.loads(text))),
            **{name: getattr(self.profile, name) for name in ("version", "dimension", "horizon_hours")},
            subject=self.about.key,
            hypothetical=isinstance(self.about, Signal),
            basis=self.basis,
            profile=self.profile.key,
            primary=self.primary,
            again=again,
            batches=sorted(prices.used),
            snapshot=text,
        )


def signal_basis(signal: Signal) -> str:
    return basis_of("signal", signal.key, signal.symbol, signal.direction, signal.at, signal.price)


def score(snapshot: Snapshot) -> Score:
    """What a snapshot gives. It reads no database, so an old run can be worked out again."""
    evaluator = evaluator_named(snapshot["evaluator"]["name"])
    if evaluator.version != snapshot["evaluator"]["version"]:
        raise Invalid(f"This run needs version {snapshot['evaluator']['version']} of {evaluator.name}.")
    factors = evaluator.factors(snapshot)
    known = [factor.contribution for factor in factors if factor.contribution is not None]
    if not known:
        raise Waiting(f"No factor has a value: {'; '.join(factor.missing_reason for factor in factors)}.")
    value = round(math.fsum(known), _PLACES)
    numbers = ("raw", "normalized", "weight", "contribution")
    return Score(
        factors=[
            ScoredFactor(
                **{name: _amount(getattr(factor, name)) for name in numbers},
                name=factor.name,
                quality=factor.quality,
                missing_reason=factor.missing_reason,
            )
            for factor in factors
        ],
        value=_amount(value),
        unit=snapshot["trade"]["result"]["currency"] if evaluator.unit == "money" else evaluator.unit,
        won=value > 0 if evaluator.binary else None,
        quality=Quality.COMPLETE if all(factor.quality == Quality.COMPLETE for factor in factors) else Quality.PARTIAL,
    )


def _amount(number: float | None) -> Any:
    return None if number is None else Decimal(repr(round(float(number), _PLACES)))


def _as_text(value: object) -> str:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"a snapshot cannot hold a {type(value).__name__}")
