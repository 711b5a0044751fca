from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate

from audit import triggers


def _install_triggers(using: str, **kwargs: Any) -> None:
    triggers.install(connections[using])


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        # Not in a migration: SQLite drops a table's triggers whenever a later migration remakes it.
        post_migrate.connect(_install_triggers, sender=self)
