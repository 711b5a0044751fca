"""The pages of the second factor, and what a session still owes before it may see any other."""

from contextlib import suppress
from typing import Any

import segno
from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from memory.admin import shown_once
from memory.admin.base import person_of, way_back
from memory.connections import keys
from memory.connections.venue import VenueError
from memory.errors import Conflict, Invalid, Problem, TooFast
from memory.models import SecondFactor
from memory.second_factor import factors, requiring

PASSED = "second_factor_passed"  # in the session: the stamp of the factor whose code it gave
_NEW_KEY = "second_factor_new_key"
_CODES = "recovery codes"

_form_page = require_http_methods(["GET", "HEAD", "POST"])


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}),
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if request.method == "POST" else None)


def page_owed(request: HttpRequest) -> str | None:
    """The name of the one page that a signed-in person must get through first, if there is one."""
    person = person_of(request)
    if factor := factors.factor_of(person):
        return None if request.session.get(PASSED) == factor.stamp else "second-factor-code"
    return "second-factor" if requiring.is_required_of(person) else None


@_form_page
def ask_for_code(request: HttpRequest) -> HttpResponse:
    person, form, onward = person_of(request), CodeForm(request), way_back(request) or "activity"
    factor, refusal = factors.factor_of(person), None
    if factor is None or page_owed(request) is None:
        return redirect(onward)
    if form.is_valid():
        try:
            _pass(request, factors.use_code(person=person, code=form.cleaned_data["code"]))
        except Problem as problem:
            refusal = problem
        else:
            # Someone who needed a recovery code should see how many are left, and how to move to a new phone.
            return redirect("second-factor" if factors.is_recovery_code(form.cleaned_data["code"]) else onward)
    form.fields["code"].widget.attrs["autofocus"] = True
    return _show(request, "code", form, refusal, is_unreadable=not factors.key_of(factor))


@_form_page
def set_up(request: HttpRequest) -> HttpResponse:
    factor = factors.factor_of(person_of(request))
    try:
        return _manage(request, factor) if factor else _enrol(request)
    except (VenueError, Conflict) as damage:
        return render(request, "error.html", {"title": "Nothing can be encrypted", "message": damage}, status=503)


@require_GET
def recovery_codes(request: HttpRequest) -> HttpResponse:
    codes = shown_once.take(request, _CODES).get("codes", "").split()
    return render(request, "signin/recovery_codes.html", {"codes": codes})


def _enrol(request: HttpRequest) -> HttpResponse:
    person, form, key, refusal = person_of(request), CodeForm(request), _new_key(request), None
    if form.is_valid():
        try:
            factor = factors.enrol(person=person, key=key, code=form.cleaned_data["code"])
        except Problem as problem:
            refusal = problem
        else:
            del request.session[_NEW_KEY]
            _pass(request, factor)
            return _renew_codes(request, factor)
    picture = segno.make_qr(factors.app_address(person, key)).svg_data_uri(scale=4, light="white")
    groups = [key[start : start + 4] for start in range(0, len(key), 4)]
    return _show(request, "enrol", form, refusal, picture=picture, key=" ".join(groups))


def _manage(request: HttpRequest, factor: SecondFactor) -> HttpResponse:
    person, form, choice, refusal = person_of(request), CodeForm(request), request.POST.get("do"), None
    if form.is_valid():
        try:
            if choice not in ("renew", "remove"):
                raise Invalid("Your second factor is on. Press one of the buttons to change it.")
            factors.use_code(person=person, code=form.cleaned_data["code"])
        except Problem as problem:
            refusal = problem
        else:
            return _renew_codes(request, factor) if choice == "renew" else _turn_off(request)
    left, is_unreadable = factor.recovery_codes.count(), not factors.key_of(factor)
    return _show(request, "second_factor", form, refusal, left=left, is_unreadable=is_unreadable)


def _renew_codes(request: HttpRequest, factor: SecondFactor) -> HttpResponse:
    with transaction.atomic():  # the old codes stay if the new ones cannot be shown
        shown_once.keep(request, _CODES, {"codes": " ".join(factors.renew_recovery_codes(factor))})
    return redirect("recovery-codes")


def _turn_off(request: HttpRequest) -> HttpResponse:
    person = person_of(request)
    factors.remove(person)
    update_session_auth_hash(request, person)
    if requiring.is_required_of(person):
        return redirect("second-factor")
    messages.success(request, "Your second factor is off.")
    return redirect("activity")


def _new_key(request: HttpRequest) -> str:
    """The key stays the same until a code confirms it, so that a reload does not spoil what was scanned."""
    with suppress(KeyError, VenueError):
        return keys.opened(request.session[_NEW_KEY])["key"]
    key = factors.new_key()
    request.session[_NEW_KEY] = keys.sealed({"key": key})
    return key


def _pass(request: HttpRequest, factor: SecondFactor) -> None:
    request.session.cycle_key()  # a copy of the cookie from before the code gains nothing by it
    request.session[PASSED] = factor.stamp


def _show(request: HttpRequest, page: str, form: CodeForm, refusal: Problem | None, **context: Any) -> HttpResponse:
    if refusal:
        form.add_error("code", refusal.message)
    context |= {"form": form, "is_required": requiring.is_required_of(person_of(request))}
    response = render(request, f"signin/{page}.html", context)
    if isinstance(refusal, TooFast):
        response.status_code, response["Retry-After"] = refusal.status, refusal.wait
    return response
