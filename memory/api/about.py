"""The routes that describe the service."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from memory.api.authentication import BearerToken
from memory.api.endpoint import Endpoint, reply
from memory.models import Account
from memory.operations.base import Success
from memory.operations.errors import ErrorReply


class HealthReply(Success):
    status: str = "healthy"
    service: str = "Trading Memory"
    version: str


class Health(Endpoint):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(operation_id="health", responses=HealthReply)
    def get(self, request: Request) -> HttpResponse:
        """Whether the server is up. It needs no token."""
        return reply(HealthReply(version=settings.VERSION))


class ReadyReply(Success):
    status: str = "ready"


class Ready(Endpoint):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(operation_id="ready", responses={200: ReadyReply, 503: ErrorReply})
    def get(self, request: Request) -> HttpResponse:
        """Whether the server can read its database. It needs no token."""
        Account.objects.exists()
        return reply(ReadyReply())


class IsKnown(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.successful_authenticator is not None


class Schema(SpectacularAPIView):
    # The session first: a browser is no trusted local client, and BearerToken would say so.
    authentication_classes = (SessionAuthentication, BearerToken)
    permission_classes = (IsKnown,)
    renderer_classes = [OpenApiJsonRenderer2, OpenApiJsonRenderer, OpenApiYamlRenderer]

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"
