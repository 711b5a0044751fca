from datetime import timedelta

import pytest

from audit import checkpoints
from memory.accounts import people
from memory.accounts.accounts import set_membership
from memory.connections.facts import ConnectionSaved, VenueCompared
from memory.desks.setup import add_desk
from memory.evaluation.promotion import promote
from memory.evaluation.runner import evaluate
from memory.facts.actor import Right
from memory.facts.writing import writing
from memory.journal.pictures import read_picture
from memory.learning.period_notes import OwnWords, period_named, write_period_note
from memory.recording.journalling import TradeNote, write_note
from memory.risk.halts import halt
from tests.support import SAMPLES, START, fill, movement, perp
from tests.support.pictures import picture


@pytest.fixture
def everything(desk, bot, assistant, feed):
    """A signed account with a row in each table. Trade a is plain, and b is made of fills and funding."""
    desk.limit(max_lot_size=5)
    set_membership(person=people.create_person(username="ann", role="trader"), active=True, **desk.by_owner)
    assistant.post("/notes/save", {"statement": "Gold gaps."})
    assistant.post("/methodology/save", {"name": "Fade"})
    bot.post("/owm/plan", {"trigger_type": "t", "trigger_condition": {}, "planned_action": "{}", "reasoning": ""})
    bot.post("/state/save", {"state": {}}, key="once")
    bot.recall()
    bot.trade(10, trade_id="a", timestamp=START.isoformat(), closed=(START + timedelta(hours=2)).isoformat())
    write_period_note(period=period_named("daily", "2026-02-02"), note=OwnWords(words="Calm."), **desk.by_owner)
    voided = bot.trade(3)
    write_note(note=TradeNote(trade_id=voided), added=[read_picture("chart.png", picture())], **desk.by_owner)
    desk.void(voided)
    bot.refused(lot_size=9)
    assistant.close(assistant.confirmed(), -1)
    bot.decide(trade_id="b", symbol="BTC-PERP", lot_size=2, price=100, strategy="Carry", timestamp=START.isoformat())
    feed.fills(perp(1, "buy", 2, 100, trade_id="b"), perp(9, "sell", 2, 110, trade_id="b"), fill(3, "buy", 1, 5))
    feed.cash(movement("f", -1.5, 5))
    feed.post("/prices/record", {"symbol": "EURUSD", "interval": "1h", "candles": [[START.isoformat(), *[1.2] * 4]]})
    feed.cash(movement("d", 100, 60, kind="deposit", currency="EUR"))
    feed.post("/trade/record_split", {"symbol": "ACME", "new": 2, "old": 1, "time": "2026-02-03T00:00:00Z"})
    bot.post("/decision/record_event", {"event_id": "e", "decision": "FILTERED", "strategy": "Carry"})
    candles = [[(START + timedelta(hours=hour)).isoformat(), 2000, 2020, 1990, 2010] for hour in range(30)]
    feed.post("/prices/record", {"symbol": "XAUUSD", "interval": "1h", "candles": candles})
    desk.load(SAMPLES / "mt5.csv")
    with writing(desk.account, desk.actor, Right.MANAGE) as writer:
        writer.record(ConnectionSaved(name="exports", kind="folder", status="paused", options={"path": "/exports"}))
        nothing = {name: [] for name in ("differences", "unchecked", "positions", "balances")}
        writer.record(VenueCompared(connection="exports", basis="", **nothing))
    evaluate(desk.account, "test")
    promote(**desk.by_owner)
    for _ in range(4):
        bot.trade(-1)
    bot.post("/reflect/run_daily")
    add_desk(actor=desk.actor, given={"name": "metals", "accounts": [desk.account.name], "max_daily_loss": 900})
    halt(agent="retired-bot", reason="It is being replaced.", **desk.by_owner)
    desk.checkpoint = checkpoints.sign(desk.account.log_id)
    return desk
