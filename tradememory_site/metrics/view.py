from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from rest_framework.request import Request

from memory.api.authentication import MonitorToken
from memory.api.endpoint import Endpoint
from tradememory_site.metrics import traffic
from tradememory_site.metrics.state import State


class Metrics(Endpoint):
    authentication_classes = (MonitorToken,)

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(traffic.registry) + generate_latest(State()), CONTENT_TYPE_PLAIN_0_0_4)
