"""The guard against DNS rebinding. The SDK's own knows no `.example.com`, so this one uses Django's rule."""

from django.http.request import split_domain_port, validate_host
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memory.operations.errors import error_body

_ADVICE = "is not allowed. Add it to TRADEMEMORY_ALLOWED_HOSTS."


class HostGuard:
    """Passes on only the requests whose Host, and Origin if there is one, `serve` would answer to."""

    def __init__(self, application: ASGIApp, hosts: list[str]) -> None:
        self.application, self.hosts = application, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self.application)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        if not self._allows(",".join(headers.getlist("host"))):
            return JSONResponse(error_body("invalid", f"This host name {_ADVICE}"), 421)
        origin = ",".join(headers.getlist("origin"))
        scheme, _, host = origin.lower().partition("://")
        if origin and "*" not in self.hosts and not (scheme in ("http", "https") and self._allows(host)):
            return JSONResponse(error_body("forbidden", f"The host name in Origin {_ADVICE}"), 403)
        return None

    def _allows(self, host: str) -> bool:
        domain, _ = split_domain_port(host)
        return bool(domain) and validate_host(domain, self.hosts)
