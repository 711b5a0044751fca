"""What every route does around its one call to a service."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response
from rest_framework.views import APIView

from memory.accounts.tokens import Caller
from memory.api.errors import ErrorReply
from memory.errors import Invalid, TooLarge
from memory.facts.actor import Right
from memory.inputs import strict_json
from memory.inputs.schema import Request

MAX_BODY_BYTES = 2**20
MAX_BATCH_BYTES = 32 * 2**20
MAX_KEY_LENGTH = 200

R = TypeVar("R", bound=Request)
View = TypeVar("View", bound=Callable[..., Any])


class AlwaysJson(BaseContentNegotiation):
    def select_parser(self, request: HttpRequest, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: HttpRequest, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    content_negotiation_class = AlwaysJson
    metadata_class = None
    max_body_bytes = MAX_BODY_BYTES

    @property
    def caller(self) -> Caller:
        return cast("Caller", self.request.auth)

    def json(self) -> Any:
        """The body, whatever its Content-Type says. No body is an empty object."""
        return strict_json.loads(self._body().strip() or b"{}")

    def json_to(self, right: Right) -> Any:
        """A caller that may not write hears that, and not what is wrong with its request."""
        self.caller.actor.require(right)
        return self.json()

    def query(self, schema: type[R]) -> R:
        return schema.parse(self.request.query_params.dict())

    def writing(self) -> dict[str, Any]:
        """The arguments that every recording service takes."""
        key = self.request.headers.get("Idempotency-Key", "").strip()
        if len(key) > MAX_KEY_LENGTH:
            raise Invalid(f"Idempotency-Key is longer than {MAX_KEY_LENGTH} characters.", field="Idempotency-Key")
        return {"account": self.caller.account, "actor": self.caller.actor, "idempotency_key": key or None}

    def _body(self) -> bytes:
        meta, most = self.request.META, self.max_body_bytes
        too_large = TooLarge(f"The body is larger than the limit of {most // 2**20} MiB.")
        length = meta.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > most:
            raise too_large
        # Django reads nothing of a body that comes in chunks, with no length.
        chunked = not length and "chunked" in self.request.headers.get("Transfer-Encoding", "").lower()
        body: bytes = (meta["wsgi.input"] if chunked else self.request._request).read(most + 1)
        if len(body) > most:
            raise too_large
        return body


def reply(body: BaseModel, status: int = 200) -> Response:
    return Response(body.model_dump(mode="json"), status)


def documented(
    name: str,
    *,
    replies: type[BaseModel],
    body: type[BaseModel] | None = None,
    query: type[BaseModel] | None = None,
    writes: bool = False,
    refusal: type[BaseModel] | None = None,
) -> Callable[[View], View]:
    """Describe a route in the OpenAPI schema with the same models that check its input and make its reply."""
    errors = [400, 401, 403] + [413] * bool(body) + [404, 409, 503] * writes
    responses = {200: replies} | dict.fromkeys(errors, ErrorReply) | ({422: refusal} if refusal else {})
    parameters = _parameters(query) if query else []
    if writes:
        description = "The same key again returns the first reply, and records nothing."
        parameters.append(OpenApiParameter("Idempotency-Key", str, "header", description=description))
    return extend_schema(operation_id=name, request=body, responses=responses, parameters=parameters)


def _parameters(model: type[BaseModel]) -> list[OpenApiParameter]:
    schema, parameters = model.model_json_schema(), []
    for name, described in schema["properties"].items():
        # A query string has no null, and its types stand alone.
        kind = described.get("anyOf", [described])[0]
        if "$ref" in kind:
            kind = schema["$defs"][kind["$ref"].rpartition("/")[2]]
        kept = {key: kind[key] for key in ("type", "enum", "minimum", "maximum") if key in kind}
        description, default = described.get("description", ""), described.get("default")
        parameters.append(OpenApiParameter(name, kept, description=description, default=default))
    return parameters
