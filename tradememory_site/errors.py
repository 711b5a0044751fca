"""Errors that no view answered: a page for people, and the API's shape for programs."""

import logging
import sys

from django.core.exceptions import BadRequest, DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from memory.errors import Busy
from memory.operations.errors import RETRY_SECONDS, error_body, is_outage

logger = logging.getLogger(__name__)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # A session that could not be saved comes as a bad request, whatever stopped it.
    cause: BaseException | None = exception
    while cause := cause and cause.__context__:
        if isinstance(cause, Exception) and is_outage(cause):
            return _unavailable(request, cause)
    message = str(exception) if isinstance(exception, BadRequest) else "The request could not be read."
    if isinstance(exception, DisallowedHost):
        message = "This host name is not allowed. Add it to TRADEMEMORY_ALLOWED_HOSTS."
    return _error(request, 400, "invalid", "That request is not valid", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "forbidden", "Not allowed", "Your role does not allow this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "The form has expired or came from another site. Go back, reload the page and try again."
    return _error(request, 403, "forbidden", "Not allowed", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "not_found", "Not found", "There is nothing here that you can see.")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, from a view or from any middleware."""
    error = sys.exception()
    if isinstance(error, Busy) or (isinstance(error, Exception) and is_outage(error)):
        return _unavailable(request, error)
    return _error(request, 500, "server_error", "Something went wrong", "The server's log has the details.")


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("Storage is unavailable: %s", error)
    message = "The database is busy, full or restarting. What was already recorded is safe. Try again in a few seconds."
    response = _error(request, 503, "unavailable", "Back in a moment", message)
    response["Retry-After"] = RETRY_SECONDS
    return response


def _error(request: HttpRequest, status: int, code: str, title: str, message: str) -> HttpResponse:
    if "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse(error_body(code, message), status=status)
    # Without the request, so that the page needs neither a session nor the database.
    return HttpResponse(render_to_string("error.html", {"title": title, "message": message}), status=status)
