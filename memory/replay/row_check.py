"""The check that each view of a trade or an event makes: its row against its own entries, at a bounded cost.

It folds the row again, and replays no transaction unless it has found something. It signs and proves nothing.
"""

import logging
from dataclasses import dataclass, field
from typing import Any

from audit.errors import Fault
from audit.failures import mark_failed
from audit.models import Log
from audit.proofs.entry import Entry
from memory.amounts import exactly, total
from memory.errors import NotFound
from memory.executions.book import Book
from memory.executions.position import Place, Position
from memory.executions.restatement import restate
from memory.executions.settlement import is_owned
from memory.executions.splits import splits_of
from memory.facts.base import fact_of
from memory.facts.rows import Rows
from memory.journal import facts
from memory.models import Account, CashMovement, DecisionEvent, Fill, Projection, Run, Trade
from memory.models.base import past
from memory.replay.damage import STUMBLES
from memory.replay.differences import differing, named
from memory.replay.naming import OF_LINKS, Entries, TooLarge
from memory.replay.one_trade import TradeCheck
from memory.replay.transactions import project_again
from memory.words import Status

logger = logging.getLogger(__name__)

MOST = 100  # each of a trade's own entries, its fills and its payments
_MOST_REPLAYED = 2000  # entries, to confirm what was found
_OWN_FACTS = (facts.TradeFact, facts.ConfirmationRejected, facts.TradesLinked, facts.TradesUnlinked)
# No later entry changes these, but for a fill's own.
_OF_FILLS = ("index", "symbol", "mode", "side", "quantity", "price", "at", "sequence", "fee", "realized_pnl")
_OF_PAYMENTS = ("kind", "amount", "currency", "at")
_OF_RUNS = ("subject", "profile", "value", "unit", "won")


@dataclass
class RowCheck:
    """`shown` is the stored row, and `logged` the same as its entries give it, where that could be worked out."""

    shown: Trade | DecisionEvent | None = None
    logged: Trade | DecisionEvent | None = None
    faults: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # each completes "This view did not check"

    @property
    def row(self) -> Trade | DecisionEvent | None:
        """The one that a reader should be given."""
        return self.logged if self.faults else self.shown


def check_row(account: Account, key: str, found_by: str, *, is_event: bool = False) -> RowCheck:
    """Check the trade of this id, or else the event, as a reader now sees it. A mismatch marks the account."""
    check = Refolding(account, key).run(is_event=is_event)
    if check.faults and not _is_confirmed(account, key):
        logger.warning("A replay of %s in %s does not bear out that %s", key, account.name, check.faults[0])
        return RowCheck(check.shown, check.shown)
    if check.faults:
        mark_failed(account.name, check.faults[0], found_by)
    return check


def _is_confirmed(account: Account, key: str) -> bool:
    """A false alarm would fail an honest account, so the projectors have the last word where that is quick."""
    in_the_present = past.set(None)
    try:
        return bool(TradeCheck(account, key, _MOST_REPLAYED).run(proving=False).faults)
    except (NotFound, TooLarge):
        return True
    finally:
        past.reset(in_the_present)


