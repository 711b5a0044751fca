from django.db import transaction

from memory.facts import reactions
from memory.journal.facts import OutcomeRecorded
from memory.models import Import
from tests.importers.tables import csv_of, position
from tests.support import decision, movement, outcome


def size_limit(bot):
    return bot.post("/risk/get_constraints")["max_lot_size"]


def test_a_reaction_runs_once_after_each_commit_that_holds_its_fact(
    bot, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(reactions, "_registry", {})
    monkeypatch.setattr("memory.facts.writing.transaction", transaction)
    calls = []
    reactions.reacts_to(OutcomeRecorded)(lambda account, actor: calls.append(actor.name))
    with django_capture_on_commit_callbacks(execute=True):
        bot.post("/trade/record_batch", {"records": [decision(op="record_decision", trade_id=name) for name in "ab"]})
        with transaction.atomic():
            bot.close("a")
            transaction.set_rollback(True)
        bot.post("/trade/record_batch", {"records": [outcome(name, op="record_outcome") for name in "ab"]})
        assert calls == []
    assert calls == ["scout"]


def test_no_reaction_follows_the_writes_that_are_left_to_the_jobs(bot, monkeypatch):
    monkeypatch.setattr(reactions, "_registry", {})
    calls = []
    reactions.reacts_to(OutcomeRecorded)(lambda account, actor: calls.append(account.name))
    with reactions.left_to_jobs():
        bot.trade(5)
    assert calls == []
    bot.trade(6)
    assert calls == ["default"]


def test_a_failing_reaction_fails_neither_the_write_nor_the_next_reaction(bot, monkeypatch, caplog):
    monkeypatch.setattr(reactions, "_registry", {})
    calls = []
    reactions.reacts_to(OutcomeRecorded)(lambda account, actor: 1 / 0)
    reactions.reacts_to(OutcomeRecorded)(lambda account, actor: calls.append(account.name))
    bot.trade(5)
    assert (bot.summary()["closed_trades"], calls) == (1, ["default"])
    assert "ZeroDivisionError" in caplog.text


def test_funding_that_deepens_a_drawdown_cuts_the_size_at_once(desk, bot, feed):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=1)
    bot.trade(-90, closed="2026-02-01T10:00:00Z")
    assert size_limit(bot) == 1
    feed.cash(movement("f", -20, 0))
    assert size_limit(bot) == 0.5


def test_a_void_in_memory_settings_lifts_the_cut_at_once(desk, bot, browse):
    desk.limit(max_lot_size=1)
    desk.load(csv_of(*(position(ticket, -10, day=ticket) for ticket in range(1, 5))))
    assert size_limit(bot) == 0.5
    voiding = {
        "action": "void_imports",
        "_selected_action": [Import.objects.get().pk],
        "apply": "1",
        "reason": "Wrong.",
    }
    browse.post("/admin/memory/import/", voiding)
    assert size_limit(bot) == 1


def test_a_command_reacts_too_and_loads_pandas_only_when_it_needs_it(installation, tmp_path):
    def loads_pandas(*arguments):
        process = installation.start(*arguments, PYTHONPROFILEIMPORTTIME="1")
        imports = process.communicate()[1]
        assert process.returncode == 0
        return " pandas" in imports

    (trades := tmp_path / "trades.csv").write_text(csv_of(*(position(n, -10, day=n) for n in range(1, 5))))
    (limits := tmp_path / "limits.json").write_text('{"max_lot_size": 1}')
    assert not loads_pandas("import_trades", trades, "--timezone", "UTC")
    assert not loads_pandas("verify")
    assert loads_pandas("set_limits", limits)
    installation.run("export_evidence", pack := tmp_path / "pack.txt")
    assert pack.read_text().count('"kind":"adjustment.made"') == 1
