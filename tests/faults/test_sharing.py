"""Several processes on one PostgreSQL database."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest

from memory.installation.backup import KEYS
from tests.support import decision

pytestmark = pytest.mark.usefixtures("postgres_only")

DECIDE = "/trade/record_decision"


def test_two_homes_with_one_key_start_at_once_and_sign_one_history(new_installation, tmp_path):
    installation = new_installation
    installation.environment |= {"TRADEMEMORY_CHECKPOINT_SECONDS": "0.05", "TRADEMEMORY_REFLECT": "0"}
    installation.run("check")  # makes the keys, and leaves the database empty
    twin = copy(installation)
    twin.home = tmp_path / "twin"
    twin.environment = installation.environment | {"TRADEMEMORY_HOME": str(twin.home)}
    twin.home.mkdir()
    for name in KEYS:
        shutil.copy(installation.home / name, twin.home)

    with ThreadPoolExecutor(8) as pool:
        tokens = list(pool.map(lambda site: site.run("token", "create", "scout"), (installation, twin)))
        with installation.serving() as one, twin.serving() as other:
            # Each decision goes to both servers at once.
            asked = [(server, {"Idempotency-Key": str(number)}) for number in range(40) for server in (one, other)]
            replies = list(pool.map(lambda ask: ask[0].call(DECIDE, decision(), tokens[0], ask[1])[1], asked))

    first = [reply for reply in replies if not reply["duplicate"]]
    assert sorted(reply["receipt"]["index"] for reply in first) == list(range(3, 43))
    assert len({reply["trade_id"] for reply in replies}) == 40
    signed = [sorted(site.home.glob("checkpoints/default/*.checkpoint")) for site in (installation, twin)]
    assert signed[0][-1].read_text() == signed[1][-1].read_text()
    brought = [part for path in signed[1] for part in ("--checkpoint", path)]
    assert installation.run("verify", *brought) == "default: verified, 43 entries"


def test_a_writer_waits_only_for_its_own_account(installation):
    installation.run("account", "create", "gold")
    held, free = (installation.run("token", "create", "scout", "--account", name) for name in ("default", "gold"))
    installation.environment |= {"TRADEMEMORY_LOCK_SECONDS": "1", "TRADEMEMORY_REFLECT": "0"}
    # The real write path, stopped just before its commit, so that it holds every lock that a write takes.
    script = f"""
import sys
from django.db import transaction
from django.test import Client
with transaction.atomic():
    client = Client(headers={{"Authorization": "Bearer {held}", "Host": "localhost"}})
    print(client.post("{DECIDE}", {decision()!r}, "application/json").status_code, flush=True)
    sys.stdin.read()
"""
    with installation.serving() as server:
        with installation.start("shell", "--verbosity", "0", "--command", script) as writer:
            assert writer.stdout.readline() == "200\n"
            assert server.call(DECIDE, decision(), free)[0] == 200
            assert server.call(DECIDE, decision(), held)[0] == 503
            writer.communicate()
        assert server.call(DECIDE, decision(), held)[0] == 200