class Refolding:
    """Everything is read as of one index, so a write that is made meanwhile changes nothing."""

    def __init__(self, account: Account, key: str) -> None:
        log, view = Log.objects.get(pk=account.log_id), past.get()
        self.account, self.key, self.index = account, key, view.index if view else log.size - 1
        self.log, self.rows = Entries(log, self.index + 1), Rows.as_of(account, self.index)
        self.check = RowCheck()

    def run(self, *, is_event: bool = False) -> RowCheck:
        check = self.check
        trade = None if is_event else self.rows.stored(Trade).filter(key=self.key).order_by("-valid_from").first()
        event = None if trade else self.rows.stored(DecisionEvent).filter(key=self.key).first()
        check.shown = trade or event
        try:
            with exactly():
                naming = self.log.naming(self.key, MOST, citing=False)
                if not (is_event or event):
                    self._check_trade(trade, naming)
                if not (trade or check.logged):
                    self._check_event(event, naming)
        except TooLarge:
            check.unchecked.append(f"its figures, since it has over {MOST} entries of its own")
        except Fault as fault:
            check.faults.append(str(fault))
        except STUMBLES as error:
            check.faults.append(f"the stored rows of {named(Trade, self.key)} cannot be read ({error})")
        if check.logged:
            check.logged.pk, check.logged.account = check.shown.pk if check.shown else None, self.account
        return check

    def _check_event(self, shown: DecisionEvent | None, naming: list[Entry]) -> None:
        own = [one for one in naming if one.body.get("event_id") == self.key]
        self.check.logged = logged = self._made_by(own).get((DecisionEvent, self.key))
        self._compare(DecisionEvent, self.key, shown, logged)

    def _check_trade(self, shown: Trade | None, naming: list[Entry]) -> None:
        draft = self._with_its_entries(shown or Trade(key=self.key), naming)
        self._net_fills(draft)
        if not (shown or draft.entries or draft.position):
            return
        self._add_up_funding(draft)
        # The settings and splits are those that held when this version was made.
        made_at = shown.valid_from if shown else self.index
        rows = Rows(self.account, made_at + 1, replaying=True, read=self.log.at)
        rows.add(draft)  # or it would be looked for among all of its versions
        logged = restate(rows, draft)
        if logged.status in (Status.VOID, Status.MERGED) and not logged.link:
            self.check.unchecked.append("the figures that it had before it stopped counting")
        # One transaction can open a trade and take its fills away, and then no stored fill has ever named it.
        counts_nowhere = shown is not None and shown.status in (Status.VOID, Status.MERGED)
        is_explained = draft.entries or draft.position or counts_nowhere or self._had_fills()
        self.check.logged = logged if is_explained else None
        self._compare(Trade, self.key, shown, self.check.logged)
        if shown is None and not logged.symbol:
            self.check.logged = None
        self._check_runs(naming)

    def _with_its_entries(self, stored: Trade, naming: list[Entry]) -> Trade:
        own = [one for one in naming if isinstance(fact_of(one), _OWN_FACTS)]
        # Two trades that were never linked can be said to be apart, and only the decision lists that.
        parted = [one for one in own if one.kind == facts.TradesUnlinked.KIND and one.body["broker_id"] == self.key]
        indexes = {one.index for one in own if one not in parted}
        # Only a link or netting hands it the entries of another id.
        if set(stored.entries) - indexes and (any(one.kind in OF_LINKS for one in own) or self._had_fills()):
            indexes.update(stored.entries)
        if len(indexes) > MOST:
            raise TooLarge
        voids = [one for one in own if one.kind == facts.TradeVoided.KIND]
        withdrawn = [index for one in voids for index in (*one.body["entries"], one.index)]
        return stored.replaced(entries=sorted(indexes), withdrawn=withdrawn)

    def _had_fills(self) -> bool:
        fills = self.rows.versions(Fill)
        return fills.filter(trade_id=self.key).exists() or fills.filter(next_trade_id=self.key).exists()

    def _net_fills(self, draft: Trade) -> None:
        stored = self.rows.some(Fill, 1, voided=False, next_trade_id=self.key)
        stored += self.rows.some(Fill, MOST + 1, voided=False, trade_id=self.key)
        fills = self._as_logged(stored[:MOST])
        if len(stored) > MOST:
            self.check.unchecked.append(f"more than {MOST} of its fills, or their stored sums")
        else:
            draft.position = self._position(draft, fills) if fills else None

    def _as_logged(self, fills: list[Fill]) -> list[Fill]:
        made = self._made_by(self.log.of_fills([fill.key for fill in fills]), Fill)
        mended = []
        for fill in fills:
            logged = made.get((Fill, fill.key))
            # A correction into another currency values the fee again.
            names = (*_OF_FILLS, "fee_value") if logged and logged.currency == fill.currency else _OF_FILLS
            self._compare(Fill, fill.key, fill, logged, names)
            if logged:
                mended.append(fill.replaced(**{name: getattr(logged, name) for name in names}))
        return sorted(mended, key=lambda fill: Place.of(fill).order)

    def _position(self, draft: Trade, fills: list[Fill]) -> dict[str, Any] | None:
        """What the position before it left over is taken as stored."""
        before = Position.model_validate(draft.position) if draft.position else None
        book = Book(
            self.key if is_owned(fills[0].book) else "",
            dust=before.carried if before else None,
            splits_of=lambda position: splits_of(self.rows, position.instrument_id, position.mode),
        )
        for fill in fills:
            if before and before.split and fill.next_trade_id == self.key:
                book.take_rest(fill, before.split)
            else:
                book.take(fill)
        return next((one.stored() for one in book.positions if one.trade_id == self.key), None)

    def _add_up_funding(self, draft: Trade) -> None:
        payments = self.rows.some(CashMovement, MOST + 1, trade_id=self.key)
        if len(payments) > MOST:
            self.check.unchecked.append(f"its funding, which has over {MOST} payments")
            return
        made = self._made_by(self.log.at(one.index for one in payments), CashMovement)
        amounts = []
        for payment in payments:
            logged = made.get((CashMovement, payment.key))
            self._compare(CashMovement, payment.key, payment, logged, _OF_PAYMENTS)
            amounts += [-logged.amount] if logged else []
        draft.funding_paid = total(amounts) if amounts else None

    def _check_runs(self, naming: list[Entry]) -> None:
        made = self._made_by([one for one in naming if one.body.get("subject") == self.key])
        stored = {run.key: run for run in self.rows.some(Run, MOST + 1, subject=self.key)}
        for key in sorted({*stored, *(key for model, key in made if model is Run)}):
            self._compare(Run, key, stored.get(key), made.get((Run, key)), _OF_RUNS)

    def _made_by(self, entries: list[Entry], model: type[Projection] | None = None) -> dict[tuple[type, str], Any]:
        """Return the rows that these entries make by themselves. Those of `model` are looked up at one go."""
        rows = Rows.as_of(self.account, -1)
        if model:
            rows.preload(model, [one.body.get("fill_id") or one.body.get("movement_id", "") for one in entries])
        for entry in entries:
            project_again(rows, entry)
        return {(type(row), row.key): row for _, row in rows.changes()}

    def _compare(
        self,
        model: type[Projection],
        key: str,
        shown: Projection | None,
        logged: Projection | None,
        names: tuple[str, ...] = (),
    ) -> None:
        if shown and logged:
            self.check.faults += [
                differing(model, key, name, getattr(shown, name), getattr(logged, name))
                for name in names or model.content_fields()
                if getattr(shown, name) != getattr(logged, name)
            ]
        elif shown:
            self.check.faults.append(f"{named(model, key)} has no entry in the ledger")
        elif logged:
            self.check.faults.append(f"{named(model, key)} is missing, though the ledger implies it")
