from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memory.admin.base import site
from memory.models import Person
from memory.words import Role


class NewPersonForm(AdminUserCreationForm[Person]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[
            "usable_password"
        ].help_text = "Without one they sign in by link: tradememory signin_link --user NAME"

    class Meta:
        model = Person
        fields = ["username", "role", "may_intervene"]


class PersonForm(forms.ModelForm[Person]):
    def clean(self) -> None:
        stays_owner = self.cleaned_data.get("role") == Role.OWNER and self.cleaned_data.get("is_active")
        other_owners = Person.objects.filter(role=Role.OWNER, is_active=True).exclude(pk=self.instance.pk)
        if not (stays_owner or other_owners.exists()):
            raise forms.ValidationError("This is the only owner. Make someone else an owner first.")


@admin.register(Person, site=site)
class PersonAdmin(UserAdmin[Any]):
    form: Any = PersonForm
    add_form = NewPersonForm
    fieldsets = [(None, {"fields": ["username", "role", "may_intervene", "is_active", "password_link"]})]
    add_fieldsets: Any = [
        (None, {"fields": ["username", "role", "may_intervene", "usable_password", "password1", "password2"]})
    ]
    list_display = ["username", "role", "is_active", "intervenes", "last_login"]
    list_filter = ["role"]
    search_fields = ["username"]
    filter_horizontal = ()

    def get_readonly_fields(self, request: HttpRequest, obj: Person | None = None) -> tuple[str, ...]:
        return ("username", "password_link") if obj else ()

    @admin.display(description="Password")
    def password_link(self, person: Person) -> SafeString:
        return format_html('<a href="../password/">{}</a>', "Change it" if person.has_usable_password() else "Set one")

    @admin.display(description="May intervene")
    def intervenes(self, person: Person) -> str:
        if person.role != Role.RISK_MANAGER:
            return ""
        return "Yes" if person.may_intervene else "No"

    def has_module_permission(self, request: HttpRequest, obj: Person | None = None) -> bool:
        return isinstance(request.user, Person) and request.user.is_owner

    has_view_permission = has_add_permission = has_change_permission = has_module_permission

    def has_delete_permission(self, request: HttpRequest, obj: Person | None = None) -> bool:
        """The ledger names people, so they are switched off and never deleted."""
        return False
