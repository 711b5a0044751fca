"""How the jobs, checks, connections and alerts stand. It is read from the database, so any process's work shows."""

from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.db.models import Sum
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from audit import clock
from audit.models import Failure
from memory.connections.health import health_of
from memory.installation import scheduled_backups
from memory.jobs.registry import JOBS
from memory.models import Account, AlertAddress, JobState
from memory.replay.integrity import Integrity

_STARTED_AT = clock.now()


class State(Collector):
    def collect(self) -> Iterator[Metric]:
        accounts = list(Account.objects.select_related("log"))
        yield from _jobs()
        yield from _verification(accounts)
        yield from _connections(accounts)
        yield from _alerts()
        if settings.BACKUP_ENABLED:
            made = _gauge("backup_last_success_timestamp_seconds", "When the newest scheduled backup was made.")
            made.add_metric([], _timestamp(scheduled_backups.last_made_at()))
            yield made


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"tradememory_{name}", meaning, labels=labels)


def _timestamp(moment: datetime | None) -> float:
    """Never is 0, so that a rule about an age fires for it too."""
    return moment.timestamp() if moment else 0


def _jobs() -> list[Metric]:
    labels = ("task", "account")  # Prometheus keeps the label `job` for itself
    lag = _gauge("job_lag_seconds", "How long ago the job's next run was due to start, until that run ends.", *labels)
    failing = _gauge("job_failing", "Whether its last run failed.", *labels)
    failed = _gauge("job_last_failure_timestamp_seconds", "When it last failed.", *labels)
    now = clock.now()
    for job in JOBS.values():
        if not job.is_on:
            continue
        states = {state.account_name: state for state in JobState.objects.filter(job=job.name).defer("cursor")}
        for account in job.accounts():
            own, state = [job.name, account.name], states.get(account.name)
            late = (now - state.ran_at).total_seconds() - job.seconds if state else (now - _STARTED_AT).total_seconds()
            lag.add_metric(own, max(late, 0))
            failing.add_metric(own, bool(state and state.is_failing))
            failed.add_metric(own, _timestamp(state.failed_at if state else None))
    return [lag, failing, failed]


def _verification(accounts: list[Account]) -> list[Metric]:
    entries = _gauge("ledger_entries", "Entries in the ledger.", "account")
    unchecked = _gauge("verification_unchecked_entries", "Entries that no check has reached.", "account")
    checked = _gauge("verification_last_run_timestamp_seconds", "When the last whole check ended.", "account")
    failed = _gauge("verification_failed", "Whether the account stands as failed.", "account")
    for account, integrity in Integrity.of_each(accounts).items():
        own, check = [account.name], integrity.check
        entries.add_metric(own, account.log.size)
        unchecked.add_metric(own, max(account.log.size - (check.reach if check else 0), 0))
        checked.add_metric(own, _timestamp(check.checked_at if check else None))
        failed.add_metric(own, bool(integrity.fault))
    vanished = Failure.objects.filter(cleared_at=None).exclude(log_name__in=[account.name for account in accounts])
    for failure in vanished:
        failed.add_metric([failure.log_name], 1)
    return [entries, unchecked, checked, failed]


def _connections(accounts: list[Account]) -> list[Metric]:
    labels = ("account", "connection")
    failing = _gauge("connection_failing", "Whether its last sync failed.", *labels)
    stale = _gauge("connection_stale", "Whether it has missed so many syncs that trades may be missing.", *labels)
    synced = _gauge("connection_last_success_timestamp_seconds", "When a sync last succeeded.", *labels)
    differences = _gauge("connection_differences", "Differences in the last comparison with the venue.", *labels)
    for account in accounts:
        for health in health_of(account):
            if health.is_paused or account.settings.archived:
                continue
            own = [account.name, health.name]
            failing.add_metric(own, bool(health.state.error))
            stale.add_metric(own, health.is_stale)
            synced.add_metric(own, _timestamp(health.state.succeeded_at))
            if health.comparison:
                differences.add_metric(own, len(health.comparison.differences))
    return [failing, stale, synced, differences]


def _alerts() -> list[Metric]:
    labels = ("account", "address")
    waiting = _gauge("alerts_waiting", "Alerts that are queued for the address.", *labels)
    failures = _gauge("alert_failures", "Deliveries that have failed in a row.", *labels)
    delivered = _gauge("alert_last_delivery_timestamp_seconds", "When a message was last delivered.", *labels)
    for address in AlertAddress.objects.annotate(queued=Sum("messages__count", default=0)):
        own = [address.account_name, address.name]
        waiting.add_metric(own, float(address.queued))
        failures.add_metric(own, address.failures)
        delivered.add_metric(own, _timestamp(address.delivered_at))
    return [waiting, failures, delivered]
