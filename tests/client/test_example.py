import subprocess
import sys
from datetime import timedelta

import pytest

from tests.client.relay import WITH_THE_CLIENT
from tests.real_program import TIMEOUT
from tests.support import ROOT, START, decision
from tradememory_client import Client, Rejected

pytestmark = pytest.mark.slow

FLAT = "100,101,99,100"
# A breakout at 102 is held for eight candles, to 105. One at 107 gaps through its stop of 99, and leaves at 97.
PRICES = [FLAT] * 12 + ["100,102,100,102"] + ["102,105,102,105"] * 8 + ["105,107,105,107"] + ["97,98,96,97"] * 9


@pytest.fixture
def walk(tmp_path):
    def run(url, token, prices=None, expect=0, options=()):
        command = [sys.executable, ROOT / "examples" / "agent.py", "--url", url, *options]
        if prices:
            rows = [f"{START + timedelta(hours=hour)},{row}" for hour, row in enumerate(prices)]
            (tmp_path / "candles.csv").write_text("\n".join(["Time,Open,High,Low,Close", *rows]))
            command += ["--csv", "candles.csv", "--symbol", "ACME"]
        environment = WITH_THE_CLIENT | {"TRADEMEMORY_TOKEN": token}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
        assert done.returncode == expect, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if expect else done.stdout + done.stderr

    return run


def test_the_example_and_the_client_against_the_real_server(installation, walk, tmp_path):
    token = installation.run("token", "create", "example")
    with installation.serving() as server:
        client = Client(server.url, token, spool=tmp_path / "spool")
        for _ in range(2):
            walk(server.url, token, PRICES)
            trades = client.get("/activity/list", mode="backtest")["items"]
            assert [one["net_pnl"] for one in trades] == [-100, 30]

        printed = walk(server.url, token).splitlines()
        assert printed
        assert len(printed) == len(client.get("/activity/list", mode="backtest", symbol="EXAMPLE")["items"])
        assert client.get("/activity/list")["items"] == []

        # The server hangs up on such a body. Taken for an outage, it would hold up the spool for ever.
        with pytest.raises(Rejected, match="larger than the limit"):
            client.record_decision(**decision(reasoning="x" * 20_000_000))


def test_the_example_obeys_the_limits(relay, desk, bot, walk):
    desk.limit(max_lot_size=2)
    walk(relay.url, bot.token, PRICES)
    assert bot.shown("net_pnl", mode="backtest") == [6, -20]

    desk.limit(restricted_strategies=["Breakout"])
    assert "skipped: " in walk(relay.url, bot.token, PRICES)


def test_the_brief_puts_the_example_off_a_losing_setup_in_its_own_run_alone(relay, bot, walk):
    # One breakout a day, at the same hour, which is stopped out by the next candle.
    losing = ([FLAT] * 12 + ["100,102,100,102", "100,101,98,100"] + [FLAT] * 10) * 24
    walk(relay.url, bot.token, losing, options=["--no-brief"])
    assert walk(relay.url, bot.token, losing).count("skipped: ") == 3
    compared = bot.get("/performance/compare", by="run", mode="backtest")["items"]
    assert [(one["name"], one["n"]) for one in compared] == [("ACME-without-brief", 24), ("ACME-with-brief", 21)]
    third = bot.shown("trade_id", run="ACME-with-brief")[2]
    assert bot.get("/trade/get_reflection", trade_id=third)["confidence"] == 0.25  # no win in two: (0 + 1) / (2 + 2)


def test_the_example_stops_with_a_reason(relay, bot, walk):
    assert "unknown, revoked or expired" in walk(relay.url, "mistyped", expect=1)
    assert "Line 3 of candles.csv" in walk(relay.url, bot.token, [FLAT, "100,high,99,100"], expect=1)
    relay.go_away()
    assert "did not answer" in walk(relay.url, bot.token, expect=1)
