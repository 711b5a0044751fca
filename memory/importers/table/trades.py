"""A plain table with one row for each trade."""

from datetime import UTC, datetime, time
from decimal import Decimal
from functools import cached_property

from memory import sessions
from memory.amounts import ZERO, money, rounded, total
from memory.currencies.par import at_par
from memory.errors import quoted
from memory.importers.cautions import few
from memory.importers.multipliers import points, rounding
from memory.importers.reading.numbers import is_amount
from memory.importers.reading.rows import Row
from memory.importers.reading.times import is_day
from memory.importers.statement import Listed, Statement
from memory.importers.table.columns import FUNDING
from memory.importers.table.contracts import contracts_of
from memory.importers.table.options import expiry_of
from memory.importers.table.sheet import Sheet
from memory.inputs import fields
from memory.instruments.doubts import Doubt, Guess
from memory.journal.facts import Details, Ticket
from memory.journal.origin import magic_evidence
from memory.words import MINOR_UNITS, Direction, OptionEvent

_A_CENT = Decimal("0.011")
_PLACES = 12


def add_trades(statement: Statement, sheet: Sheet, events: list[OptionEvent | None], total_row: Row | None) -> None:
    reader = _Trades(statement, sheet, events)
    for at in range(len(sheet.rows)):
        reader.add(at)
    if total_row:
        reader.state_total(total_row)
    if reader.apart:
        statement.warnings.append(
            f"its own P&L stands, but differs from what prices, sizes and costs give in {len(reader.apart):,} of its "
            f"trades ({few(reader.apart)}). Each trade's page shows both figures"
        )


