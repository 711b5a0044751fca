from functools import cache
from importlib import import_module

import django_stubs_ext
from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate

# Lets Django's classes take type parameters, as in ModelAdmin[Note].
django_stubs_ext.monkeypatch()

# Raise this with any change to what a projector writes. The next start then rebuilds every account.
PROJECTION_VERSION = 5

# Every module that has a projector. Where a fact has several, they run in this order.
PROJECTORS = (
    "memory.accounts.facts",
    "memory.currencies.facts",
    "memory.desks.facts",
    "memory.risk.facts",
    "memory.risk.halts",
    "memory.risk.sign_offs",
    "memory.journal.legacy",
    "memory.projectors.executions",
    "memory.projectors.splits",
    "memory.projectors.trades",
    "memory.projectors.corrections",
    "memory.projectors.links",
    "memory.projectors.pictures",
    "memory.evaluation.context.projectors",
    "memory.evaluation.projectors",
    "memory.learning.facts",
    "memory.learning.adjustments.facts",
    "memory.learning.cases.facts",
    "memory.learning.period_notes",
    "memory.learning.reflection.facts",
    "memory.replay.epochs",
    "memory.connections.facts",
)
# Rates come first, so that limits adapt with them in place.
REACTIONS = ("memory.jobs.rates", "memory.learning.adjustments.reactions")


@cache
def register_projectors_and_reactions() -> None:
    """Every write, and every reading of a fact, calls this first. A command that does neither starts sooner."""
    for name in (*PROJECTORS, *REACTIONS):
        import_module(name)


class MemoryConfig(AppConfig):
    name = "memory"
    verbose_name = "Trading Memory"

    def ready(self) -> None:
        from memory.models.exact import register_exact_sum
        from memory.models.planning import fix_statistics

        post_migrate.connect(fix_statistics, sender=self)
        connection_created.connect(register_exact_sum)
