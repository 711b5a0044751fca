"""The commands, run in this process. tests/installation/test_installation.py runs the real program."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from memory.errors import TooLarge
from memory.inputs.files import read_file
from memory.models import Account, Trade
from tests.support import SAMPLES, Agent


@pytest.fixture
def run(desk):
    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue().strip()

    return run


def test_an_account_with_a_token_and_limits(run, tmp_path):
    run("account", "create", "Gold", "--currency", "eur", "--starting-balance", "5000", "--timezone", "+02:00")
    agent = Agent(run("token", "create", "scout", "--account", "gold"))
    (tmp_path / "limits.json").write_text('{"max_lot_size": 0.01}', "utf-8-sig")
    assert "Max lot size: 0.01" in run("set_limits", tmp_path / "limits.json", "--account", "gold")
    assert agent.refused() == ["max_lot_size"]
    assert (
        run("account", "list", "--json")["accounts"][1].items() >= {"currency": "EUR", "starting_balance": 5000}.items()
    )

    [listed] = run("token", "--account", "gold", "list", "--json")["tokens"]
    run("token", "revoke", listed["id"], "--account", "gold")
    agent.decide(expect=401)


def test_import_and_void(run):
    assert "Dry run" in run("import_trades", SAMPLES / "mt4.htm", "--timezone", "broker", "--dry-run")
    report = run("import_trades", SAMPLES / "mt4.htm", "--timezone", "broker", "--json")
    assert (report["recorded"], report["realized_net"]) == (4, {"USD": 1126.25})
    assert "3 trades, net 1,126.25 USD" in run("void", report["import_id"], "--reason", "wrong zone")


def test_people(run, client, monkeypatch):
    run("user", "create", "trader", "--account", "default")
    monkeypatch.setattr("sys.stdin", io.StringIO("a long and odd phrase\n"))
    run("user", "password", "trader")
    assert client.login(username="trader", password="a long and odd phrase")
    assert run("account", "remove_member", "default", "trader", "--json")["members"] == []
    assert run("signin_link", "--user", "trader", "--base-url", "https://memory.example/").startswith(
        "https://memory.example/signin/"
    )


def test_verify_fails_until_a_rebuild(run, bot):
    bot.trade(5, trade_id="a")
    Trade.objects.current().update(net_pnl=6)
    with pytest.raises(CommandError, match="default: trade 'a': net_pnl"):
        run("verify")
    run("rebuild")
    assert run("verify", "--json")["verified"]


def test_rows_from_older_projection_code_are_rebuilt_first(run, bot):
    bot.trade(5)
    Trade.objects.current().update(result="")
    Account.objects.update(projection_version=0)
    assert run("verify", "--json")["verified"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("account create default", "already exists"),
        ("account create a/b", "name must be"),
        ("account create a --timezone Mars/Base", "timezone must be"),
        ("account create a --starting-balance nan", "starting_balance must be a finite"),
        ("token create a --account none", "no account named 'none'"),
        ("token revoke none", "no token or agent"),
        ("user create OWNER", "already has that username"),
        ("signin_link --user none", "nobody named"),
        ("set_limits missing.json", "Cannot read missing.json"),
        ("import_trades .", "Cannot read"),
        ("import_trades x --origin robot", "origin must be 'manual'"),
        ("void a --reason x", "no record with the id 'a'"),
        ("void \udc80 --reason x", "surrogate"),
    ],
)
def test_a_failure_names_its_cause(run, arguments, message):
    with pytest.raises(CommandError, match=message):
        run(*arguments.split())


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(bytes(2**20 + 1))
    with pytest.raises(TooLarge, match="1 MiB"):
        read_file(tmp_path / "big", 2**20)
