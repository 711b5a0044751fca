"""The sides, prices and money in a plain table's rows, with their signs and currencies."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from memory.amounts import total
from memory.errors import Invalid, quoted
from memory.importers.reading.rows import Row
from memory.importers.reading.tables import Table
from memory.importers.reading.units import currencies_in
from memory.importers.table.columns import PRICES, RESULTS, fee_names
from memory.importers.table.words import BOUGHT, CLOSING, OPENING, SHORT_SALE, is_side, side_word
from memory.inputs import fields
from memory.words import MINOR_UNITS


@dataclass(frozen=True, kw_only=True)
class Habits:
    """What is known of the platform that wrote a table. Of a plain table, its rows have to show it."""

    fee_sign: int | None = None  # of a fee that was paid
    marks_shorts: bool = False  # so a plain sale of shares opens no short
    costs_in_cash: bool = False  # its `cash` holds costs that no column lists


class Sheet:
    def __init__(self, table: Table, rows: list[Row], habits: Habits) -> None:
        self.table, self.rows, self.habits = table, rows, habits
        self.fee_names = fee_names(table)
        self.result_name = next((name for name in RESULTS if name in table.columns), "pnl")
        self.rows_in_pence: set[int] = set()  # whose money names no unit, and is in that of their prices
        self._in_headings = {name: currencies_in(table.section.header[at]) for name, at in table.columns.items()}

    def sign(self, row: Row) -> int:
        if "side" not in self.table.columns:
            if not self._has_signed_sizes:
                raise Invalid("no column gives the side, and no quantity is negative; name it with --map side=HEADING")
            return 1 if self.table.number(row, "quantity") > 0 else -1
        word = self.table.word(row, "side")
        if not is_side(word):
            raise self.table.fault(row, "side", f"must be buy, sell, long or short, not {quoted(word)}")
        return 1 if BOUGHT.fullmatch(side_word(word)) else -1

    def only_closes(self, row: Row, *, is_shares: bool) -> bool:
        words = [side_word(self.table.word(row, name)) for name in ("effect", "side")]
        if any(CLOSING.fullmatch(word) for word in words):
            return True
        if any(OPENING.fullmatch(word) or SHORT_SALE.fullmatch(word) for word in words):
            return False
        return is_shares and self._marks_shorts and self.sign(row) < 0

    @cached_property
    def _marks_shorts(self) -> bool:
        words = {side_word(self.table.word(row, "side")) for row in self.rows}
        return self.habits.marks_shorts or ("long" not in words and any(map(SHORT_SALE.fullmatch, words)))

    @cached_property
    def _has_signed_sizes(self) -> bool:
        return any((self.table.optional_number(row, "quantity") or 0) < 0 for row in self.rows)

    def amount(self, row: Row, name: str) -> Decimal | None:
        """Return a sum of money, in pounds where the table has pence."""
        amount = self.table.optional_number(row, name)
        if amount is None:
            return None
        marks = self.marks(row, name)
        is_in_pence = any(codes[0] in MINOR_UNITS for codes in marks) if marks else row.number in self.rows_in_pence
        return amount / 100 if is_in_pence else amount

    def result(self, row: Row) -> Decimal | None:
        return self.amount(row, self.result_name)

    def paid(self, row: Row, signs: dict[str, int]) -> Decimal | None:
        """`signs` turn each column into an amount paid."""
        amounts = {name: self.amount(row, name) for name in signs if name in self.table.columns}
        known = [amount * signs[name] for name, amount in amounts.items() if amount is not None]
        return total(known) if known else None

    def fees(self, row: Row) -> Decimal | None:
        return self.paid(row, self._fee_signs)

    @cached_property
    def fee_totals(self) -> dict[str, Decimal]:
        return {name: total(self.table.optional_number(row, name) for row in self.rows) for name in self.fee_names}

    @cached_property
    def _fee_signs(self) -> dict[str, int]:
        """Commission is paid, so its sign shows how the file writes a cost. A fee with the other sign is a rebate."""
        totals = dict(self.fee_totals)
        signs = {"rebate": 1 if totals.pop("rebate") < 0 else -1} if "rebate" in totals else {}
        usual = self.habits.fee_sign or (-1 if (totals.get("commission") or total(totals.values())) < 0 else 1)
        for name, written in totals.items():
            signs[name] = usual
            if self.habits.fee_sign or written * usual >= 0:
                continue
            is_paid = usual < 0 and all((self.table.optional_number(row, name) or 0) >= 0 for row in self.rows)
            signs[name] = 1 if is_paid else usual
            self.table.warnings.append(
                f"{quoted(self.table.heading(name))} adds up to the opposite sign of its other costs, and was taken as "
                f"{'paid' if is_paid else 'a rebate'}. If it was not, change the signs in that column"
            )
        return signs

    def gross_or_net(self) -> Invalid:
        heading = self.table.heading("pnl")
        return Invalid(
            f"{quoted(heading)} may be before or after costs; say which with --map gross=HEADING or net=HEADING",
            field="map",
        )

    def marks(self, row: Row, name: str) -> list[tuple[str, ...]]:
        """Return the currencies that a column's heading allows, and those that its cell does."""
        if name not in self.table.columns or (cell := self.table.cell(row, name)) == "":
            return []
        if name in ("currency", "fee_currency"):
            return [(self.table.checked(row, name, fields.Currency),)]
        return [codes for codes in (self._in_headings[name], currencies_in(cell)) if codes]

    def minor_unit(self, row: Row) -> str | None:
        """Return a code such as GBX, if the table says that this row's prices are in hundredths."""
        marks = [codes[0] for name in (*PRICES, "currency") for codes in self.marks(row, name)]
        if not marks or marks[0] not in MINOR_UNITS:
            return None
        return marks[0]

    def currency(self, row: Row, *names: str, likely: str | None = None) -> str | None:
        """Return the one that these columns name, in their headings or in this row. Pence count as pounds."""
        table = self.table
        named = [
            (name, [MINOR_UNITS.get(code, code) for code in codes]) for name in names for codes in self.marks(row, name)
        ]
        if not named:
            return None
        possible = set(named[0][1])
        for name, codes in named:
            if not possible & set(codes):
                raise self.two_currencies(row, name, codes[0], min(possible, key=named[0][1].index))
            possible &= set(codes)
        if len(possible) == 1:
            return possible.pop()
        preferred = (table.options.given_currency, likely, table.options.currency)
        if chosen := next((one for one in preferred if one in possible), None):
            return chosen
        raise table.fault(
            row, named[0][0], f"has a sign that several currencies use; give --currency, such as {named[0][1][0]}"
        )

    def two_currencies(self, row: Row, name: str, own: str, other: str) -> Invalid:
        advice = "convert it, or leave it out with --map ignore=HEADING"
        return self.table.fault(row, name, f"is in {own}, beside amounts in {other}; {advice}")
