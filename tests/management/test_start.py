"""What a new process loads. In the tests' own process everything has been imported already."""

import json
import subprocess
import sys

import pytest

from tests.real_program import ROOT, TIMEOUT

pytestmark = pytest.mark.slow

LIST_TOKENS = """
import json, sys
from tradememory_site.cli import main

sys.argv = ["tradememory", "token", "list"]
main()
"""

REGISTERED = """
import importlib, pkgutil
import memory
import memory.evaluation.projectors  # ahead of its turn
from memory.accounts import people
from memory.facts import base, reactions
from memory.facts.actor import Actor, Right
from memory.models import Account

def registered():
    projectors = {kind: [one.__name__ for one in own] for (kind, _), (_, own) in base._registry.items()}
    return {"projectors": projectors, "reactions": [one.__name__ for one in reactions._registry]}

account, before = Account.objects.get(), registered()
%s
for module in pkgutil.walk_packages(memory.__path__, "memory."):
    importlib.import_module(module.name)
print(json.dumps([before, in_use, registered()]))
"""

WRITE = """
from memory.facts.writing import writing

with writing(account, Actor.person(people.owner(), "command"), Right.MANAGE):
    in_use = registered()
"""

READ_A_FACT = """
from audit import ledger

base.fact_of(*ledger.read(account.log_id, [0]))
in_use = registered()
"""


def printed_by(script, installation):
    installation.run("token", "list")  # the first run writes the default account
    printed = subprocess.check_output(
        [sys.executable, "-c", LIST_TOKENS + script], cwd=ROOT, env=installation.environment, timeout=TIMEOUT
    )
    return json.loads(printed.splitlines()[-1])


def test_a_command_that_only_lists_loads_no_heavy_library(installation):
    loaded = printed_by("print(json.dumps(list(sys.modules)))", installation)

    assert "memory.management.commands.token" in loaded
    assert {"numpy", "pandas", "rich", "snowballstemmer", "clevercsv", "pydantic", "rest_framework"}.isdisjoint(loaded)
    assert "memory.migrations.0001_initial" not in loaded


@pytest.mark.parametrize("first_use", [WRITE, READ_A_FACT], ids=["write", "read"])
def test_every_projector_and_reaction_is_registered_before_a_fact_is_used(installation, first_use):
    before, in_use, in_all = printed_by(REGISTERED % first_use, installation)

    assert before["projectors"] != in_use["projectors"] == in_all["projectors"]
    assert in_use["projectors"]["prices.voided"] == ["_withdraw", "_void_batch"]
    # The last one wakes a job, so it comes with the jobs, which only a server has.
    assert [*in_use["reactions"], "score_an_upload"] == in_all["reactions"]
    assert in_use["reactions"][0] == "rate_new_money"
