"""All that has been restated since a past moment, as a list that describes only the part that is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef
from numpy.typing import NDArray

from audit import ledger
from memory.facts.cache import LedgerCache
from memory.facts.rows import chunks
from memory.models import Account, Run, Trade
from memory.models.base import Past
from memory.performance.frames import frame_time
from memory.performance.restatements import terms
from memory.performance.restatements.cash import restated_cash, touched_cash
from memory.performance.restatements.restatement import Restatement, Subject, Tellings
from memory.performance.restatements.trades import restated_trades
from memory.performance.trade_table import table_of
from memory.selection.past import in_the_present

Keys = NDArray[Any]


def _keys(keys: Iterable[str] = ()) -> Keys:
    return np.array(list(keys), np.dtypes.StringDType())


class _Question(NamedTuple):
    then: int
    moment: datetime


@dataclass(frozen=True)
class _Found:
    """An import can restate a million trades, so only their ids are kept."""

    rates: list[Restatement] = field(default_factory=list)
    cash: Keys = field(default_factory=_keys)
    trades: Keys = field(default_factory=_keys)
    scored_again: Keys = field(default_factory=_keys)  # and not among `trades`


class _Kept(LedgerCache[_Question, _Found]):
    capacity = 3_000_000

    def weigh(self, found: _Found) -> int:
        return 10_000 + len(found.cash) + len(found.trades) + len(found.scored_again)

    def load(self, account: Account, question: _Question, index: int) -> _Found:
        return self.advance(_Found(), account, question, question.then, index)

    def advance(self, found: _Found, account: Account, question: _Question, since: int, index: int) -> _Found:
        tellings = Tellings(account, question.moment, question.then, index)
        trades = _trades(tellings, found.trades, since)
        return _Found(
            terms.restated_rates(tellings) if terms.have_rates_changed(tellings, since) else found.rates,
            _cash(tellings, found.cash, since),
            trades,
            _scored_again(tellings, trades),
        )


def _trades(tellings: Tellings, known: Keys, since: int) -> Keys:
    """The trade table tells which are late and which have a new version, so later trading is never read."""
    table = table_of(tellings.account)
    keys, begins, ends = (table.columns[name] for name in ("key", "valid_from", "valid_to"))
    was_shown = (begins <= tellings.then) & (ends > tellings.then)
    is_new = (begins > since) & (begins <= tellings.now) & (ends > tellings.now)
    if not is_new.any():
        return known
    replaced = set(keys[was_shown & (ends <= tellings.now)].tolist())
    if since > tellings.then:
        touched = set(keys[is_new].tolist())
        replaced, known = replaced & touched, _without(known, touched)
    changed = [key for some in chunks(replaced) for key in restated_trades(tellings, some, with_causes=False)]
    is_counted = np.logical_or.reduce([table.in_status(status) for status in Trade.COUNTED])
    is_late = is_new & is_counted & (table.columns["opened_at"] <= frame_time(tellings.moment))
    return np.sort(np.concatenate([_keys(changed), _without(keys[is_late], replaced), known]), kind="stable")


def _cash(tellings: Tellings, known: Keys, since: int) -> Keys:
    touched = touched_cash(tellings, since)
    restated = [key for some in chunks(touched) for key in restated_cash(tellings, some)]
    return np.sort(np.concatenate([_keys(restated), _without(known, touched)]), kind="stable")


def _scored_again(tellings: Tellings, listed: Keys) -> Keys:
    runs = Run.objects.filter(account=tellings.account, hypothetical=False)
    scored = runs.as_of(tellings.then).filter(subject=OuterRef("subject"), profile=OuterRef("profile"))
    again = runs.filter(Exists(scored), valid_from__range=(tellings.then + 1, tellings.now), index__gt=tellings.then)
    subjects = set(again.values_list("subject", flat=True))
    return _keys(sorted(subjects.difference(listed.tolist()) if subjects else ()))


def _without(keys: Keys, unwanted: set[str]) -> Keys:
    return keys[np.array([key not in unwanted for key in keys.tolist()], bool)] if unwanted else keys


_kept = _Kept()


class Restatements:
    """Settings come first, then rates, cash movements and trades, each by id. Slice it, as a paginator does."""

    def __init__(self, account: Account, view: Past) -> None:
        self._tellings = Tellings(account, view.moment, view.index, ledger.size(account.log_id) - 1)
        with in_the_present():
            self._settings = terms.restated_settings(self._tellings)
            self._found = _kept.get(account, _Question(view.index, view.moment), self._tellings.now)

    @property
    def counts(self) -> dict[Subject, int]:
        found = self._found
        return {
            "setting": len(self._settings),
            "rate": len(found.rates),
            "cash": len(found.cash),
            "trade": len(found.trades) + len(found.scored_again),
        }

    def __len__(self) -> int:
        return sum(self.counts.values())

    def __getitem__(self, wanted: slice) -> list[Restatement]:
        start, stop, _ = wanted.indices(len(self))
        found, parts = self._found, list[Any]()
        for part in (self._settings + found.rates, found.cash, found.trades, found.scored_again):
            parts.append(list(part[max(start, 0) : max(stop, 0)]))
            start, stop = start - len(part), stop - len(part)
        listed: list[Restatement] = parts[0]
        for keys, describe in zip(parts[1:], (restated_cash, restated_trades, _evaluated_again), strict=True):
            for some in chunks(keys):
                described = describe(self._tellings, some)
                listed += [described[key] for key in some if key in described]
        return listed


def _evaluated_again(tellings: Tellings, keys: list[str]) -> dict[str, Restatement]:
    trades = tellings.later.select(Trade, ("key", "symbol", "mode"), key__in=keys)
    return {one.key: Restatement("trade", one.key, "re-evaluated", about=one.symbol, mode=one.mode) for one in trades}
