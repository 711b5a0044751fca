import sqlite3
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks

from tradememory_site import old_sqlite


class SiteConfig(AppConfig):
    name = "tradememory_site"

    def ready(self) -> None:
        checks.register(check_sqlite, deploy=True)


def check_sqlite(**options: Any) -> list[checks.CheckMessage]:
    """It is no warning, because the installation is safe as long as no other program writes to the file."""
    if settings.DATABASES["default"]["ENGINE"] != old_sqlite.__name__:
        return []
    message = (
        f"SQLite {sqlite3.sqlite_version} has a rare race between a write and a WAL checkpoint, which can damage the "
        "database. Trading Memory keeps its own connections clear of it, and cannot do so for other programs."
    )
    hint = "Let no other program write to or checkpoint db.sqlite3 meanwhile, or use SQLite 3.51.3 or PostgreSQL."
    return [checks.Info(message, hint, id="tradememory.I001")]
