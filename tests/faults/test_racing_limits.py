"""Decisions that arrive together, at two servers on one database."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support import decision


def test_they_cannot_pass_the_open_risk_limit_between_them(installation, tmp_path):
    (limits := tmp_path / "limits.json").write_text(json.dumps({"max_open_risk_percent": 1}))
    installation.run("account", "set", "default", "--starting-balance", "100000")
    installation.run("set_limits", limits)
    token = installation.run("token", "create", "scout")
    risking_150 = decision(symbol="ACME", market="stock", lot_size=10, price=100, stop=85)

    with installation.serving() as one, installation.serving() as other, ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda at: at.call("/trade/record_decision", risking_150, token), [one, other] * 20))
        rooms = [at.call("/risk/get_constraints", {}, token)[1]["room"]["open_risk"] for at in (one, other)]

    assert sorted(status for status, _ in replies) == [200] * 6 + [422] * 34
    assert rooms == [1000 - 6 * 150] * 2
