from importlib import import_module

import django_stubs_ext
from django.apps import AppConfig
from django.db.backends.signals import connection_created

# Lets Django's classes take type parameters, as in ModelAdmin[Note].
django_stubs_ext.monkeypatch()


class MemoryConfig(AppConfig):
    name = "memory"
    verbose_name = "Trading Memory"

    def ready(self) -> None:
        from memory.models.exact import register_exact_sum

        connection_created.connect(register_exact_sum)
        import_module("memory.replay.projectors")
