"""Each change is made by SQL, and each must be caught."""

import shutil
from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, models

from audit import checkpoints
from audit.errors import Fault
from memory.models import Trade
from memory.replay.differences import differences
from memory.replay.projectors import projection_models
from memory.replay.rebuild import rebuild
from memory.replay.scratch import scratch_rows
from memory.replay.transactions import replay
from memory.replay.verify import verify
from tests.importers import test_legacy
from tests.replay.tampering import rewriting, sql, undone


def another(field, value):
    if isinstance(field, models.JSONField):
        return [value]
    if isinstance(field, models.BooleanField):
        return not value
    if isinstance(field, models.DateTimeField):
        return datetime(2020, 1, 1, tzinfo=UTC)
    if isinstance(field, models.DateField):
        return date(2020, 1, 1)
    return f"{value}x" if isinstance(field, models.TextField) else (value or 0) + 1


@pytest.mark.slow
def test_an_edit_to_each_column_of_each_projection_is_named(everything, open_desk):
    test_legacy.run(everything, test_legacy.OURS)
    account, size, other = everything.account, everything.size, open_desk("other").account
    with scratch_rows() as scratch:
        replay(account, everything.entries(), using=scratch)
        for model in projection_models():
            row = model.objects.current().filter(account=account).last()
            assert not list(differences(model, account, size, scratch))
            for field in model._meta.fields[1:]:
                value = other.pk if field.name == "account" else another(field, getattr(row, field.name))
                with undone(), connection.cursor() as cursor:
                    if field.name == "account":
                        cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE account_id = %s", [other.pk])
                    statement = f'UPDATE {model._meta.db_table} SET "{field.column}" = %s WHERE id = %s'
                    cursor.execute(statement, [field.get_db_prep_save(value, connection), row.pk])
                    found = " ".join(text for _, text in differences(model, account, size, scratch))
                named = f": {field.name} is" if field.name in model.content_fields() else model._meta.verbose_name
                assert named in found, (model, field)


def entry(desk, kind, trade_id="a"):
    return next(
        one for one in desk.entries() if one.kind == kind and trade_id in map(one.body.get, ("trade_id", "cites"))
    )


def cut_at(index):
    ranges = [
        f"UPDATE {model._meta.db_table} SET valid_to = NULL WHERE valid_to >= {index}" for model in projection_models()
    ]
    rows = [f"DELETE FROM {model._meta.db_table} WHERE valid_from >= {index}" for model in projection_models()]
    log = [f'DELETE FROM audit_entry WHERE "index" >= {index}', f"UPDATE audit_log SET size = {index}"]
    sql(*rows, *ranges, *log, "DELETE FROM audit_node")


def invent(desk):
    row = desk.trade("a")
    row.pk, row.key = None, "invented"
    row.save()


def rewrite(desk):
    sql(rewriting(entry(desk, "outcome.recorded"), b'"pnl":"10"', b'"pnl":"99"'))
    rebuild(desk.account)


def reorder(desk):
    """Two trades change places in the log, with every index and hash made to fit."""
    first, second = [one for one in desk.entries() if one.kind == "trade.imported"][:2]
    swapped = [
        one.data.replace(b'"index":%d' % one.index, b'"index":%d' % other.index)
        for one, other in [(first, second), (second, first)]
    ]
    sql(rewriting(first, first.data, swapped[1]), rewriting(second, second.data, swapped[0]))
    rebuild(desk.account)


def drop(desk, trade_id):
    indexes = ", ".join(map(str, desk.trade(trade_id).entries))
    sql(f"DELETE FROM memory_trade WHERE key = '{trade_id}'", f'DELETE FROM audit_entry WHERE "index" IN ({indexes})')


def last_trade(desk):
    return Trade.objects.current().latest("valid_from")


