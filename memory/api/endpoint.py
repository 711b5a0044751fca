"""An operation as a route."""

from typing import Any, cast

from django.http import HttpResponse
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request as HttpRequest
from rest_framework.views import APIView

from memory.errors import TooLarge
from memory.facts.callers import Caller
from memory.inputs import strict_json
from memory.operations.base import Call, Operation
from memory.operations.errors import ErrorReply
from memory.operations.replies import RefusalReply

ANY_ROUTES_ERRORS = [400, 401, 403, 429, 503]
RETRY_AFTER = OpenApiParameter("Retry-After", int, "header", description="Seconds to wait.", response=[429, 503])


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: HttpRequest, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    content_negotiation_class = AlwaysJson
    metadata_class = None


def get(route: str, operation: Operation) -> URLPattern:
    return _route(route, operation, "get")


def post(route: str, operation: Operation, *, query: bool = False) -> URLPattern:
    """With `query`, the fields may also come in the query string."""
    return _route(route, operation, "post", query)


def _route(route: str, operation: Operation, method: str, query: bool = False) -> URLPattern:
    def read(request: HttpRequest, in_path: dict[str, str]) -> Any:
        if method == "get":
            return request.query_params.dict() | in_path
        # The body is JSON whatever its Content-Type says, and no body is an empty object.
        body = body_of(request, operation.max_bytes)
        strict_json.refuse_too_many_values(body)
        sent = strict_json.loads(body or b"{}")
        return request.query_params.dict() | sent if query and isinstance(sent, dict) else sent

    def answer(view: Endpoint, request: HttpRequest, **in_path: str) -> HttpResponse:
        caller = cast("Caller", request.auth)
        key = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip() if operation.keyed else ""
        return reply(operation(Call(caller.account, caller.actor, key or None), lambda: read(request, in_path)))

    handler = _documented(route, operation, method, query)(answer)
    view: type[Endpoint] = type(operation.name, (Endpoint,), {method: handler, "operation": operation})
    return path(route, view.as_view())


def body_of(request: HttpRequest, most: int) -> bytes:
    limit = f"{most // 2**20} MiB" if most >= 2**20 else f"{most // 2**10} KiB"
    too_large = f"The body is larger than the limit of {limit}."
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > most:
        raise TooLarge(too_large)
    # Django reads nothing of a body that comes in chunks, with no length.
    chunked = not length and "chunked" in request.headers.get("Transfer-Encoding", "").lower()
    body: bytes = (request.META["wsgi.input"] if chunked else request._request).read(most + 1)
    if len(body) > most:
        raise TooLarge(too_large)
    # MetaTrader's StringToCharArray copies the NUL that ends a string, and WebRequest sends it. UTF-16 has other NULs.
    text = body.rstrip(b"\x00")
    return (body if b"\x00" in text else text).strip()


def reply(body: BaseModel) -> HttpResponse:
    status = (422 if body.violations else 409) if isinstance(body, RefusalReply) else 200
    return HttpResponse(body.model_dump_json().encode(), "application/json", status)


def _documented(route: str, operation: Operation, method: str, query: bool) -> Any:
    """Describe a route in the OpenAPI schema with the same models that check its input and make its reply."""
    has_body = method == "post"
    errors = sorted([*ANY_ROUTES_ERRORS, 404] + [413] * has_body + [409] * bool(operation.right))
    responses = {200: operation.replies} | dict.fromkeys(errors, ErrorReply)
    parameters = [] if has_body and not query else parameters_of(operation.schema)
    parameters = [one for one in parameters if f":{one.name}>" not in route]
    if operation.keyed:
        description = "The same key again returns the first reply, and records nothing."
        parameters.append(OpenApiParameter("Idempotency-Key", str, "header", description=description))
    return extend_schema(
        operation_id=operation.name,
        description=operation.description,
        request=operation.schema if has_body else None,
        responses=responses | ({422: operation.refusal} if operation.refusal else {}),
        parameters=[*parameters, RETRY_AFTER],
    )


def parameters_of(model: type[BaseModel]) -> list[OpenApiParameter]:
    schema, parameters = model.model_json_schema(), []
    for name, described in schema.get("properties", {}).items():
        # A query string has no null, and its types stand alone.
        kind = described.get("anyOf", [described])[0]
        if "$ref" in kind:
            kind = schema["$defs"][kind["$ref"].rpartition("/")[2]]
        kept = {key: kind[key] for key in ("type", "enum", "minimum", "maximum") if key in kind}
        description, default = described.get("description", ""), described.get("default")
        required = name in schema.get("required", ())
        parameters.append(OpenApiParameter(name, kept, required=required, description=description, default=default))
    return parameters
