"""A trade: why was it taken, and what followed?"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.shortcuts import get_object_or_404

from audit import ledger
from audit.proofs.entry import Entry
from memory.facts.base import Fact, fact_of
from memory.journal.facts import TradeVoided
from memory.models import Trade
from memory.pages.base import Page
from memory.performance.totals import Costs


@dataclass(frozen=True)
class Step:
    """One entry of the timeline. Its template is named after its kind."""

    entry: Entry
    fact: Fact
    withdrawn: bool

    @property
    def template(self) -> str:
        return f"pages/steps/{self.entry.kind.replace('.', '_')}.html"

    @property
    def context(self) -> list[tuple[str, str]]:
        return list(_flattened(json.loads(self.entry.body.get("market_context", "{}"))))

    @property
    def unknown_fields(self) -> list[tuple[str, str]]:
        return list(_flattened(json.loads(self.entry.body.get("unknown_fields", "{}"))))

    @property
    def text(self) -> str:
        return self.entry.data.decode()


class TradePage(Page):
    name = "trade"

    def content(self) -> dict[str, Any]:
        trades = Trade.objects.current().filter(account=self.account)
        trade = get_object_or_404(trades, key=self.kwargs["trade_id"])
        steps = []
        for entry in ledger.read(self.account.log_id, trade.entries):
            fact = fact_of(entry)
            steps.append(Step(entry, fact, entry.index in trade.withdrawn and not isinstance(fact, TradeVoided)))
        cited = trades.filter(key__in=[text for text in trade.references if len(text) <= 200]).select_related("account")
        links = {other.key: other.get_absolute_url() for other in cited}
        return {
            "tab": "activity",
            "trade": trade,
            "steps": steps,
            "references": [(text, links.get(text)) for text in trade.references],
            "costs": None if trade.net_pnl is None else Costs(trade.net_pnl, trade.fees, trade.funding),
        }


def _flattened(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, f"{path} › {name}" if path else name)
    else:
        yield path, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
