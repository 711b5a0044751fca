"""Which trades a list, a total or a page is about."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import Any, Self, TypeVar

from django.db.models import Exists, FloatField, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThanOrEqual, LessThan

from audit import ledger
from memory.errors import Invalid, quoted
from memory.facts.rows import Rows
from memory.models import Account, AccountSettings, CashMovement, Trade, VoidedTrade
from memory.models.base import past
from memory.selection.entry_time import entered
from memory.selection.filters import Filters, Lookup, last_moment, lookups_of
from memory.words import CashKind, Mode, Status

Row = TypeVar("Row", bound=Model)

IN_ACTIVITY = (*Trade.COUNTED, Status.TRANSFER)

# These filters of a list are more than a look-up, so only the database can apply them.
_REFINING = ("q", "weekday", "hour", "confidence", "r_from", "r_under", "from_trade", "to_trade")
_OF_FUNDING = ("mode", "domain", "symbol", "currency", "at")
_OF_VOIDED = (
    *(*_OF_FUNDING, "origin", "agent", "direction", "strategy_key", "session", "regime"),
    *("model_version", "run", "recall"),
)
_BANDS = {"low": Q(stated__lt=0.5), "medium": Q(stated__range=(0.5, 0.7)), "high": Q(stated__gt=0.7)}
_SEARCHED = (
    *("key", "symbol", "strategy", "agent", "model_version", "run"),
    *("reasoning", "later_reasoning", "exit_reasoning", "lessons", "comment", "tag_keys"),
)


@dataclass(frozen=True)
class Selection:
    """Two selections are equal if they ask the same of one account, so a selection is also a cache's question."""

    account: Account
    settings: AccountSettings
    lookups: frozenset[Lookup]
    refinements: frozenset[Lookup]
    filters: Filters = field(compare=False)
    index: int | None = field(compare=False)  # the last entry that counts; None is the present

    def __hash__(self) -> int:
        # A set keeps its hash, while a model's is slow to work out.
        return hash((self.lookups, self.refinements))

    @classmethod
    def of(
        cls, account: Account, filters: Filters, index: int | None = None, statuses: tuple[str, ...] = Trade.COUNTED
    ) -> Self:
        """`statuses` are those to take unless the filters ask for another."""
        if index is None and filters.as_of:
            view = past.get()
            index = (
                view.index if view else ledger.index_at(account.log_id, last_moment(filters.as_of, account.settings))
            )
        settings = Rows.as_of(account, index).get(AccountSettings, AccountSettings.KEY) or account.settings
        lookups, given = lookups_of(account, filters, settings), vars(filters)
        lookups.append(("status__in", (given["status"],) if given.get("status") else statuses))
        selection = cls(account, settings, frozenset(lookups), frozenset(_refinements_of(filters)), filters, index)
        return selection.of_voided() if given.get("voided") else selection

    @classmethod
    def pinned_now(cls, account: Account, filters: Filters, statuses: tuple[str, ...] = Trade.COUNTED) -> Self:
        """For an answer made of several queries, which a write must not come between."""
        return cls.of(account, filters, None if filters.as_of else account.last_index, statuses)

    def having(self, **lookups: Any) -> Self:
        """Return a selection with these look-ups too. One that it already has gives way to the new one."""
        others = [(name, value) for name, value in self.lookups if name not in lookups]
        return replace(self, lookups=frozenset([*others, *lookups.items()]))

    def without(self, *columns: str) -> Self:
        """Return a wider selection, which no longer asks anything of these columns."""
        return replace(self, lookups=self.lookups.difference(_on_columns(self.lookups, *columns)))

    def keeping(self, *columns: str) -> Self:
        """Return a wider selection, which asks only what this one does of these columns."""
        return replace(self, lookups=frozenset(_on_columns(self.lookups, *columns)), refinements=frozenset())

    def of_voided(self, *, or_void: bool = False) -> Self:
        """Return the trades that met the filters until they, or a part of them, were voided.

        `or_void` adds the void ones that count in no total of voids, such as those that an import replaced.
        """
        asked = {("voided", self.lookups | self.refinements), ("or_void", or_void)}
        return replace(self.keeping("mode", "domain"), refinements=frozenset(asked))

    @property
    def lists_voided(self) -> bool:
        return "voided" in dict(self.refinements)

    @property
    def run(self) -> str | None:
        """The backtest run that it is held to. That is empty for the backtests that name none."""
        asked = dict(self.lookups)
        return asked.get("run") if asked.get("mode") == Mode.BACKTEST else None

    def keeping_run(self, *columns: str) -> Self:
        """Like `keeping`, but it never reaches into another backtest run."""
        return self.keeping(*columns) if self.run is None else self.keeping(*columns, "run")

    @property
    def period(self) -> dict[str, datetime]:
        return dict(_on_columns(self.lookups, "at"))

    def trades(self) -> QuerySet[Trade]:
        trades: QuerySet[Trade] = self._rows(Trade).filter(*self.lookups)
        asked = dict(self.refinements)
        if not self.lists_voided:
            return self._refined(trades, asked)
        # The domain is asked of the row alone, so that a page can count those of the other domains.
        lookups = [one for one in lookups_of(self.account, self.filters, self.settings) if one[0] != "domain"]
        wanted = Q(key__in=self._voided(lookups).values("trade_id"))
        if asked["or_void"]:
            void = trades.filter(*lookups, status=Status.VOID)
            wanted |= Q(pk__in=self._refined(void, dict(_refinements_of(self.filters))).values("pk"))
        return trades.filter(wanted)

    def _refined(self, trades: QuerySet[Trade], asked: dict[str, Any]) -> QuerySet[Trade]:
        if "r_from" in asked:
            trades = trades.filter(GreaterThanOrEqual(Cast("r", FloatField()), asked["r_from"]))
        if "r_under" in asked:
            trades = trades.filter(LessThan(Cast("r", FloatField()), asked["r_under"]))
        if "weekday" in asked or "hour" in asked:
            trades = entered(trades, self.settings.zone, asked.get("weekday"), asked.get("hour"))
        if "from_trade" in asked:
            trades = trades.filter(self._up_to(asked["from_trade"], "gt"))
        if "to_trade" in asked:
            trades = trades.filter(self._up_to(asked["to_trade"], "lt"))
        if band := asked.get("confidence"):
            trades = trades.alias(stated=Cast("confidence", FloatField()))
            trades = trades.filter(_BANDS[band] | Q(confidence_label=band))
        return searched(trades, asked.get("q", ""))

    def voided(self) -> QuerySet[VoidedTrade]:
        """Return what was voided of the trades that met the filters until then."""
        return self._voided(lookups_of(self.account, self.filters, self.settings))

    def _voided(self, lookups: list[Lookup]) -> QuerySet[VoidedTrade]:
        own = _on_columns(lookups, *_OF_VOIDED)
        voided: QuerySet[VoidedTrade] = self._rows(VoidedTrade).filter(*own, latest=True, replaced_by="")
        others, refinements = [one for one in lookups if one not in own], dict(_refinements_of(self.filters))
        if (status := getattr(self.filters, "status", None)) and status != Status.VOID:
            others.append(("status", status))
        if not others and not refinements:
            return voided
        # The version that the void ended answers the rest. One that was void from the start has only that version.
        ended = Q(valid_to=OuterRef("valid_from")) | Q(valid_from=OuterRef("valid_from"), status=Status.VOID)
        versions = Trade.objects.filter(*others, account=self.account)
        if refinements.keys() & {"weekday", "hour"}:
            # These two run a query of their own on the versions, so that query must be small and stand alone.
            versions = versions.filter(key__in=voided.values("trade_id"))
        return voided.filter(Exists(self._refined(versions, refinements).filter(ended, key=OuterRef("trade_id"))))

    def cash(self) -> list[CashMovement]:
        """Return what moved equity without being profit. A cash movement names no run, so a run has none."""
        if self.run:
            return []
        kinds = (CashKind.DEPOSIT, CashKind.WITHDRAWAL, CashKind.TRANSFER)
        return self._movements(_on_columns(self.lookups, "mode", "currency", "at"), kind__in=kinds)

    def loose_funding(self) -> list[CashMovement]:
        """Return the payments that fell in no position. A filter on what only a trade has leaves them all out."""
        lookups = _on_columns(self.lookups, *_OF_FUNDING)
        shared = ("status", "run") if self.run == "" else ("status",)
        asks_more = self.refinements or self.without(*shared).lookups.difference(lookups)
        statuses = dict(self.lookups).get("status__in", Trade.COUNTED)
        if asks_more or not set(statuses).issuperset(Trade.COUNTED):
            return []
        return self._movements(lookups, kind=CashKind.FUNDING, trade_id="")

    def _movements(self, lookups: list[Lookup], **more: Any) -> list[CashMovement]:
        movements = Rows.as_of(self.account, self.index).select(CashMovement, **dict(lookups), **more, voided=False)
        return sorted(movements, key=attrgetter("at", "index"))

    def _rows(self, model: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = model.objects.as_of(self.index).filter(account=self.account)
        return rows

    def _up_to(self, key: str, side: str) -> Q:
        """A trade and all on one side of it. Ids break a tie here, because databases sort text differently."""
        trades = self._rows(Trade)
        if (edge := trades.filter(key=key).first()) is None:
            raise Invalid(f"There is no trade {quoted(key)}.")
        tied = trades.filter(mode=edge.mode, at=edge.at).values_list("key", flat=True)
        kept = [one for one in tied if one == key or (one > key) == (side == "gt")]
        return Q(**{f"at__{side}e": edge.at}) & (~Q(at=edge.at) | Q(key__in=kept))


def searched(rows: QuerySet[Row], text: str, columns: tuple[str, ...] = _SEARCHED) -> QuerySet[Row]:
    for word in text.split()[:20]:
        rows = rows.filter(Q(*((f"{name}__icontains", word) for name in columns), _connector=Q.OR))
    return rows


def _refinements_of(filters: Filters) -> list[Lookup]:
    given = vars(filters)
    return [(name, given[name]) for name in _REFINING if given.get(name) is not None]


def _on_columns(lookups: Iterable[Lookup], *columns: str) -> list[Lookup]:
    return [(name, value) for name, value in lookups if name in columns or name.partition("__")[0] in columns]