class _Trades:
    """Its methods take the place of a row among the sheet's, since a workbook's sheets repeat row numbers."""

    def __init__(self, statement: Statement, sheet: Sheet, events: list[OptionEvent | None]) -> None:
        self.statement, self.sheet, self.table, self.events = statement, sheet, sheet.table, events
        self.rows, self.contracts = sheet.rows, contracts_of(statement, sheet)
        self.by_price = [self._by_price(at) for at in range(len(self.rows))]
        self.apart: list[str] = []  # the symbol of each trade whose stated P&L is not that of its prices
        sheet.rows_in_pence = {row.number for at, row in enumerate(self.rows) if self._is_in_pence(at)}

    def add(self, at: int) -> None:
        table, sheet, row, contract = self.table, self.sheet, self.rows[at], self.contracts[at]
        is_dated = is_day(table.cell(row, "time"))
        sign, entry, opened_at = sheet.sign(row), table.positive(row, "price"), self._moment(row, "time")
        closed_at = self._closed_at(at, opened_at)
        has_exit_time = table.cell(row, "close_time") != ""
        fees, funding = sheet.fees(row), sheet.paid(row, self._funding_signs)
        result = sheet.result(row)
        currency = self._currency(at, is_stated=result is not None)
        named = table.cell(row, "id") != "" and f"ROW-{table.checked(row, 'id', fields.VenueId)}"
        texts = {name: table.text(row, name) for name in ("strategy", "reasoning")}
        net = self._net(at, result, total([fees, funding])) if closed_at else None
        ticket = Ticket(
            trade_id=named or self._made_id(row, sign, entry, opened_at if is_dated else None),
            symbol=contract.symbol,
            direction=Direction.LONG if sign > 0 else Direction.SHORT,
            market=contract.instrument.market,
            instrument=contract.instrument,
            currency=currency,
            quantity=abs(table.optional_number(row, "quantity") or ZERO) or None,
            entry_price=entry,
            opened_at=opened_at,
            exit_price=self._exit_price(at) if closed_at else None,
            closed_at=closed_at,
            net_pnl=net,
            fees=fees,
            funding=funding,
            details=Details(
                strategy=table.checked(row, "strategy", fields.Label) if texts["strategy"] else None,
                reasoning=texts["reasoning"] or None,
                session=sessions.fold(table.text(row, "session")) or None,
                stop=table.optional_number(row, "stop") or None,
                target=table.optional_number(row, "target") or None,
                reported_r=table.optional_number(row, "r"),
                timed=not (is_dated or table.cell(row, "untimed")),
                dated=is_dated,
                exit_timed=not closed_at or (has_exit_time and not is_day(table.cell(row, "close_time"))),
                remarks=self._difference(at, net, currency),
            ),
        )
        is_reckoned = result is None or bool(contract.instrument.price_scale)
        evidence = magic_evidence(table.text(row, "magic"))
        self.statement.trades.append(Listed(row.number, ticket, evidence, is_reckoned=is_reckoned))
        for doubt in contract.doubts:
            # A stated P&L rests on no guess at the contract.
            if doubt.guess != Guess.COINS and (is_reckoned or doubt.guess != Guess.STOCK):
                self.statement.doubts[contract.symbol, doubt.guess] = doubt

    def state_total(self, row: Row) -> None:
        """A total under the results is what the net must come to, after costs if the results are before them."""
        closed = [one for one in self.statement.trades if one.ticket.closed_at]
        currencies = {one.ticket.currency for one in closed}
        if len(currencies) != 1 or not is_amount(self.table.cell(row, self.sheet.result_name)):
            return
        costs = total(total([one.ticket.fees, one.ticket.funding]) for one in closed)
        stated = self.sheet.result(row) or ZERO
        self.statement.stated_net = {currencies.pop(): stated - costs if self._meaning == "gross" else stated}

    def _made_id(self, row: Row, sign: int, entry: Decimal, day: datetime | None) -> str:
        when = day or self.table.written_time(row, "time")
        return self.statement.made_id("ROW", self.table.symbol(row), sign, when, entry)

    def _moment(self, row: Row, name: str) -> datetime:
        return self.table.day(row, name) if is_day(self.table.cell(row, name)) else self.table.time(row, name)

    def _exit_price(self, at: int) -> Decimal | None:
        price = self.table.optional_number(self.rows[at], "close_price")
        if self.events[at] and price in (None, self.contracts[at].instrument.strike):
            return ZERO
        return price

    def _closed_at(self, at: int, opened_at: datetime) -> datetime | None:
        row = self.rows[at]
        if self.table.cell(row, "close_time") != "":
            closed_at = self._moment(row, "close_time")
            if closed_at < opened_at:
                raise self.table.fault(row, "close_time", "is before the open time")
            return closed_at
        if self.events[at] == OptionEvent.EXPIRY and (expiry := expiry_of(self.contracts[at].symbol)):
            noon = datetime.combine(expiry, time(12), self.table.options.account_zone)
            return max(opened_at, noon.astimezone(UTC))
        return None if self._exit_price(at) is None else opened_at

    def _by_price(self, at: int) -> Decimal | None:
        """Return the gross P&L, in the instrument's currency."""
        row, instrument = self.rows[at], self.contracts[at].instrument
        multiplier = instrument.scaled(instrument.multiplier)
        exit_price, quantity = self._exit_price(at), self.table.optional_number(row, "quantity")
        if exit_price is None or not (multiplier and quantity):
            return None
        moved = points(instrument, self.table.positive(row, "price"), exit_price) * self.sheet.sign(row)
        gross = moved * abs(quantity) * multiplier
        return rounded(gross, _PLACES) if instrument.inverse else gross

    def _is_in_pence(self, at: int) -> bool:
        """Whether a stated P&L is nearer to what the prices give in pence than to what they give in pounds."""
        if not self.contracts[at].instrument.price_scale:
            return False
        result, gross = self.sheet.result(self.rows[at]), self.by_price[at]
        if not (result and gross):
            return False
        return abs(result - gross * 100) < abs(result - gross)

    def _currency(self, at: int, *, is_stated: bool) -> str:
        sheet, row, contract, options = self.sheet, self.rows[at], self.contracts[at], self.table.options
        own, costs = contract.instrument.currency, [*sheet.fee_names, *FUNDING]
        if not is_stated and sheet.fees(row):
            costs.append("fee_currency")
        named = sheet.currency(row, sheet.result_name, *costs, likely=own)
        # A stated P&L may be in the account's currency, and the prices in the market's.
        if named and is_stated and sheet.marks(row, sheet.result_name):
            return named
        if named and own and named not in at_par(own, options.settings) and (contract.currency or not is_stated):
            culprit = next((name for name in costs if sheet.marks(row, name)), sheet.result_name)
            raise sheet.two_currencies(row, culprit, named, own)
        if own and contract.currency and not (is_stated and contract.instrument.inverse):
            return own
        default = contract.currency or options.currency
        default = MINOR_UNITS.get(default, default)
        if named or own is None or own in at_par(default, options.settings):
            return named or default
        if is_stated and not self._follows_from_prices(at):
            return default
        self.statement.doubts[contract.symbol, Guess.CURRENCY] = Doubt.about(Guess.CURRENCY, detail=own)
        return own

    def _follows_from_prices(self, at: int) -> bool:
        """Whether a stated P&L is in the instrument's own currency, as against converted."""
        row, gross, instrument = self.rows[at], self.by_price[at], self.contracts[at].instrument
        if gross is None:
            return bool(instrument.inverse)
        slack = abs(self._costs(row)) + abs(gross) / 100 + rounding(instrument)
        return abs((self.sheet.result(row) or ZERO) - gross) <= slack

    def _costs(self, row: Row) -> Decimal:
        return total([self.sheet.fees(row), self.sheet.paid(row, self._funding_signs)])

    def _net(self, at: int, result: Decimal | None, costs: Decimal) -> Decimal | None:
        gross = self.by_price[at]
        if result is None:
            if gross is None and self.contracts[at].instrument.multiplier:
                self._check_priced(at)
            return None if gross is None else gross - costs
        if costs and self._meaning is None:
            raise self.sheet.gross_or_net()
        return result - costs if self._meaning == "gross" else result

    def _check_priced(self, at: int) -> None:
        missing = "close_price" if self._exit_price(at) is None else "quantity"
        raise self.table.fault(
            self.rows[at], missing, "is needed, since the row has no P&L; name that column with --map net=HEADING"
        )

    def _difference(self, at: int, net: Decimal | None, currency: str) -> list[str] | None:
        row, contract, gross = self.rows[at], self.contracts[at], self.by_price[at]
        own = contract.instrument.currency or currency
        if net is None or gross is None or own not in at_par(currency, self.table.options.settings):
            return None
        ours = gross - self._costs(row)
        if abs(net - ours) <= rounding(contract.instrument) + abs(ours) / 1000:
            return None
        self.apart.append(contract.symbol)
        apart = money(net - ours, signed=True)
        return [f"The file's net P&L of {money(net)} stands. Prices and costs give {money(ours)}: {apart} apart."]

    @cached_property
    def _funding_signs(self) -> dict[str, int]:
        """What turns each column of funding into an amount paid."""
        table, sure = self.table, {"funding_paid": 1, "funding_received": -1}
        unsigned = [name for name in ("funding", "swap") if any(table.optional_number(row, name) for row in self.rows)]
        credited, charged = (sure | {"funding": sign, "swap": sign} for sign in (-1, 1))
        if not unsigned:
            return credited
        if len(fitting := [one for one in (credited, charged) if self._gives_net(one)]) == 1:
            return fitting[0]
        # Negative fees show that the file writes everything as it was credited.
        if total(self.sheet.fee_totals.values()) >= 0:
            table.warnings += [
                f"a positive {quoted(table.heading(name))} was taken as received, and a negative "
                "one as paid. Give --map funding_paid=HEADING if it is a cost, or funding_received=HEADING to confirm"
                for name in unsigned
            ]
        return credited

    def _gives_net(self, signs: dict[str, int]) -> bool:
        """Whether funding with these signs leads from the gross to the stated net, in every row that can show it."""
        sheet, gaps = self.sheet, []
        for row, by_price in zip(self.rows, self.by_price, strict=True):
            gross = sheet.amount(row, "gross")
            gross = by_price if gross is None else gross
            net = sheet.amount(row, "net" if "net" in self.table.columns else "pnl")
            if gross is not None and net is not None:
                gaps.append(abs(gross - total([sheet.fees(row), sheet.paid(row, signs)]) - net))
        return bool(gaps) and max(gaps) < _A_CENT

    @cached_property
    def _meaning(self) -> str | None:
        """Whether its P&L is gross or net: as its heading says, or else as the prices show."""
        if self.sheet.result_name != "pnl":
            return self.sheet.result_name
        meanings: set[str | None] = set()
        for row, gross, contract in zip(self.rows, self.by_price, self.contracts, strict=True):
            costs, result, slack = self._costs(row), self.sheet.result(row), rounding(contract.instrument)
            if abs(costs) <= 2 * slack or result is None or gross is None:
                continue
            if abs(result - gross) < slack:
                meanings.add("gross")
            else:
                meanings.add("net" if abs(result + costs - gross) < slack else None)
        return meanings.pop() if len(meanings) == 1 else None
