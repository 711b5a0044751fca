"""Who a request comes from. A token fixes the account, so no route takes one as a parameter."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http.request import split_domain_port
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from memory.accounts.names import account_named
from memory.accounts.tokens import caller_with
from memory.errors import Forbidden
from memory.facts.actor import HOOK, METRICS, TRUSTED_LOCAL, Actor
from memory.facts.callers import Caller
from memory.operations import rates
from memory.words import TokenKind

HOOK_TOKEN = "tradememory.hook_token"  # noqa: S105 (its key in request.META)

# A browser or a proxy adds one of these, and either could be acting for a stranger.
_RELAYED = ("origin", "sec-fetch-site", "forwarded", "x-forwarded-", "x-real-ip", "via")


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Caller] | None:
        if request.META.get("HTTP_AUTHORIZATION"):
            caller = _bearer(request, "api")
            if caller is None:
                raise AuthenticationFailed(
                    "The bearer token is unknown, revoked or expired, or is for /hooks/ only or /metrics only."
                )
        elif settings.TRUST_LOCAL:
            caller = _local_caller(request, *settings.TRUST_LOCAL)
        else:
            return None
        return _admitted(caller)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HookToken(BearerToken):
    """The token that came in the address, which middleware has since taken out of it."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, Caller]:
        if settings.SECURE_SSL_REDIRECT and not request.is_secure():
            raise Forbidden("This address takes only HTTPS. A redirect would have to repeat the token.")
        caller = caller_with(request.META.get(HOOK_TOKEN, ""), HOOK)
        if caller is None:
            raise AuthenticationFailed("The token in the address is unknown, revoked or expired, or is no hook token.")
        return _admitted(caller)


class MonitorToken(BearerToken):
    """`--trust-local` does not stand in for it, because metrics cover every account."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, Caller]:
        caller = _bearer(request, METRICS)
        if caller is None:
            raise AuthenticationFailed("Send the bearer token of a monitor. An owner makes one in Memory settings.")
        return _admitted(caller)


def _bearer(request: Request, via: str) -> Caller | None:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    return caller_with(token.strip(), via) if scheme.lower() == "bearer" else None


def _admitted(caller: Caller) -> tuple[AnonymousUser, Caller]:
    rates.spend(caller)
    if caller.archived:
        raise Forbidden("This token's account is archived.", code="archived")
    return AnonymousUser(), caller


def _local_caller(request: Request, account: str, agent: str) -> Caller:
    host, _ = split_domain_port(request.get_host())
    is_direct = not any(name.lower().startswith(_RELAYED) for name in request.headers)
    if not (is_direct and _is_loopback(host) and _is_loopback(request.META.get("REMOTE_ADDR", ""))):
        raise AuthenticationFailed("A request from a browser, a proxy or another machine needs a token.")
    named = account_named(account)
    return Caller(named, Actor(agent, TokenKind.BOT, TRUSTED_LOCAL), named.settings.archived)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


class HasToken(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Caller)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}
