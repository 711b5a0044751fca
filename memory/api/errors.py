"""The one shape of an error."""

import logging
from typing import Any

from django.db import OperationalError
from pydantic import BaseModel
from rest_framework.exceptions import APIException, NotAuthenticated
from rest_framework.response import Response

from memory.errors import Problem

logger = logging.getLogger(__name__)


class ErrorDetail(BaseModel):
    code: str
    message: str
    field: str | None


class ErrorReply(BaseModel):
    success: bool = False
    detail: str
    error: ErrorDetail


def error_body(code: str, message: str, field: str | None = None) -> dict[str, Any]:
    return ErrorReply(detail=message, error=ErrorDetail(code=code, message=message, field=field)).model_dump()


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Problem):
        return Response(error_body(error.code, error.message, error.field), error.status)
    if isinstance(error, OperationalError):
        logger.error("The database is unavailable: %s", error)
        message = "The database is busy or unavailable. Send the request again."
        return Response(error_body("unavailable", message), 503, headers={"Retry-After": "5"})
    if not isinstance(error, APIException):
        return None
    message = "Send `Authorization: Bearer TOKEN`." if isinstance(error, NotAuthenticated) else str(error.detail)
    if error.status_code == 401:
        return Response(error_body("unauthenticated", message), 401, headers={"WWW-Authenticate": "Bearer"})
    return Response(error_body(error.default_code, message), error.status_code)
