from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django_htmx.http import HttpResponseClientRedirect

from memory.accounts.tokens import without_secrets
from memory.api import urls as api
from memory.api.authentication import HOOK_TOKEN
from memory.api.endpoint import Endpoint
from tradememory_site.second_factor import page_owed

Handler = Callable[[HttpRequest], HttpResponse]

# Plotly sets inline styles, and draws its image export through data: and blob: addresses.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def hide_tokens(get_response: Handler) -> Handler:
    """Take tokens out of the address before anything can log it, show it or redirect to it. It must come first."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path, script_name = request.path_info, request.path.removesuffix(request.path_info)
        if path.startswith("/hooks/"):
            request.META[HOOK_TOKEN] = path.removeprefix("/hooks/").strip("/ ")
            path = "/hooks/"
        # A mistyped address holds the token too.
        request.path_info = request.META["PATH_INFO"] = without_secrets(path)
        request.path = script_name + request.path_info
        request.META["QUERY_STRING"] = without_secrets(request.META.get("QUERY_STRING", ""))
        return get_response(request)

    return middleware


def security_headers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def refuse_nul(get_response: Handler) -> Handler:
    """PostgreSQL cannot even be asked about a NUL, so none gets as far as a query."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\x00" in request.path:
            raise BadRequest("The address contains a NUL character.")
        for name, values in request.GET.lists() if request.META.get("QUERY_STRING") else ():
            if any("\x00" in text for text in (name, *values)):
                raise BadRequest(f"The parameter {name[:60]!r} contains a NUL character.")
        return get_response(request)

    return middleware


def straight_to_api(get_response: Handler) -> Handler:
    """A program has no session, form or message, so its routes leave out the middleware that follows."""
    views = {
        f"/{route.pattern}": route.callback
        for route in api.urlpatterns
        if issubclass(getattr(route.callback, "cls", object), Endpoint) and not route.pattern.converters
    }

    def middleware(request: HttpRequest) -> HttpResponse:
        response: HttpResponse = views.get(request.path_info, get_response)(request)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    """Every view needs a signed-in person unless it says otherwise. The API asks for a token instead."""

    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        owed = page_owed(request) if request.user.is_authenticated else None
        if owed is None or (request.resolver_match and request.resolver_match.view_name in (owed, "signout")):
            return super().process_view(request, view_func, view_args, view_kwargs)
        if not getattr(view_func, "login_required", True):
            # A view that makes its own check, as the API's schema does, must not take this session for a person.
            request.user = AnonymousUser()
            return None
        redirect = redirect_to_login(request.get_full_path(), owed)
        return HttpResponseClientRedirect(redirect.url, status=401) if request.headers.get("HX-Request") else redirect

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        redirect = super().handle_no_permission(request, view_func)
        if not request.headers.get("HX-Request"):
            return redirect
        # htmx would swap the sign-in page into the table that it was refreshing.
        return HttpResponseClientRedirect(f"{redirect.url}&expired=1", status=401)
