"""Scoring what is due. Runs are worked out with no lock, and checked again under it before they are recorded."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import attrgetter

from django.conf import settings
from django.db import Error as DatabaseError

from audit import clock
from memory.evaluation.backlog import Backlog, Backlogs
from memory.evaluation.context.deriving import derive_context
from memory.evaluation.evaluators import Prices, Waiting
from memory.evaluation.facts import RunRecorded
from memory.evaluation.prices.provider import Provider
from memory.evaluation.prices.store import Bar, store
from memory.evaluation.profiles import active_profiles, chosen
from memory.evaluation.promotion import promote_delegated
from memory.evaluation.runs import OF_A_TRADE, ScoringTask
from memory.evaluation.scope import scorable, scorable_signals
from memory.facts.actor import RUNNER, Actor, Right
from memory.facts.head import Head
from memory.facts.rows import chunks
from memory.facts.writing import writing
from memory.instruments.price_keys import price_keys
from memory.models import Account, PriceBatch, Profile, Run, Signal, Trade
from memory.words import Market, Quality

logger = logging.getLogger(__name__)

_LONGEST_MESSAGE = 500
_ON_EXCHANGES = (Market.SPOT, Market.PERP, Market.OTHER)
_LEAD = timedelta(days=8)  # fetched before an entry too, for its chart and for beta


@dataclass
class Pass:
    """What one pass over an account did, or in a dry run would do. It counts runs, of which a trade has several."""

    scored: int = 0
    promoted: int = 0
    fetched: int = 0
    derived: int = 0  # trades whose context from candles changed
    waiting: Counter[str] = field(default_factory=Counter)
    failed: list[str] = field(default_factory=list)


def evaluate(
    account: Account, via: str, *, dry_run: bool = False, again: bool = False, backlogs: Backlogs | None = None
) -> Pass:
    """With the `backlogs` of earlier passes, it leaves out the trades that nothing since can have made due."""
    actor = Actor("runner", RUNNER, via)
    # Context comes first, since it gives trades new rows, and the backlog goes by rows.
    derived = derive_context(account, actor, dry_run=dry_run)
    done = _Runner(account, actor, dry_run=dry_run, again=again).run(backlogs or Backlogs())
    done.derived = derived + (derive_context(account, actor) if done.fetched else 0)
    return done


class _Runner:
    def __init__(self, account: Account, actor: Actor, *, dry_run: bool, again: bool) -> None:
        self.head = Head.of(account)  # before all else is read, the account's settings too, so that no change is missed
        self.account = Account.objects.get(pk=account.pk)
        self.actor, self.dry_run, self.again = actor, dry_run, again
        self.now, self.report = clock.now(), Pass()
        self.prices, self.profiles = Prices(self.account), active_profiles(self.account)
        batches = PriceBatch.objects.current().filter(account=account, voided=False)
        self.newest_prices = max(batches.values_list("index", flat=True), default=0)
        self.short_of_prices: list[tuple[ScoringTask, Waiting]] = []
        self.left_due: set[int] = set()
        self.left_for_prices: set[int] = set()

    def run(self, backlogs: Backlogs) -> Pass:
        trades = scorable(Trade.objects.current().filter(account=self.account)).only(*OF_A_TRADE)
        signals = scorable_signals(Signal.objects.current().filter(account=self.account), self.account)
        of_trades, still_short = backlogs.get_at(self.head, self.account, None)
        of_signals = list(signals.order_by("at", "key").values_list("pk", flat=True))
        for rows, due in ((trades, of_trades), (signals, of_signals)):
            # By id, so that no cursor is open while we write.
            for ids in chunks(due):
                self._score(self._tasks(sorted(rows.filter(pk__in=ids), key=attrgetter("at", "key"))))
        if self.short_of_prices:
            needy, self.short_of_prices = self.short_of_prices, []
            self._fetch([waiting for _, waiting in needy])
            self.prices = Prices(self.account)
            for tasks in chunks(task for task, _ in needy):
                self._score(tasks, may_fetch=False)
        if of_trades and not self.dry_run:
            self.report.promoted = promote_delegated(self.account, self.actor)
        # The backlog changes only now, so a pass that fails loses nothing.
        backlogs.put(self.head, self.account, None, Backlog(sorted(self.left_due), self.left_for_prices | still_short))
        return self.report

    def _leave(self, task: ScoringTask, *, for_prices: bool) -> None:
        if isinstance(task.about, Trade):
            (self.left_for_prices if for_prices else self.left_due).add(task.about.pk)

    def _tasks(self, rows: Iterable[Trade | Signal]) -> list[ScoringTask]:
        return [
            ScoringTask(row, profile, primary)
            for row in rows
            for profile, primary in chosen(self.profiles, row.symbol, row.market)
            if primary or isinstance(row, Trade)
        ]

    def _score(self, tasks: list[ScoringTask], *, may_fetch: bool = True) -> None:
        earlier = self._runs_of([task.about.key for task in tasks])
        ready = []
        for task in tasks:
            try:
                if fact := self._work_out(task, earlier[task.about.key]):
                    ready.append(fact)
            except Waiting as waiting:
                can_fetch = (
                    may_fetch and settings.PRICE_PROVIDER and not self.dry_run and task.about.market in _ON_EXCHANGES
                )
                self._leave(task, for_prices=bool(waiting.symbol) and not can_fetch)
                if waiting.symbol and can_fetch:
                    self.short_of_prices.append((task, waiting))
                else:
                    self.report.waiting[f"prices of {waiting.symbol}" if waiting.symbol else _brief(str(waiting))] += 1
            except DatabaseError:
                raise
            except Exception as error:  # one trade, or someone's evaluator, must not stop the rest
                self._leave(task, for_prices=False)
                self._fail(f"{task.about.key} under {task.profile.key}: {type(error).__name__}: {error}")
        self.report.scored += len(ready) if self.dry_run or not ready else self._record(ready, earlier)

    def _work_out(self, task: ScoringTask, runs: list[Run]) -> RunRecorded | None:
        runs = [run for run in runs if run.basis == task.basis]
        own = [run for run in runs if run.profile == task.profile.key]
        done = [run for run in own if run.version == task.profile.version and run.primary >= task.primary]
        last = None if self.again else max(done, key=lambda run: run.index, default=None)
        # Newer candles may fill the gap that made a run partial.
        may_mend = last and last.quality == Quality.PARTIAL and last.batches and last.index < self.newest_prices
        if last and last.quality == Quality.PARTIAL and last.batches:
            self._leave(task, for_prices=True)
        if (last and not may_mend) or not task.applies:
            return None
        fact = task.run(self.prices, self.now, again=bool(own) or (task.primary and any(run.primary for run in runs)))
        if fact.quality == Quality.PARTIAL and fact.batches:
            self._leave(task, for_prices=True)
        return None if last and (float(fact.value), fact.quality) == (last.value, last.quality) else fact

    def _runs_of(self, subjects: list[str]) -> dict[str, list[Run]]:
        runs = defaultdict(list)
        for run in Run.objects.current().filter(account=self.account, subject__in=set(subjects), stale=False):
            runs[run.subject].append(run)
        return runs

    def _record(self, ready: list[RunRecorded], seen: dict[str, list[Run]]) -> int:
        with writing(self.account, self.actor, Right.EVALUATE) as writer:
            now_there = self._runs_of([fact.subject for fact in ready])
            recorded = 0
            for fact in ready:
                same = [
                    [run for run in runs[fact.subject] if run.profile == fact.profile] for runs in (seen, now_there)
                ]
                is_overtaken = (
                    len(same[0]) != len(same[1]) or writer.rows.require(Profile, fact.profile).version != fact.version
                )
                if not is_overtaken and not any(writer.rows.require(PriceBatch, key).voided for key in fact.batches):
                    writer.record(fact)
                    recorded += 1
        return recorded

    def _fetch(self, needs: list[Waiting]) -> None:
        spans: dict[str, list[tuple[datetime, datetime]]] = defaultdict(list)
        for need in needs:
            spans[need.symbol] += [need.span] if need.span else []
        try:
            provider = Provider()
            markets = {symbol: provider.market(price_keys(symbol, self.account.settings.aliases)) for symbol in spans}
        except Exception as error:
            self._fail(f"The price provider {settings.PRICE_PROVIDER} cannot be used: {type(error).__name__}: {error}")
            return
        for symbol, market in markets.items():
            if market is None:
                logger.warning("%s does not list %s.", provider.name, symbol)
                continue
            try:
                for start, end in _merged(spans[symbol]):
                    self._fetch_span(provider, market, start, end)
            except DatabaseError:
                raise
            except Exception as error:
                self._fail(f"{provider.name} gave no prices of {symbol}: {type(error).__name__}: {error}")

    def _fetch_span(self, provider: Provider, market: tuple[str, str], start: datetime, end: datetime) -> None:
        candles: list[Bar] = []
        try:
            for page in provider.pages(market[1], start, end, self.now):
                candles += page
        finally:  # the pages before a failure are kept
            self._store(provider, market[0], candles)

    def _store(self, provider: Provider, symbol: str, candles: list[Bar]) -> None:
        with writing(self.account, self.actor, Right.PRICE) as writer:
            stored = store(writer, symbol, provider.name, list(enumerate(candles, 1)))
        self.report.fetched += stored.candles
        if refused := stored.bad + stored.conflicts:
            logger.warning(
                "%s sent %d bad candles of %s. The first: %s.", provider.name, len(refused), symbol, refused[0][1]
            )

    def _fail(self, message: str) -> None:
        logger.error("Evaluation: %s", message[:_LONGEST_MESSAGE])
        self.report.failed.append(message[:_LONGEST_MESSAGE])


def _brief(reason: str) -> str:
    """Without the details that would make each one different."""
    return reason.partition(":")[0].partition(",")[0].rstrip(".")


def _merged(spans: list[tuple[datetime, datetime]]) -> Iterator[tuple[datetime, datetime]]:
    (start, end), *rest = sorted((start - _LEAD, end) for start, end in spans)
    for next_start, next_end in rest:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end
