"""Each kind of request has threads of its own, so that a kind that is stuck holds up no other."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.urls import reverse

from memory.api import hooks
from memory.api import urls as api
from memory.importers.given_files import MAX_FILE_BYTES
from memory.operations.base import MAX_BODY_BYTES
from tradememory_site.metrics import traffic
from tradememory_site.serving.threads import Threads

_MOST_UPLOAD_BYTES = 2 * MAX_FILE_BYTES  # a form may hold several files


@dataclass
class Lane:
    name: str
    threads: int
    most_requests: int  # running or waiting. One more is told to come back
    requests: int = 0
    pool: Threads = field(init=False)

    def __post_init__(self) -> None:
        self.pool = Threads(self.threads, self.name)
        traffic.running.labels(self.name).set_function(lambda: min(self.requests, self.threads))
        traffic.waiting.labels(self.name).set_function(lambda: max(self.requests - self.threads, 0))


HEALTH = Lane("health", 1, 1000)
MONITORING = Lane("monitoring", 2, 100)  # apart from HEALTH, since it waits for a database that is away
READS = Lane("reads", 4, 500)
WRITES = Lane("writes", 4, 200)
HOOKS = Lane("hooks", 2, 200)
DOWNLOADS = Lane("downloads", 4, 64)  # each keeps its thread until its last byte is taken
LANES = (HEALTH, MONITORING, READS, WRITES, HOOKS, DOWNLOADS)


class Route(NamedTuple):
    lane: Lane
    most_bytes: int
    is_of_the_api: bool = False


def _known_routes() -> dict[str, Route]:
    routes = {"/health": Route(HEALTH, MAX_BODY_BYTES)}
    for path in ("/ready", "/metrics"):
        routes[path] = Route(MONITORING, MAX_BODY_BYTES)
    for path in ("/audit/export", "/audit/export-jsonl", reverse("activity-csv"), reverse("download")):
        routes[path] = Route(DOWNLOADS, MAX_BODY_BYTES)
    for pattern in api.urlpatterns:
        if operation := getattr(getattr(pattern.callback, "cls", None), "operation", None):
            routes[f"/{pattern.pattern}"] = Route(WRITES if operation.right else READS, operation.max_bytes, True)
    return routes


_ROUTES = _known_routes()


def route_of(method: str, path: str) -> Route:
    if known := _ROUTES.get(path):
        return known
    if path.startswith("/hooks/"):
        return Route(HOOKS, hooks.MAX_BYTES, True)
    if method in ("GET", "HEAD"):
        return Route(READS, MAX_BODY_BYTES)
    return Route(WRITES, _MOST_UPLOAD_BYTES if path.startswith("/admin/") else MAX_BODY_BYTES)
