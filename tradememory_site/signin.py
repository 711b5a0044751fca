"""Signing in by password or by single-use link, and setting a password."""

import unicodedata
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_GET

from memory.accounts import people
from memory.models import Person
from tradememory_site import second_factor, throttle

# No username can hold a space, so bad links are counted apart from any person.
_ANY_LINK = "sign-in link"
_CAME_BY_LINK = "came_by_link"


class SignIn(views.LoginView):
    template_name = "signin/signin.html"
    http_method_names = ["get", "post", "head", "options"]  # Django would take a PUT for a POST

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Spelt as the form will spell it, or one name would have many allowances.
        username = unicodedata.normalize("NFKC", request.POST.get("username", "")[:200].strip()).upper()
        if not throttle.allow_attempt(request, username):
            return _too_many(request)
        form = self.get_form()
        if not form.is_valid():
            return self.form_invalid(form)
        throttle.forgive(request, username)
        request.session.pop(second_factor.PASSED, None)
        return self.form_valid(form)


@login_not_required
@require_GET
def by_link(request: HttpRequest, secret: str) -> HttpResponse:
    # A good link always works: it cannot be guessed, and it is the way back in for someone locked out.
    if person := people.use_link(secret):
        login(request, person)
        request.session.pop(second_factor.PASSED, None)
        request.session[_CAME_BY_LINK] = True
        return redirect("activity")
    if not throttle.allow_attempt(request, _ANY_LINK):
        return _too_many(request)
    return render(request, "signin/link_spent.html", status=403)


class SetPassword(views.PasswordChangeView):
    template_name = "signin/password.html"
    success_url = reverse_lazy("activity")

    def get_form_class(self) -> Any:
        """Someone who came by a link has no password yet, or has forgotten it."""
        has_one = isinstance(self.request.user, Person) and self.request.user.has_usable_password()
        return PasswordChangeForm if has_one and not self.request.session.get(_CAME_BY_LINK) else SetPasswordForm

    def form_valid(self, form: Any) -> HttpResponse:
        self.request.session.pop(_CAME_BY_LINK, None)
        messages.success(self.request, "Your password is set.")
        return super().form_valid(form)


def _too_many(request: HttpRequest) -> HttpResponse:
    seconds = int(throttle.WINDOW.total_seconds())
    response = render(request, "signin/throttled.html", {"minutes": seconds // 60}, status=429)
    response.headers["Retry-After"] = str(seconds)
    return response
