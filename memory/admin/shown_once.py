"""Carrying a new secret across a redirect, so that reloading the page that shows it makes no second one."""

from django.http import HttpRequest

from memory.connections import keys
from memory.connections.venue import VenueError
from memory.errors import Conflict


def keep(request: HttpRequest, name: str, secrets: dict[str, str]) -> None:
    """A message would pass through a cookie. Sessions are in backups, so this one holds it encrypted."""
    try:
        request.session[f"shown once: {name}"] = keys.sealed(secrets)
    except VenueError as damage:
        raise Conflict(str(damage)) from None


def take(request: HttpRequest, name: str) -> dict[str, str]:
    """What was kept, or nothing if it has been shown."""
    try:
        return keys.opened(request.session.pop(f"shown once: {name}", ""))
    except VenueError:
        return {}
