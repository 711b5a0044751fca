"""Recording what a broker's statement lists. It has happened, so limits flag it and refuse nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from django.db import transaction

from audit.proofs.entry import Entry
from memory import sessions
from memory.errors import Problem
from memory.executions.executed_trade import VENUE_STANDS
from memory.executions.facts import ExecutionsSettled
from memory.facts.actor import Actor, Right
from memory.facts.rows import chunks
from memory.facts.writing import Writer, writing
from memory.instruments.instrument import Instrument
from memory.instruments.matching import is_same_instrument
from memory.instruments.resolver import Said
from memory.journal import facts
from memory.journal.origin import Evidence, Sign
from memory.journal.trade import no_multiplier
from memory.journal.witnesses import Pair, Witness
from memory.models import Account, CashMovement, Fill, Import, Projection, Trade
from memory.recording.breaches import flag
from memory.recording.cash import funded, new_funding
from memory.recording.doubles import ADDING, additions, doubts_about
from memory.recording.exposure import Exposure
from memory.recording.hindsight import following_merges
from memory.recording.instruments import resolve_in
from memory.recording.linking import is_lone_broker, is_lone_decision, pairs_for_brokers, record_link
from memory.recording.outcomes import entry_breaches
from memory.recording.splits import add_split, known_split
from memory.recording.statement_fills import FillImport
from memory.recording.statement_lines import (
    CashLine,
    FillLine,
    SplitLine,
    Tally,
    Touched,
    TradeLine,
    conflict,
    differences,
)
from memory.risk.facts import Violation
from memory.risk.judge import UNPRICED, Candidate, Risk
from memory.risk.stops import Order
from memory.words import Market, Status

L = TypeVar("L", TradeLine, CashLine)
_NO_STOP = Risk(None, "a statement has no initial stop")
_FOLLOWED = (
    *Witness.FIELDS,
    *("status", "domain", "currency", "net_pnl", "funding_paid", "merged_into", "decision_type", "book", "import_id"),
    *("gaps", "remarks", "expires_on", "contradiction"),
)


@contextmanager
def importing(
    *,
    account: Account,
    actor: Actor,
    files: list[facts.SourceFile],
    timezone: str = "",
    attest_manual: bool = False,
    attested_by: str = "",
    dry_run: bool = False,
    advance: Callable[[], None] = lambda: None,
) -> Iterator["Clerk"]:
    """One transaction. Files that hold nothing new append nothing. The actor attests, unless another is named."""
    attested_by = (attested_by or actor.name) if attest_manual else ""
    with transaction.atomic():
        with writing(account, actor, Right.IMPORT) as writer:
            clerk = Clerk(writer, files, timezone, attested_by, advance)
            yield clerk
            if clerk.tally.import_id is None:
                clerk.tally.import_id = clerk.earlier_import()
        transaction.set_rollback(dry_run)


class Clerk:
    def __init__(
        self,
        writer: Writer,
        files: list[facts.SourceFile],
        timezone: str,
        attested_by: str,
        advance: Callable[[], None],
    ) -> None:
        self.writer, self.rows, self.advance = writer, writer.rows, advance
        self.files, self.timezone = files, timezone
        self.attestation = [Evidence(sign=Sign.ATTESTATION, by=attested_by)] if attested_by else []
        self.exposure = Exposure(writer.rows, writer.settings, writer.now, count_voided=False)
        self.tally = Tally()
        self.losses: list[str] = []
        self.funding: list[Entry] = []
        self.links: dict[str, Pair] = {}  # by the id of a line that is still to come

    @cached_property
    def earlier(self) -> dict[str, Import]:
        """Every import before this one. A connection makes thousands, so ask only where all are needed."""
        return {one.key: one for one in self.rows.find(Import, first_index__lt=self.writer.log.start)}

    def formats_of(self, import_ids: Iterable[str]) -> dict[str, set[str]]:
        records = (one for some in chunks(set(import_ids)) for one in self.rows.select(Import, key__in=some))
        return {one.key: {file["format"] for file in one.files} for one in records}

    def record(
        self,
        trades: list[TradeLine],
        cash: Sequence[CashLine] = (),
        fills: Sequence[FillLine] = (),
        splits: Sequence[SplitLine] = (),
    ) -> None:
        for split in splits:
            self._split(split)
        for movement in self._preloaded(CashMovement, [line for line in cash if not line.transfer.symbol]):
            self._cash(movement)
        # In order of entry, so that each is judged with the earlier ones in place.
        still_open = datetime.max.replace(tzinfo=UTC)
        in_order = sorted(trades, key=lambda line: (line.ticket.opened_at, line.ticket.closed_at or still_open))
        self._plan_links(in_order)
        for line in self._preloaded(Trade, in_order):
            self._trade(line)
        # A day's loss is known only once all of that day's exits are in.
        for trade_id in self.losses:
            trade = following_merges(self.rows, trade_id)
            verdict = self.exposure.judge_loss(trade, at=trade.at)
            self.tally.warnings |= dict.fromkeys(verdict.warnings)
            if flag(self.writer, trade, verdict.violations):
                self.tally.breached.add(trade_id)
        filled = FillImport(self.writer, self.tally, self.import_id, self.attestation)
        filled.record(list(fills), self.advance)
        for movement in self._preloaded(CashMovement, [line for line in cash if line.transfer.symbol]):
            self._cash(movement)
        if self.funding:
            self.writer.record(ExecutionsSettled(request_digest="", funding=new_funding(self.funding)))
        self._follow(filled)
        self._follow_funding([line.key for line in cash if line.transfer.symbol])

    def earlier_import(self) -> str | None:
        digests = [file.sha256 for file in self.files]
        near = self.rows.stored(Import).filter(voided=False, files__icontains=digests[0] if digests else "")
        return min((one.key for one in near if [file["sha256"] for file in one.files] == digests), default=None)

    def tickets(self, trades: Sequence[Trade]) -> dict[str, facts.Ticket]:
        """Each trade as a file last listed it. That of a voided trade is the one that was withdrawn."""
        indexes = (
            index
            for trade in trades
            for index in trade.entries
            if trade.status == Status.VOID or index not in trade.withdrawn
        )
        names = facts.Ticket.model_fields.keys()
        return {
            entry.body["trade_id"]: facts.Ticket(**{name: entry.body[name] for name in names & entry.body.keys()})
            for some in chunks(indexes)
            for entry in self.rows.entries(some)
            if entry.kind == facts.TradeImported.KIND
        }

    def _follow(self, filled: FillImport) -> None:
        """Note the trades that the lines are now part of."""
        self.writer.flush()
        files: dict[str, set[str]] = defaultdict(set)
        for line in (*self.tally.recorded, *self.tally.duplicates):
            if isinstance(line, TradeLine):
                files[line.key].add(line.file)
        listed, new, attested = set(files), set(filled.new), set(filled.attested)
        vouched = set()
        for keys in chunks(filled.held):
            fills = self.rows.stored(Fill).filter(key__in=keys)
            for key, *trade_ids in fills.values_list("key", "trade_id", "next_trade_id"):
                for trade_id in filter(None, trade_ids):
                    files[trade_id] |= filled.held[key]
                    self.tally.changed |= {trade_id} if key in new else set()
                    vouched |= {trade_id} if key in attested else set()
        self.tally.attested += len(vouched)
        lone, today = [], self.writer.now.astimezone(self.writer.settings.zone).date()
        for keys in chunks(files):
            for row in self.rows.select(Trade, _FOLLOWED, key__in=keys):
                trade = following_merges(self.rows, row.key) if row.merged_into else row
                funding = None if trade.import_id else trade.funding_paid
                net = None if trade.net_pnl is None else trade.net_pnl + (funding or 0)
                self.tally.touched[row.key] = Touched(
                    status=trade.status,
                    domain=trade.domain,
                    currency=trade.currency,
                    net=net,
                    funding=funding,
                    files=frozenset(files[row.key]),
                    is_filled=row.key not in listed,
                    symbol=trade.symbol,
                    lacks_multiplier=no_multiplier(trade.symbol) in trade.gaps,
                    differs_from_prices=any(remark.startswith(VENUE_STANDS) for remark in trade.remarks),
                    contradicts_its_prices=bool(trade.contradiction),
                    is_past_expiry=trade.status == Status.OPEN and (trade.expires_on or today) < today,
                )
                lone += [Witness.of(trade)] if is_lone_broker(trade) else []
        for keys in chunks(new):
            lone += additions(self.rows, self.rows.select(Fill, key__in=keys, **ADDING))
        self.tally.warnings |= dict.fromkeys(doubts_about(self.rows, lone))

    def _follow_funding(self, movement_ids: list[str]) -> None:
        for keys in chunks(movement_ids):
            payers = dict(self.rows.stored(CashMovement).filter(key__in=keys).values_list("key", "trade_id"))
            listed = self.rows.stored(Trade).filter(key__in=set(payers.values())).exclude(import_id="")
            stated = set(listed.values_list("key", flat=True))
            self.tally.within_nets |= {key for key, trade_id in payers.items() if trade_id in stated}

    def _plan_links(self, lines: list[TradeLine]) -> None:
        """All at once, so that two rows that fit one decision are both left to a person."""
        arriving = {line.key: _witness(line) for line in lines}
        pairs = pairs_for_brokers(self.rows, list(arriving.values()))
        self.links = {pair.broker.key: pair for pair in pairs}

    def _split(self, line: SplitLine) -> None:
        try:
            is_known = known_split(self.writer, line.split)
        except Problem as problem:
            self.tally.conflicts.append((line, f"conflict: {problem.message.rstrip('.')}"))
            return
        if not is_known:
            add_split(self.writer, line.split, self.import_id())
        (self.tally.duplicates if is_known else self.tally.recorded).append(line)

    def _preloaded(self, model: type[Projection], lines: list[L]) -> Iterator[L]:
        for chunk in chunks(lines):
            self.rows.preload(model, {line.key for line in chunk})
            for line in chunk:
                yield line
                self.advance()

    def import_id(self) -> str:
        if self.tally.import_id is None:
            self.tally.import_id = import_id = f"I-{self.rows.count(Import) + 1:04}"
            self.writer.record(facts.ImportRecorded(import_id=import_id, files=self.files, timezone=self.timezone))
        return self.tally.import_id

    def _cash(self, line: CashLine) -> None:
        transfer, known = line.transfer, self.rows.get(CashMovement, line.key)
        if known is None or known.voided:
            own = {
                "import_id": self.import_id(),
                "mode": line.mode,
                "instrument": funded(transfer.symbol, transfer.kind),
            }
            attested = bool(self.attestation and transfer.symbol) or None
            entry = self.writer.record(facts.CashMoved(**dict(transfer), **own, attested=attested), transfer.at)
            self.funding += [entry] * bool(transfer.symbol)
            self.tally.recorded.append(line)
        else:
            listed = {"amount": transfer.amount, "currency": transfer.currency, "at": transfer.at, "mode": line.mode}
            self._compare(line, known, listed)

    def _trade(self, line: TradeLine) -> None:
        ticket, known = line.ticket, self.rows.get(Trade, line.key)
        if known is None or (known.status == Status.VOID and self.voided_with_its_import(known)):
            self._add(line, None)
            return
        if known.is_absorbed:
            known.status = Status.CLOSED if known.closed_at else Status.OPEN
        if line.revises:
            self._add(line, known)
            return
        listed: dict[str, object] = {"direction": ticket.direction, "mode": line.mode}
        if not is_same_instrument((known.symbol, Market.OTHER), (ticket.symbol, Market.OTHER)):
            listed["symbol"] = ticket.symbol
        # An agent's report has its own clock and price. Only a statement is held to the broker's.
        if known.import_id:
            listed |= {"opened_at": ticket.opened_at, "currency": ticket.currency}
        is_only_reported = not (known.import_id or known.position) and known.status != Status.VOID
        if known.closed_at and ticket.closed_at and not is_only_reported and not _prices(ticket, known):
            listed["net_pnl"] = ticket.net_pnl
            if known.import_id and known.outcome_index is None:
                listed |= {"closed_at": ticket.closed_at, "quantity": ticket.quantity}
                listed |= {"entry_price": ticket.entry_price, "exit_price": ticket.exit_price}
                listed["reported_r"] = ticket.details and ticket.details.reported_r
        if known.status == Status.VOID:
            if differences(known, listed):
                self._add(line, None)
            else:
                self.tally.conflicts.append((line, f"{line.key} was voided"))
        elif not differences(known, listed) and _is_news(ticket, known):
            self._add(line, known)
        elif self._compare(line, known, listed):
            self._attest(known)

    def voided_with_its_import(self, trade: Trade) -> bool:
        record = self.rows.get(Import, trade.import_id)
        return bool(record and record.voided)

    def _compare(self, line: TradeLine | CashLine, known: Trade | CashMovement, listed: dict[str, object]) -> bool:
        if differing := differences(known, listed):
            self.tally.conflicts.append((line, conflict(line.key, known.import_id, differing)))
        else:
            self.tally.duplicates.append(line)
        return not differing

    def _add(self, line: TradeLine, known: Trade | None) -> None:
        ticket, session = line.ticket, sessions.session_at(line.ticket.opened_at)
        details = ticket.details or facts.Details()
        session = details.session or ("" if details.timed is False else session)
        pair = self.links.pop(line.key, None) if known is None or is_lone_broker(known) else None
        said = Said(ticket.market, year=ticket.opened_at.year)
        instrument = ticket.instrument or resolve_in(self.writer.settings, ticket.symbol, said).instrument
        if pair and known is None:
            breaches = []  # its decision was judged, and would now count against it
        elif known is None:
            breaches = self._entry_breaches(line, instrument, session, details.strategy or "")
        elif known.import_id or known.position:
            breaches = []
        else:
            breaches = entry_breaches(self.writer, self.exposure, known)
        fact = facts.TradeImported(
            **vars(ticket) | {"instrument": instrument},
            import_id=self.import_id(),
            file=line.file,
            row=line.row,
            mode=line.mode,
            session=session,
            evidence=line.evidence + self.attestation,
            breaches=breaches,
        )
        self.writer.record(fact, ticket.closed_at or ticket.opened_at)
        if pair:
            record_link(self.writer, pair)
        self.tally.linked += bool(pair or (known and is_lone_decision(known)))
        self.tally.recorded.append(line)
        self.tally.changed.add(line.key)
        if breaches:
            self.tally.breached.add(line.key)
        if self.exposure.has_limits and ticket.closed_at and (ticket.net_pnl or 0) < 0:
            self.losses.append(line.key)

    def _entry_breaches(self, line: TradeLine, instrument: Instrument, session: str, strategy: str) -> list[Violation]:
        ticket, notional = line.ticket, UNPRICED
        if self.exposure.limits_notional:
            order = Order(ticket.symbol, instrument, ticket.entry_price, ticket.quantity, self.writer.settings)
            notional = order.notional()
        about = ("", ticket.symbol, ticket.direction, line.mode, ticket.quantity, session, strategy)
        candidate = Candidate(*about, None, _NO_STOP, executed=True, market=ticket.market, notional=notional)
        return self.exposure.judge_entry(candidate, at=ticket.opened_at).violations

    def _attest(self, trade: Trade) -> None:
        if self.attestation and not any(item["sign"] == Sign.ATTESTATION for item in trade.evidence):
            self.import_id()
            self.writer.record(facts.OriginAttested(trade_id=trade.key, evidence=self.attestation))
            self.tally.attested += 1


def _witness(line: TradeLine) -> Witness:
    ticket = line.ticket
    is_timed = not (ticket.details and ticket.details.timed is False)
    about = (line.key, ticket.symbol, ticket.market, ticket.direction, line.mode)
    return Witness(*about, ticket.quantity, ticket.entry_price, ticket.opened_at, is_timed, ticket.comment)


def _prices(ticket: facts.Ticket, known: Trade) -> bool:
    """Whether a row now has the P&L that it lacked, as it does once the account has its multiplier."""
    return bool(known.import_id) and known.net_pnl is None and ticket.net_pnl is not None and known.reported_r is None


def _is_news(ticket: facts.Ticket, known: Trade) -> bool:
    """Whether a statement takes a trade further: it closes it, opens it, realises part of it or overrules its agent."""
    if known.status == Status.CLOSED:
        overrules = not (known.import_id or known.position) and ticket.net_pnl not in (None, known.net_pnl)
        return bool(ticket.closed_at) and (overrules or _prices(ticket, known))
    if ticket.closed_at or known.status != Status.OPEN:
        return True
    return bool(known.import_id) and ticket.net_pnl is not None and ticket.net_pnl != known.net_pnl
