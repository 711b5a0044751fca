"""The command and the job, in a real installation."""

import json

from audit import clock
from tests.currencies.conftest import table
from tests.jobs.conftest import eventually
from tests.support import decision


def test_a_loss_that_another_process_imports_halts_the_desk_and_a_backup_keeps_it(installation, tmp_path):
    installation.run("account", "create", "rome")
    token = json.loads(installation.run("token", "create", "scout", "--account", "rome", "--json"))["token"]
    with installation.serving() as server:
        installation.run("desk", "add", "macro", "--accounts", "default,rome", "--max-daily-loss", "500", *_far_day())
        assert server.call("/trade/record_decision", decision(), token)[0] == 200
        (losses := tmp_path / "losses.csv").write_text(table((-600, "USD", clock.now())))
        installation.run("import_trades", losses, "--timezone", "UTC")

        def refusal():
            status, reply = server.call("/trade/record_decision", decision(), token)
            return reply if status == 422 else None

        assert "The desk has lost 600.00 USD" in eventually(refusal)["violations"][0]["message"]
        installation.run("backup", tmp_path / "backup")
        resumed = json.loads(installation.run("desk", "resume", "macro", "--reason", "Reviewed.", "--json"))
        assert (resumed["halted"], resumed["changed"]) == (False, ["default", "rome"])
        assert refusal() is None
    installation.run("restore", tmp_path / "backup")
    (desk,) = json.loads(installation.run("desk", "list", "--json"))["desks"]
    assert (desk["accounts"], desk["max_daily_loss"], desk["halt"]["by"]) == (["default", "rome"], 500, "runner")


def _far_day():
    """The desk's day starts half a day away, so the test never straddles it."""
    return "--day-starts", f"{(clock.now().hour + 12) % 24}:00"
