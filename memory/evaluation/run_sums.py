"""What the standing runs of a selection add up to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast

from memory.evaluation.overlaps import Side, Window, Windows, independent, side_of
from memory.evaluation.scope import scorable, standing_runs
from memory.facts.cache import LedgerCache
from memory.facts.rows import CHUNK, chunks
from memory.models import Account, Run, Trade
from memory.models.raw import Micros, raw_chunks
from memory.performance.estimates import Estimate, Moments
from memory.selection.trades import Selection
from memory.words import Quality

_HOUR = 3600 * 10**6  # in microseconds


class Measure(NamedTuple):
    dimension: str
    horizon_hours: str
    unit: str


class _Run(NamedTuple):
    subject: str
    profile: str
    version: int
    dimension: str
    horizon_hours: str
    unit: str
    primary: bool
    promoted: bool
    again: bool
    quality: str
    value: float
    won: bool | None
    basis: str


class _Trade(NamedTuple):
    side: Side
    opened: int
    closed: int
    result_basis: str
    framework_keys: str

    def window(self, run: _Run) -> Window:
        """A market outcome is about the hours up to its horizon, however soon the trade closed."""
        is_of_result = run.basis == self.result_basis
        end = self.closed if is_of_result else self.opened + round(float(run.horizon_hours) * _HOUR)
        return Window(self.opened, crc32(run.subject.encode()), end, run.value, bool(run.won))


# Runs that are pooled: a methodology's under one measure, or those of one version of a profile.
Pool = tuple[str, Measure] | tuple[str, int, Measure]
_Windows = dict[tuple[Pool, Side], list[Window]]


class RunSums:
    """To read only, once `run_sums` has given it out. Use `get`, since a look-up would add a key."""

    def __init__(self) -> None:
        self.uses: dict[str, int] = defaultdict(int)  # by methodology, scored or not
        self.of_methodologies: dict[tuple[str, Measure], Moments] = defaultdict(Moments)  # promoted runs
        self.of_profiles: dict[tuple[str, int, Measure], Moments] = defaultdict(Moments)  # each trade's latest run
        self.partial: dict[tuple[str, int, Measure], int] = defaultdict(int)
        self.promoted: dict[tuple[str, int, Measure], int] = defaultdict(int)
        self.waiting: dict[str, int] = defaultdict(int)  # for promotion: all, partial and again
        self.windows: dict[Pool, dict[Side, Windows]] = {}

    def copy(self) -> "RunSums":
        """Its dictionaries are copied. What they hold is replaced, and never changed."""
        sums = RunSums()
        vars(sums).update({name: copy(held) for name, held in vars(self).items()})
        return sums

    def estimate(self, pool: Pool) -> Estimate:
        moments = self.of_methodologies[pool] if len(pool) == 2 else self.of_profiles[pool]
        return moments.estimate(independent(self.windows[pool].values()))

    def add(self, selection: Selection, subjects: list[str] | None = None, sign: int = 1) -> None:
        trades = scorable(selection.trades()).order_by()
        trades = trades if subjects is None else trades.filter(key__in=subjects)
        for names, count in trades.exclude(framework_keys="").values_list("framework_keys").annotate(Count("key")):
            for name in _names(names):
                self.uses[name] += sign * count
        runs = standing_runs(selection.account, trades, selection.index)
        runs = runs if subjects is None else runs.filter(subject__in=subjects)
        scored = _scored(trades, selection.account, subjects)
        windows = defaultdict[tuple[Pool, Side], list[Window]](list)
        spelt = {"horizon_hours": Cast("horizon_hours", TextField())}
        rows = runs.order_by("subject", "index").values_list(*(spelt.get(name, name) for name in _Run._fields))
        streamed = (_Run(*row) for chunk in raw_chunks(rows, CHUNK) for row in chunk)
        for subject, of_trade in groupby(streamed, attrgetter("subject")):
            trade = next((trade for key, trade in scored if key == subject), None)
            if trade is None:
                raise KeyError(subject)  # a row was edited. StopIteration would not be taken for damage
            self._add_trade(trade, of_trade, sign, windows)
        for (pool, side), changed in windows.items():
            sides = self.windows.get(pool, {})
            held = sides.get(side) or Windows()
            self.windows[pool] = sides | {side: held.plus(changed) if sign > 0 else held.less(changed)}

    def _add_trade(self, trade: _Trade, runs: Iterable[_Run], sign: int, windows: _Windows) -> None:
        newest, primary = {}, None
        for run in runs:
            measure = Measure(run.dimension, run.horizon_hours, run.unit)
            newest[run.profile, run.version, measure], primary = run, run if run.primary else primary
            if run.promoted:
                self.promoted[run.profile, run.version, measure] += sign
                for name in _names(trade.framework_keys):
                    moments = self.of_methodologies[name, measure]
                    self.of_methodologies[name, measure] = moments.plus(run.value, run.won, sign)
                    windows[(name, measure), trade.side].append(trade.window(run))
        for group, run in newest.items():
            self.of_profiles[group] = self.of_profiles[group].plus(run.value, run.won, sign)
            windows[group, trade.side].append(trade.window(run))
            self.partial[group] += sign * (run.quality == Quality.PARTIAL)
        if primary and not primary.promoted:
            self.waiting["all"] += sign
            self.waiting["partial"] += sign * (primary.quality == Quality.PARTIAL)
            self.waiting["again"] += sign * primary.again


def _scored(trades: QuerySet[Trade], account: Account, subjects: list[str] | None) -> Iterator[tuple[str, _Trade]]:
    """Yield the trades that have any run, in the order of their ids, so that they need not all be held at once."""
    runs = Run.objects.filter(account=account)
    runs = runs if subjects is None else runs.filter(subject__in=subjects)
    asked = ("key", "symbol", "direction", Micros("opened_at"), Micros("at"), "result_basis", "framework_keys")
    rows, side = trades.filter(key__in=runs.values("subject")).order_by("key").values_list(*asked), cache(side_of)
    for chunk in raw_chunks(rows, CHUNK):
        for key, symbol, direction, *rest in chunk:
            yield key, _Trade(side(symbol, direction), *rest)


def _names(framework_keys: str) -> list[str]:
    return [name for name in framework_keys.split("\n") if name]


class RunSumsCache(LedgerCache[Selection, RunSums]):
    capacity = 50

    def load(self, account: Account, selection: Selection, index: int) -> RunSums:
        sums = RunSums()
        sums.add(replace(selection, index=index))
        return sums

    def advance(self, kept: RunSums, account: Account, selection: Selection, since: int, index: int) -> RunSums:
        """Take out each trade that has a new version or a new run, and put it in again."""
        begun = {"account": account, "valid_from__range": (since + 1, index)}
        changed = {
            *Trade.objects.filter(**begun).values_list("key", flat=True),
            *Run.objects.filter(**begun).values_list("subject", flat=True),
        }
        sums = kept.copy()
        for subjects in chunks(changed):
            sums.add(replace(selection, index=since), subjects, -1)
            sums.add(replace(selection, index=index), subjects)
        return sums


run_sums_cache = RunSumsCache()


def run_sums(selection: Selection) -> RunSums:
    return run_sums_cache.get(selection.account, selection, selection.index)
