"""What every command does first, so that nobody has to set up or upgrade by hand.

Most starts find nothing to do, so what does the work is imported only when there is some.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import iter_modules

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from memory.accounts import people
from memory.accounts.names import DEFAULT_ACCOUNT
from memory.apps import PROJECTION_VERSION
from memory.facts.actor import Actor
from memory.installation.backup import safety_backup
from memory.installation.copying import executor_for, newer_release
from memory.installation.first_tables import create_tables
from memory.models import Account, JobState, Person
from memory.words import Role

Say = Callable[[str], None]

_PREPARING = 0x746D656D  # names our advisory lock


def prepare(say: Say) -> None:
    with alone():
        if connection.vendor == "sqlite" and "mode=memory" not in str(connection.settings_dict["NAME"]):
            _open_sqlite()
        _migrate(say)
        create_defaults()
        for account in Account.objects.exclude(projection_version=PROJECTION_VERSION):
            if account.projection_version > PROJECTION_VERSION:
                raise newer_release()
            from memory.replay.rebuild import rebuild

            say(f"Rebuilding {account} from its ledger for this release.")
            rebuild(account)
        _archive_half_samples(say)


@contextmanager
def alone() -> Iterator[None]:
    """Every other command that starts meanwhile waits for the end of this block."""
    with FileLock(settings.HOME / "prepare.lock"), _alone_in_the_database():
        yield


@contextmanager
def _alone_in_the_database() -> Iterator[None]:
    """Servers that share PostgreSQL may each have a home, and then the file lock does not keep them apart."""
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL lock_timeout = 0")  # another's upgrade takes as long as it takes
        cursor.execute("SELECT pg_advisory_lock(%s)", [_PREPARING])
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_PREPARING])


def create_defaults() -> None:
    if Account.objects.exists():
        return
    from memory.accounts.accounts import NewAccount, create_account

    with transaction.atomic():
        if not Person.objects.filter(role=Role.OWNER).exists():
            people.create_person(username="owner", role=Role.OWNER)
        create_account(actor=Actor.person(people.owner(), "setup"), new=NewAccount(name=DEFAULT_ACCOUNT))


def _archive_half_samples(say: Say) -> None:
    """A server holds this lock while it writes a sample, so one that is not whole by now was cut short."""
    for account in Account.objects.filter(name__in=JobState.half_written().values("account_name")):
        if not account.settings.archived:
            from memory.accounts.accounts import configure_account

            configure_account(account=account, actor=Actor.person(people.owner(), "setup"), changes={"archived": True})
            say(f"The sample account {account} was left half written, and is now archived.")


def _open_sqlite() -> None:
    path = Path(connection.settings_dict["NAME"])
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode
    # The mode stays with the file. It is set here, under the lock, because switching to it does not wait.
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA journal_mode=WAL")


def _has_applied_just_our_migrations() -> bool:
    """Comparing their names spares most starts the loading of every migration."""
    folders = {app.label: Path(app.path, "migrations") for app in apps.get_app_configs()}
    ours = {(label, module.name) for label, folder in folders.items() for module in iter_modules([str(folder)])}
    return ours == MigrationRecorder(connection).applied_migrations().keys()


def _migrate(say: Say) -> None:
    if _has_applied_just_our_migrations():
        return
    executor = executor_for(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    tables = connection.introspection.table_names()
    if connection.vendor == "sqlite" and not tables:
        create_tables(executor)
        return
    if Account._meta.db_table in tables:
        say(f"Upgrading the database. A backup is in {safety_backup('upgrade')}.")
    call_command("migrate", interactive=False, verbosity=0)
