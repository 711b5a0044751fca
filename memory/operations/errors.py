"""The one shape of an error."""

import errno
import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from pydantic import BaseModel

from memory.errors import Problem

logger = logging.getLogger(__name__)

RETRY_SECONDS = 5

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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


def explained(error: Exception) -> tuple[int, dict[str, Any]] | None:
    """The status and the body for a failure that is no fault of ours."""
    if isinstance(error, Problem):
        return error.status, error_body(error.code, error.message, error.field)
    if is_outage(error):
        logger.error("Storage is unavailable: %s", error)
        return 503, error_body("unavailable", "The database is busy, full or unavailable. Send the request again.")
    return None


def is_outage(error: BaseException | None) -> bool:
    """A locked or lost database, or a full disk: the same request may work later."""
    is_full = isinstance(error, OSError) and error.errno in _NO_ROOM
    return is_full or isinstance(error, OperationalError | InterfaceError)
