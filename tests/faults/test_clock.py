from datetime import timedelta

import pytest

from audit import checkpoints, clock
from tests.support import fill


@pytest.mark.parametrize("step", [timedelta(seconds=5), timedelta(days=400)])
def test_a_clock_that_steps_back_breaks_nothing(noon, desk, assistant, feed, browse, step):
    before, preview = assistant.decide(key="once")["trade_id"], assistant.preview()
    assistant.remember()
    feed.fills(fill(1, "buy", 1, 10))
    checkpoints.sign(desk.account.log_id)

    with clock.stopped_at(noon - step):
        assert assistant.decide(key="once")["duplicate"]
        after = assistant.decide()["trade_id"]
        assistant.confirm(preview)
        for trade_id in (before, after):
            assistant.close(trade_id)
            assert desk.trade(trade_id).closed_at > desk.trade(trade_id).opened_at
            assert assistant.get(f"/audit/verify/{trade_id}")["verified"]
        assert assistant.summary()["closed_trades"] == 3
        memories = assistant.recall()["memories"]
        assert [memory["components"]["recency"] for memory in memories] == [pytest.approx(1)] * 3
        assistant.post("/reflect/run_daily")
        for page in ("activity", "learned", "notes", "performance", "audit", f"trades/default/{after}"):
            assert browse.get(f"/{page}/").status_code == 200
        assert checkpoints.sign(desk.account.log_id).size == desk.size

    times = [entry.recorded_at for entry in desk.entries()]
    assert times == sorted(times)
