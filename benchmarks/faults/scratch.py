"""An installation that can be thrown away, and its processes."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

MANAGE = Path(__file__).parents[2] / "manage.py"
PATIENCE = 600  # seconds


class Broken(Exception):
    """A promise was not kept."""


def require(is_kept: object, otherwise: str) -> None:
    if not is_kept:
        raise Broken(otherwise)


class Site:
    def __init__(self, folder: Path, url: str | None) -> None:
        self.folder, self.url = folder, url
        ours = {name: value for name, value in os.environ.items() if not name.startswith("TRADEMEMORY_")}
        self.environment = ours | {
            "TRADEMEMORY_HOME": str(folder / "home"),
            "DATABASE_URL": url or "",
            "TRADEMEMORY_CHECKPOINT_SECONDS": "0.2",  # so that some kills land in signing
            # With nothing else appending, each entry must be one of the clients' writes.
            "BACKTEST_ENABLED": "0",
            "TRADEMEMORY_REFLECT": "0",
        }

    @contextmanager
    def started(self, *arguments: object) -> Iterator["subprocess.Popen[str]"]:
        """On leaving, the command and its workers get SIGKILL."""
        command = [sys.executable, str(MANAGE), *map(str, arguments)]
        with (
            (self.folder / "errors").open("a") as errors,
            subprocess.Popen(  # noqa: S603
                command, env=self.environment, text=True, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            ) as process,
        ):
            try:
                yield process
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    @property
    def errors(self) -> str:
        return (self.folder / "errors").read_text()[-2000:]

    def finish(self, process: "subprocess.Popen[str]") -> str:
        output, _ = process.communicate(timeout=PATIENCE)
        require(process.returncode == 0, f"a command failed: {self.errors}")
        return output.strip()

    def run(self, *arguments: object) -> str:
        with self.started(*arguments) as process:
            return self.finish(process)

    def verified(self) -> int:
        """The number of entries, once `verify` has passed."""
        return int(json.loads(self.run("verify", "--json"))["accounts"][0]["entries"])

    def runs_recorded(self) -> int:
        statement = "SELECT COUNT(*) FROM memory_run"
        if self.url:
            return int(_on_postgres(self.url, statement)[0][0])
        with closing(sqlite3.connect(self.folder / "home" / "db.sqlite3")) as database:
            return int(database.execute(statement).fetchone()[0])

    def is_writing(self) -> bool:
        """Whether a transaction holds the account's log."""
        if self.url:
            return not _on_postgres(self.url, "SELECT 1 FROM audit_log FOR UPDATE SKIP LOCKED")
        with closing(sqlite3.connect(self.folder / "home" / "db.sqlite3", timeout=0)) as database:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        return False


@contextmanager
def scratch() -> Iterator[Site]:
    """With DATABASE_URL, in a new database beside the one that it names."""
    with ExitStack() as stack:
        folder, url = stack.enter_context(tempfile.TemporaryDirectory(prefix="tradememory-faults-")), None
        if cluster := os.environ.get("DATABASE_URL"):
            name = f"tradememory_faults_{uuid4().hex}"
            _on_postgres(cluster, f"CREATE DATABASE {name}")
            stack.callback(_on_postgres, cluster, f"DROP DATABASE {name} WITH (FORCE)")
            url = urlsplit(cluster)._replace(path=f"/{name}").geturl()
        yield Site(Path(folder), url)


def _on_postgres(url: str, statement: str) -> list[Any]:
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