# The change, the trade whose own check must fail, and what verify says.
MATRIX = {
    "P&L": (lambda desk: sql("UPDATE memory_trade SET net_pnl = '99' WHERE key = 'a'"), "a", "'a': net_pnl is '99'"),
    "size": (lambda desk: sql("UPDATE memory_trade SET quantity = '9' WHERE key = 'a'"), "a", "'a': quantity is"),
    "reasoning": (lambda desk: sql("UPDATE memory_trade SET reasoning = 'x' WHERE key = 'a'"), "a", "reasoning is"),
    "P&L of fills": (lambda desk: sql("UPDATE memory_trade SET net_pnl = '99' WHERE key = 'b'"), "b", "net_pnl is"),
    "a fill": (lambda desk: sql("UPDATE memory_fill SET price = '1' WHERE key = '9'"), "b", "fill '9': price is"),
    "a fill deleted": (lambda desk: sql("DELETE FROM memory_fill WHERE key = '9'"), "b", "fill '9' is missing"),
    "funding": (lambda desk: sql("UPDATE memory_cashmovement SET amount = '0' WHERE key = 'f'"), "b", "amount is"),
    "a run": (lambda desk: sql("UPDATE memory_run SET value = 7 WHERE subject = 'a'"), "a", "value is '7.0'"),
    "a run deleted": (lambda desk: sql("DELETE FROM memory_run WHERE subject = 'a'"), "a", "is missing"),
    "an event": (lambda desk: sql("UPDATE memory_decisionevent SET strategy = 'x'"), "e", "strategy is 'x'"),
    "an outcome hidden": (
        lambda desk: sql(
            "DELETE FROM memory_trade WHERE key = 'a' AND status = 'closed'",
            "UPDATE memory_trade SET valid_to = NULL WHERE key = 'a'",
        ),
        "a",
        "trade 'a' has a version",
    ),
    "an invented trade": (invent, "invented", "trade 'invented' has valid_from"),
    "a middle trade deleted": (lambda desk: sql("DELETE FROM memory_trade WHERE key = 'a'"), "a", "'a' is missing"),
    "the last trade deleted": (
        lambda desk: Trade.objects.filter(key=last_trade(desk).key).delete(),
        None,
        "is missing",
    ),
    "a middle trade and its entries": (lambda desk: drop(desk, "a"), "a", "is missing"),
    "the last trade and its entries": (
        lambda desk: cut_at(last_trade(desk).decision_index),
        "a",
        "entries are present",
    ),
    "reasoning, with its hash": (
        lambda desk: sql(rewriting(entry(desk, "decision.recorded"), b"overnight", b"afternoon")),
        "a",
        "signs; and trade 'a': reasoning is",
    ),
    "P&L, with every hash and row": (rewrite, "a", "is not the one that the kept checkpoint"),
    "reordering": (reorder, "a", "is not the one that the kept checkpoint"),
    "indexes swapped": (
        lambda desk: sql(
            *(
                f'UPDATE audit_entry SET "index" = {new} WHERE "index" = {old}'
                for old, new in [(5, -1), (6, 5), (-1, 6)]
            )
        ),
        None,
        "index is 5, but its bytes say 6",
    ),
    "everything emptied": (lambda desk: cut_at(1), None, "1 of"),
    "a tree node": (lambda desk: sql(f"UPDATE audit_node SET hash = '{'0' * 64}'"), "a", "tree node 0 at height 4"),
    "a candle": (lambda desk: sql("UPDATE memory_candle SET close = 1"), None, "candles of batch"),
}


@pytest.mark.slow
def test_the_matrix(everything, bot):
    ids = [*Trade.objects.current().values_list("key", flat=True), "e"]
    for trade_id in ids:
        verdict = bot.get(f"/audit/verify/{trade_id}")
        assert (verdict["verified"], verdict["match"], verdict["differences"]) == (True, True, [])
        assert verdict["stored_hash"] == verdict["computed_hash"] == verdict["recomputed_hash"]
        assert verdict["stored_hash"] == bot.get(f"/audit/decision-record/{trade_id}")["data_hash"]
    for name, (change, trade_id, fault) in MATRIX.items():
        with undone():
            change(everything)
            assert fault in verify(everything.account).fault, name
            if trade_id:
                verdict = bot.get(f"/audit/verify/{trade_id}")
                assert (verdict["verified"], verdict["match"]) == (False, False), name
                assert verdict["stored_hash"] is None or verdict["stored_hash"] != verdict["computed_hash"], name


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()), stderr=StringIO())
    return output.getvalue()


def test_a_rewritten_history_is_not_signed_and_once_re_signed_fails_an_outside_checkpoint(
    everything, settings, tmp_path
):
    (outside := tmp_path / "outside").write_text(run("checkpoint"))
    assert "verified" in run("verify", "--checkpoint", outside)
    rewrite(everything)
    with pytest.raises(Fault, match="is not the one"):
        checkpoints.sign(everything.account.log_id)
    shutil.rmtree(settings.CHECKPOINTS)
    run("checkpoint")
    run("verify")
    for _ in range(2):  # a new epoch does not excuse it
        with pytest.raises(CommandError, match="is not the one that the checkpoint outside signs"):
            run("verify", "--checkpoint", outside)
        run("new_epoch", "--account", "default", "--reason", "Nothing to see.")


def test_a_whole_account_removed(desk, open_desk, settings, tmp_path):
    gone = open_desk("gone")
    gone.tampered = True
    (outside := tmp_path / "outside").write_text(run("checkpoint", "--account", "gone"))
    rows = [f"DELETE FROM {model._meta.db_table} WHERE account_id = {gone.account.pk}" for model in projection_models()]
    log = gone.account.log_id
    sql(
        *rows,
        f"DELETE FROM memory_account WHERE log_id = {log}",
        f"DELETE FROM audit_entry WHERE log_id = {log}",
        f"DELETE FROM audit_log WHERE id = {log}",
    )
    with pytest.raises(CommandError, match="gone: the account is gone, though the kept checkpoint"):
        run("verify")
    shutil.rmtree(settings.CHECKPOINTS)
    with pytest.raises(CommandError, match="gone: the account is gone, though the checkpoint outside"):
        run("verify", "--checkpoint", outside)


def test_a_lost_key_and_an_edited_checkpoint_stop_signing_until_a_new_epoch(desk, bot, settings, browse):
    run("checkpoint")
    settings.SIGNING_KEY = bytes(32)
    with pytest.raises(CommandError, match=r"not signed by this key.*new_epoch"):
        run("checkpoint")
    assert bot.get("/audit/proof", expect=409)["error"]["code"] == "contradicted"
    run("new_epoch", "--reason", "The disk died.")
    assert "in epoch 2" in run("verify")
    assert "The disk died." in browse.get("/audit/").content.decode()
    latest = max(settings.CHECKPOINTS.glob("*/*"))
    latest.write_text(latest.read_text().replace("\n3\n", "\n2\n"))
    desk.tampered = True
    assert "signature does not match" in verify(desk.account).fault
