"""An account's batches of candles, where a person voids one or says whose an old one is."""

from typing import Any

from memory.admin.account_page import AccountPage
from memory.admin.base import site
from memory.amounts import counted
from memory.evaluation.prices.intervals import interval_name
from memory.evaluation.prices.shared_keys import assign_prices, doubtful_batches
from memory.evaluation.prices.store import void_prices
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import PriceBatch
from memory.operations.synced import SYNCED_PRICES
from memory.recording.voids import Void


class _Whose(Input):
    symbol: fields.Symbol


@site.add_page
class CandlesPage(AccountPage):
    name = "candles"
    title = "Candles"

    def content(self) -> dict[str, Any]:
        doubtful = doubtful_batches(self.account)
        every = PriceBatch.objects.current().filter(account=self.account).order_by("-index")
        synced, shows_synced = every.filter(SYNCED_PRICES), "synced" in self.request.GET
        page = self.paged(synced if shows_synced else every.exclude(SYNCED_PRICES))
        batches = [(batch, ", ".join(map(interval_name, batch.intervals)), batch in doubtful) for batch in page]
        return {
            "page": page,
            "batches": batches,
            "doubtful": list(doubtful.items()),
            "synced": synced.count(),
            "shows_synced": shows_synced,
        }

    def act(self) -> str | None:
        if batch_id := self.sent("assign"):
            symbol = _Whose.parse({"symbol": self.sent("symbol")}).symbol
            assign_prices(**self.by, batch_id=batch_id, symbol=symbol)
            return f"The candles of {batch_id} are now those of {symbol}. Its trades will be scored on them."
        request = Void.parse({"id": self.sent("void"), "reason": self.sent("reason")})
        batch, _ = void_prices(**self.by, batch_id=request.id, reason=request.reason)
        held = f"{counted(batch.count, 'candle')} of {batch.spelt or batch.symbol}"
        return f"{batch.key} is void. It held {held}. Scores that used them no longer count."
