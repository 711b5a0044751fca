"""The tables that projectors write."""

from django.apps import apps

from memory.models import Projection


def projection_models() -> list[type[Projection]]:
    return [model for model in apps.get_app_config("memory").get_models() if issubclass(model, Projection)]
