"""The list of an account's pictures, by which their bytes are served and verified."""

from audit.proofs.entry import Entry
from memory.facts.base import projects
from memory.facts.rows import Rows
from memory.journal.facts import TradeAnnotated
from memory.models import Picture


@projects(TradeAnnotated)
def _list_pictures(rows: Rows, fact: TradeAnnotated, entry: Entry) -> None:
    for one in fact.pictures or ():
        if rows.get(Picture, one.sha256) is None:
            rows.put(Picture(key=one.sha256, trade_id=fact.trade_id, name=one.name, content_type=one.content_type))
