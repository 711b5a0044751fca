"""What the recall that a decision cites had said of similar setups, before that decision was made."""

import re
from datetime import datetime, timedelta

from audit.proofs.entry import Entry
from memory.facts.rows import Rows
from memory.instruments.matching import is_same_product
from memory.models import Trade
from memory.words import Mode

FAVOURABLE, UNFAVOURABLE, TOO_FEW = "favourable", "unfavourable", "too_few"
FEWEST_MEMORIES = 10

_CLOCKS_DIFFER = timedelta(seconds=5)
# A recall's fact holds its base rate as the sentence that the agent read.
_WON = re.compile(r"won ([\d,]+) of ([\d,]+) trade")
_MEAN_OF_ALL = re.compile(r"at a mean of ([+-][\d.]+)R\.")
_MONEY = re.compile(r" and (made|lost|broke even) ")


def note_recall(rows: Rows, trade: Trade) -> None:
    """Of several recalls that count, the last one does. One that searched lessons or tags showed no edge."""
    if trade.decision_index is None:
        return
    cited = rows.entries([trade.decision_index])[0].body.get("recalls", [])
    # A filtered pack lacks the recalls of trades that are in it only because its own depend on them.
    counted = [recall for recall in rows.entries_at_hand(sorted(cited)) if _came_before(recall, trade)]
    counted = [recall for recall in counted if not recall.body.get("hindsight")]
    trade.recall = leaning(counted[-1].body["base_rate"]) if counted else ""


def leaning(base_rate: str) -> str:
    """Judge by the mean R of all similar setups, or else by their money, or else by how many of them won."""
    won = _WON.search(base_rate)
    wins, trades = (int(count.replace(",", "")) for count in won.groups()) if won else (0, 0)
    if trades < FEWEST_MEMORIES:
        return TOO_FEW
    mean, money = _MEAN_OF_ALL.search(base_rate), set(_MONEY.findall(base_rate))
    if mean and float(mean[1]):
        is_favourable = float(mean[1]) > 0
    elif len(money) == 1:
        is_favourable = money == {"made"}
    else:
        is_favourable = 2 * wins > trades
    return FAVOURABLE if is_favourable else UNFAVOURABLE


def _came_before(recall: Entry, trade: Trade) -> bool:
    said = recall.body
    if trade.decided_at is None or not trade.timed:
        return False
    if said["symbol"] and not is_same_product(said["symbol"], trade.symbol, trade.market):
        return False
    # A backtest's clock is in the past, so its recall goes by the moment that it looked back from.
    made_at = datetime.fromisoformat(said["now"]) if trade.mode == Mode.BACKTEST else recall.recorded_at
    return made_at <= min(trade.decided_at, trade.opened_at) + _CLOCKS_DIFFER
