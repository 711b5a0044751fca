"""`serve --demo` answers before its sample is whole, so a half sample must never pass for a whole one."""

import json
from contextlib import nullcontext

import pytest

from memory.accounts.accounts import configure_account
from memory.accounts.names import account_named
from memory.demo.seed import adding_the_sample
from memory.errors import Conflict
from memory.installation.prepare import prepare
from memory.models import Account, Trade
from tests.support import text_of

pytestmark = pytest.mark.slow

NOTICE = "The sample account demo is only half written."


class Killed(BaseException):
    pass


def no_bar(description, total):
    return nullcontext(lambda: None)


def kill_half_way(actor):
    with pytest.raises(Killed), adding_the_sample(actor, print, no_bar):
        raise Killed


def test_a_sample_that_was_cut_short_says_so_and_is_replaced(noon, desk, browse):
    kill_half_way(desk.actor)
    trade = Trade.objects.current().filter(account__name="demo").first()
    for path in ("/activity/", "/performance/", "/audit/overview/", "/admin/", trade.get_absolute_url()):
        assert NOTICE in text_of(browse.get(path)), path
    for path in ("/activity/export.csv?account=demo", "/audit/download/?account=demo&format=pack"):
        assert browse.get(path).status_code == 409
    with pytest.raises(Conflict, match="half written"):
        account_named("demo")

    said = []
    prepare(said.append)
    prepare(said.append)
    assert said == ["The sample account demo was left half written, and is now archived."]
    assert browse.get("/activity/?account=demo").status_code == 404

    kill_half_way(desk.actor)
    assert Trade.objects.filter(account__name="demo-2").exists()


def test_the_story_stops_once_something_else_has_written_to_the_sample(noon, desk, browse):
    said = []
    with adding_the_sample(desk.actor, said.append, no_bar):
        demo = Account.objects.get(name="demo")
        configure_account(account=demo, actor=desk.actor, changes={"starting_balance": 1})
        last_index = demo.last_index

    assert demo.last_index == last_index
    assert said[-1] == "Something else wrote to demo, so the sample stays half written."
    assert NOTICE in text_of(browse.get("/activity/"))


def test_a_command_waits_until_the_sample_is_whole(installation):
    installation.environment |= {"BACKTEST_ENABLED": "0", "TRADEMEMORY_REFLECT": "0", "TRADEMEMORY_VERIFY": "0"}
    with installation.serving("--demo"):
        listed = json.loads(installation.run("token", "list", "--account", "demo", "--json"))

    assert len(listed["tokens"]) == 4
