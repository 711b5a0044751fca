from typing import Any

from rest_framework.exceptions import APIException, NotAuthenticated
from rest_framework.response import Response

from memory.errors import TooFast
from memory.operations.errors import RETRY_SECONDS, error_body, explained


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if known := explained(error):
        status, body = known
        wait = error.wait if isinstance(error, TooFast) else RETRY_SECONDS
        return Response(body, status, headers={"Retry-After": str(wait)} if status in (429, 503) else None)
    if not isinstance(error, APIException):
        return None
    message = "Send `Authorization: Bearer TOKEN`." if isinstance(error, NotAuthenticated) else str(error.detail)
    if error.status_code == 401:
        return Response(error_body("unauthenticated", message), 401, headers={"WWW-Authenticate": "Bearer"})
    return Response(error_body(error.default_code, message), error.status_code)
