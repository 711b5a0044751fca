"""What an import holds, so that a person knows what its void takes away."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db.models import Count, Max, Min, Q

from memory.amounts import by_currency, counted
from memory.facts.rows import Rows
from memory.models import CashMovement, Fill, Import, Trade
from memory.models.exact import ExactSum


@dataclass(frozen=True)
class Holdings:
    files: list[str]
    trades: int
    net: dict[str, Decimal]
    first_day: date | None
    last_day: date | None
    fills: int
    cash_movements: int
    annotated: int
    linked: int

    def __str__(self) -> str:
        days = f" from {self.first_day} to {self.last_day}" if self.trades else ""
        parts = [f"{counted(self.trades, 'trade')}{days}, with a net of {by_currency(self.net)}"] * bool(self.trades)
        parts += [counted(self.fills, "fill")] * bool(self.fills)
        parts += [counted(self.cash_movements, "cash movement")] * bool(self.cash_movements)
        return "; ".join(parts) or "no trade, fill or cash movement"

    @property
    def what_is_kept(self) -> str:
        own = [f"the annotations of {counted(self.annotated, 'trade')}"] * bool(self.annotated)
        own += [f"{counted(self.linked, 'link')} to a decision"] * bool(self.linked)
        return f"Importing the file again brings back {' and '.join(own)}." if own else ""


def holdings_of(record: Import) -> Holdings:
    rows, own = Rows.as_of(record.account, None), {"import_id": record.key, "voided": False}
    fills = rows.stored(Fill).filter(**own)
    is_held = Q(import_id=record.key) | Q(key__in=fills.values("trade_id")) | Q(key__in=fills.values("next_trade_id"))
    trades = rows.stored(Trade).filter(is_held, status__in=Trade.COUNTED)
    found = trades.aggregate(
        count=Count("key"),
        first=Min("opened_at"),
        last=Max("at"),
        annotations=Count("key", filter=~Q(annotated=[]) | ~Q(tag_keys="") | ~Q(pictures=[])),
        links=Count("key", filter=Q(link__isnull=False)),
    )
    nets = trades.order_by("currency").values_list("currency").annotate(net=ExactSum("net_pnl"))
    zone = record.account.settings.zone
    return Holdings(
        files=[file["name"] for file in record.files],
        trades=found["count"],
        net={currency: net for currency, net in nets if net is not None},
        first_day=found["first"] and found["first"].astimezone(zone).date(),
        last_day=found["last"] and found["last"].astimezone(zone).date(),
        fills=fills.count(),
        cash_movements=rows.stored(CashMovement).filter(**own).count(),
        annotated=found["annotations"],
        linked=found["links"],
    )
