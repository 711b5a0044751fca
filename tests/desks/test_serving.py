"""The command and the job, in a real installation."""

import json

from audit import clock
from tests.currencies.conftest import table
from tests.jobs.conftest import eventually
from tests.support import decision


def after(installation, *commands):
    """Run commands in one process, since each start is slow, and return what the last one printed."""
    script = f"""
import io
from django.core.management import call_command
for command in {[[str(word) for word in command] for command in commands]}:
    call_command(*command, stdout=(printed := io.StringIO()))
print(printed.getvalue())
"""
    return installation.run("shell", "--verbosity", "0", "--command", script)


def test_a_loss_that_another_process_imports_halts_the_desk_and_a_backup_keeps_it(installation, tmp_path):
    losses, backup = tmp_path / "losses.csv", tmp_path / "backup"
    losses.write_text(table((-600, "USD", clock.now())))
    far_off = f"{(clock.now().hour + 12) % 24}:00"  # so that the test never straddles the start of a day
    token = after(
        installation,
        ["account", "create", "rome"],
        ["desk", "add", "macro", "--accounts", "default,rome", "--max-daily-loss", "500", "--day-starts", far_off],
        ["token", "create", "scout", "--account", "rome"],
    )
    with installation.serving() as server:

        def refusals():
            return server.call("/trade/record_decision", decision(), token)[1].get("violations")

        assert not refusals()
        installation.run("import_trades", losses, "--timezone", "UTC")
        assert "The desk has lost 600.00 USD" in eventually(refusals)[0]["message"]
        resumed = json.loads(
            after(installation, ["backup", backup], ["desk", "resume", "macro", "--reason=Ok", "--json"])
        )
        assert (resumed["halted"], resumed["changed"]) == (False, ["default", "rome"])
        assert not refusals()
    (desk,) = json.loads(after(installation, ["restore", backup], ["desk", "list", "--json"]))["desks"]
    assert (desk["accounts"], desk["max_daily_loss"], desk["halt"]["by"]) == (
        ["default", "rome"],
        500,
        "Trading Memory",
    )
