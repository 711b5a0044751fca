import json

from tests.alerts.receiver import Receiver
from tests.faults.test_outages import connected
from tests.jobs.conftest import eventually
from tests.real_program import Server


def test_alerts_outlast_a_killed_server_a_locked_ledger_and_receivers_that_are_down(installation, tmp_path):
    installation.environment |= {"TRADEMEMORY_REFLECT": "0", "BACKTEST_ENABLED": "0", "TRADEMEMORY_LOCK_SECONDS": "1"}
    (limits := tmp_path / "limits.json").write_text('{"max_lot_size": 1}')
    installation.run("set_limits", limits)
    assert "t0ken" not in installation.run("alert", "add", "chat", "--url", "nothing://t0ken", expect=1)
    with Receiver() as hanging, Receiver() as down:
        hanging.fault_for, down.status = lambda request: "hang", 503
        for name, receiver in {"a-hanging": hanging, "down": down}.items():
            added = installation.run("alert", "add", name, "--url", f"{receiver.url}/t0ken", "--json")
            receiver.secret = json.loads(added)["secret"]

        with installation.start("serve", "--port", "0") as process:
            try:
                Server(process)
                limits.write_text('{"max_lot_size": 2}')
                installation.run("set_limits", limits)
                eventually(lambda: len(down.requests) > len(hanging.requests) > 0)
            finally:
                process.kill()
            assert "t0ken" not in process.communicate()[1]

        limits.write_text('{"max_lot_size": 3}')
        installation.run("set_limits", limits)
        with installation.serving() as server:
            with connected(installation) as other:
                other.execute("BEGIN; LOCK memory_alertaddress" if installation.cluster else "BEGIN IMMEDIATE")
                down.status = 200
                if not installation.cluster:
                    next(line for line in server.process.stderr if "Alerting" in line and "locked" in line)
                other.execute("ROLLBACK")
            eventually(lambda: len({request.headers["webhook-id"] for request in down.taken}) == 2)

    first, *_, last = down.of("loosened")
    assert [data["items"][0]["changes"] for data in (first, last)] == [["Max lot size: 1 → 2"], ["Max lot size: 2 → 3"]]
    assert down.taken[0].headers["webhook-id"] == down.requests[0].headers["webhook-id"]
    assert last["url"].startswith(f"{server.url}/audit/")
