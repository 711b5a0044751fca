"""What this process has counted since it started. No label holds a path or anything else that a caller chose."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from audit import lock_waits

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)  # seconds

disable_created_metrics()  # type: ignore[no-untyped-call]
registry = CollectorRegistry()
ProcessCollector(registry=registry)

running = Gauge("tradememory_requests_running", "Requests that have a thread.", ["lane"], registry=registry)
waiting = Gauge("tradememory_requests_waiting", "Requests that wait for a thread.", ["lane"], registry=registry)
_requests = Counter("tradememory_requests", "Requests that have ended.", ["lane", "status"], registry=registry)
_durations = Histogram(
    "tradememory_request_seconds", "From a request's arrival to its end.", ["lane"], buckets=_BUCKETS, registry=registry
)
_lock_waiters = Gauge("tradememory_lock_waiters", "Writers that wait for a ledger's lock.", registry=registry)
_lock_failures = Counter("tradememory_lock_failures", "Waits that ended without the lock.", registry=registry)
_lock_waits = Histogram(
    "tradememory_lock_wait_seconds", "Waits for a ledger's lock.", buckets=_BUCKETS, registry=registry
)


def count_request(lane: str, status: int, seconds: float) -> None:
    requests, durations = _series(lane, status)
    requests.inc()
    durations.observe(seconds)


@cache
def _series(lane: str, status: int) -> tuple[Counter, Histogram]:
    """Looking up labels costs more than counting."""
    return _requests.labels(lane, status), _durations.labels(lane)


def _count_wait(seconds: float, is_taken: bool) -> None:
    _lock_waits.observe(seconds)
    if not is_taken:
        _lock_failures.inc()


lock_waits.observers.append(_count_wait)
_lock_waiters.set_function(lambda: len(lock_waits.waiting))
