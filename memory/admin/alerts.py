"""Where an owner says where alerts go, and sees whether they arrive."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from memory.admin import shown_once
from memory.admin.account_page import AccountPage
from memory.admin.base import person_of, site
from memory.admin.wording import show
from memory.alerts import addresses
from memory.alerts.kinds import Kind
from memory.errors import Conflict, Invalid


class AddressForm(forms.Form):
    name = forms.CharField(help_text="Such as risk-desk. The address itself is never shown again.")
    url = forms.CharField(
        label="Address",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="An http or https address gets signed JSON. For mail or chat, give an Apprise address, such as "
        "mailtos://user:password@example.com or discord://ID/TOKEN.",
    )
    kinds = forms.MultipleChoiceField(
        label="Send",
        choices=Kind.choices,
        initial=Kind.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one kind of alert."},
    )
    all_accounts = forms.BooleanField(label="For every account, and those made later", required=False)


@site.add_page
class AlertsPage(AccountPage):
    name = "alerts"
    title = "Alerts"
    is_for_owners = True
    form: AddressForm | None = None  # one that was refused

    @method_decorator([sensitive_post_parameters(), sensitive_variables()])
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not person_of(request).is_owner:
            raise PermissionDenied
        return super().dispatch(request, *args, **kwargs)

    def content(self) -> dict[str, Any]:
        return {
            "listed": addresses.list_addresses(**self.by),
            "form": self.form or AddressForm(),
            "added": shown_once.take(self.request, self.name),
            "public_url": settings.PUBLIC_URL,
        }

    def act(self) -> str | None:
        choice, name = self.sent("do"), self.sent("address")
        if choice == "add":
            return self._add()
        if choice == "remove":
            return f"Removed {addresses.remove_address(**self.by, name=name)}."
        if choice != "test":
            raise Invalid("Press one of the buttons.")
        if error := addresses.try_address(**self.by, name=name):
            messages.error(self.request, f"The test of {name} was not delivered. {error}")
            return ""
        return f"The test of {name} was delivered."

    def _add(self) -> str | None:
        self.form = form = AddressForm(self.request.POST)
        if not form.is_valid():
            return None
        given = form.cleaned_data
        if set(given["kinds"]) == set(Kind.values):
            given["kinds"] = []
        try:
            address, secret = addresses.add_address(**self.by, **given)
        except (Invalid, Conflict) as problem:
            show(problem, form)
            return None
        if not secret:
            return f"Added {address}. Press Send a test to try it."
        shown_once.keep(self.request, self.name, {"name": address.name, "secret": secret})
        return ""
