"""Each job gets a thread. One more thread saves their state, so that no job waits for a lock to do so."""

import logging
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db import Error as DatabaseError
from django.db import connections

from audit import clock
from memory.jobs.registry import ALARMS, JOBS, Job
from memory.models import JobState

logger = logging.getLogger(__name__)

_SAVE_SECONDS = 1
_WATCH_SECONDS = 1
_LONGEST_ERROR = 1000


def start_jobs(*, in_worker: bool) -> None:
    Scheduler().start(job for job in JOBS.values() if job.in_worker == in_worker)


class Scheduler:
    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._unsaved: dict[tuple[str, str], dict[str, Any]] = {}  # fields of JobState, by job and account
        self._logged: dict[str, str] = {}

    def start(self, jobs: Iterable[Job]) -> None:
        """Run each job that is switched on: now, and again whenever its interval has passed since it ended."""
        for job in jobs:
            if job.is_on:
                self._repeat(job.name, partial(self.run, job), job.seconds)
                if job.watch:
                    self._repeat(f"{job.name}'s watch", job.watch, _WATCH_SECONDS, reconnects=False)
        self._repeat("Saving the jobs' state", self.save, _SAVE_SECONDS)

    def run(self, job: Job) -> None:
        for account in job.accounts():
            stored = JobState.objects.filter(job=job.name, account_name=account.name).first()
            cursor = stored.cursor if stored else {}
            error = self._attempt(f"{job.name} {account.name}", partial(job.work, account, cursor))
            self._note(job, account.name, error, cursor=cursor)
        for name, error in job.lost_accounts().items():
            logger.error("%s %s failed: %s", job.name, name, error)
            self._note(job, name, error)

    def save(self) -> None:
        for job, name in list(self._unsaved):
            with self._guard:
                fields = self._unsaved.pop((job, name))
            try:
                JobState.objects.update_or_create(job=job, account_name=name, defaults=fields)
            except Exception:
                with self._guard:  # it waits for the next try, behind the others
                    self._unsaved[job, name] = fields | self._unsaved.get((job, name), {})
                raise

    def _note(self, job: Job, name: str, error: str, **fields: Any) -> None:
        fields |= {"ran_at": clock.now(), "is_failing": bool(error)}
        if error:
            storable = error.encode(errors="replace").decode().replace("\0", "?")
            fields |= {"error": storable[:_LONGEST_ERROR], "failed_at": fields["ran_at"]}
        with self._guard:
            self._unsaved[job.name, name] = self._unsaved.get((job.name, name), {}) | fields

    def _repeat(
        self, title: str, work: Callable[[], list[str] | None], seconds: float, *, reconnects: bool = True
    ) -> None:
        alarm = ALARMS[title]

        def loop() -> None:
            while True:
                alarm.clear()
                if self._attempt(title, work) or reconnects:
                    connections.close_all()  # so that a restarted database does not leave this thread a dead connection
                alarm.wait(seconds)

        threading.Thread(target=loop, name=title, daemon=True).start()

    def _attempt(self, title: str, work: Callable[[], list[str] | None]) -> str:
        """Return what went wrong, if anything. An error that repeats is logged once."""
        bug = None
        try:
            error = "\n".join(work() or [])
        except DatabaseError as outage:
            error = f"The database failed: {outage}"
        except Exception as raised:
            error, bug = f"{type(raised).__name__}: {raised}", raised
        if error and error != self._logged.get(title):
            logger.error("%s failed: %s", title, error[:_LONGEST_ERROR], exc_info=bug)
        self._logged[title] = error
        return error
