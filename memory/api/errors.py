from typing import Any

from rest_framework.exceptions import APIException, NotAuthenticated
from rest_framework.response import Response

from memory.operations.errors import error_body, explained


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if known := explained(error):
        status, body = known
        return Response(body, status, headers={"Retry-After": "5"} if status == 503 else None)
    if not isinstance(error, APIException):
        return None
    message = "Send `Authorization: Bearer TOKEN`." if isinstance(error, NotAuthenticated) else str(error.detail)
    if error.status_code == 401:
        return Response(error_body("unauthenticated", message), 401, headers={"WWW-Authenticate": "Bearer"})
    return Response(error_body(error.default_code, message), error.status_code)
