"""Importing this module registers every projector."""

from django.apps import apps

import memory.accounts.facts
import memory.currencies.facts
import memory.desks.facts
import memory.evaluation.context.projectors
import memory.evaluation.projectors
import memory.journal.legacy
import memory.learning.adjustments.facts
import memory.learning.cases.facts
import memory.learning.facts
import memory.learning.period_notes
import memory.learning.reflection.facts
import memory.projectors.corrections
import memory.projectors.links
import memory.projectors.pictures
import memory.replay.epochs
import memory.risk.facts
import memory.risk.halts
import memory.risk.sign_offs  # noqa: F401
from memory.models import Projection


def projection_models() -> list[type[Projection]]:
    return [model for model in apps.get_app_config("memory").get_models() if issubclass(model, Projection)]
