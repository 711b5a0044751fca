import gc
from datetime import UTC, datetime
from threading import BoundedSemaphore
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client

from audit import clock
from memory.accounts import people
from memory.accounts.accounts import NewAccount, create_account
from memory.apps import register_projectors_and_reactions
from memory.facts.actor import Actor
from memory.installation.backup import KEYS
from memory.installation.prepare import create_defaults
from memory.models import Account
from memory.operations import exports
from memory.replay.verify import verify
from tests.real_program import Installation
from tests.support import SHARED_DATA, Desk

gc.set_threshold(20_000)  # as in the server

# These vary a file or a venue's replies, and what is read goes down the write path that other tests cover.
VARIANTS = (
    "tests/importers/",
    *(f"tests/connections/test_{venue}" for venue in ("alpaca", "exchanges", "folder", "hyperliquid", "ibkr", "mt5")),
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        needs, marks = set(item.fixturenames), {mark.name for mark in item.iter_markers()}
        starts_the_program = needs & {"installation", "new_installation"}
        uses_a_database = starts_the_program or needs & {"db", "transactional_db"} or "django_db" in marks
        if starts_the_program or "chromium" in needs or "realdata" in marks:
            item.add_marker("slow")
        if not uses_a_database and "faults" not in item.path.parts:
            item.add_marker("anywhere")
        if (item.nodeid.startswith(VARIANTS) or "realdata" in marks) and "typical" not in marks:
            item.add_marker("variant")
            if uses_a_database and "parametrize" in marks:
                item.add_marker("slow")


def pytest_collection_finish():
    register_projectors_and_reactions()  # before a test can swap a registry for its own
    gc.freeze()  # what was imported lives on, so no collection need look at it


def pytest_runtest_setup(item):
    if item.get_closest_marker("realdata") and not SHARED_DATA.is_dir():
        pytest.skip(f"the broker files, which may not be redistributed, are not in {SHARED_DATA}")


@pytest.fixture(autouse=True)
def _own_checkpoints(settings, tmp_path):
    """Each test has a new database, which another's checkpoints would contradict."""
    settings.CHECKPOINTS = tmp_path / "checkpoints"


@pytest.fixture(autouse=True)
def _own_export_turns(monkeypatch):
    """The test client leaves an unread export open until it is collected, which a server never does."""
    monkeypatch.setattr(exports, "_running", BoundedSemaphore(exports.AT_ONCE))


@pytest.fixture(autouse=True)
def _react_without_a_commit(request, monkeypatch):
    """`db` keeps a whole test in one transaction, which never commits."""
    if not {"transactional_db", "live_server"} & set(request.fixturenames):
        monkeypatch.setattr("memory.facts.writing.transaction", SimpleNamespace(on_commit=lambda react: react()))


@pytest.fixture
def owner(db):
    create_defaults()
    return people.owner()


@pytest.fixture
def open_desk(owner):
    """Makes accounts. Whatever a test does to one, its rows must equal a replay of its ledger afterwards."""
    desks = []

    def make(name="default", **settings):
        actor = Actor.person(owner, "test")
        existing = Account.objects.filter(name=name).first()
        desks.append(Desk(existing or create_account(actor=actor, new=NewAccount(name=name)), actor))
        desks[-1].configure(**settings)
        return desks[-1]

    yield make
    for desk in desks:
        if not desk.tampered:
            assert verify(desk.account).fault == ""


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def bot(desk):
    return desk.agent("scout")


@pytest.fixture
def feed(desk):
    return desk.agent("relay", "feed")


@pytest.fixture
def assistant(desk):
    return desk.agent("helper", "assistant")


@pytest.fixture
def browse(owner):
    client = Client(headers={"Accept": "text/html"})
    client.force_login(owner)
    return client


@pytest.fixture
def noon():
    """The clock stands at noon UTC, so that no test straddles midnight. Ask for this fixture first."""
    moment = datetime(2026, 3, 18, 12, tzinfo=UTC)
    with clock.stopped_at(moment):
        yield moment


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """Empty tables and no keys, to copy. Migrating takes several times as long as a command."""
    with Installation(tmp_path_factory.mktemp("migrated")) as made:
        made.run("migrate")
        for name in KEYS:
            (made.home / name).unlink()
        yield made


@pytest.fixture
def installation(tmp_path, migrated):
    with Installation(tmp_path / "home", copy_of=migrated) as made:
        yield made


@pytest.fixture
def new_installation(tmp_path):
    """For a test of the first run, which makes the home and the tables."""
    with Installation(tmp_path / "home") as made:
        yield made


@pytest.fixture
def sqlite_only():
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has this")
