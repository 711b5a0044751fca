from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST

from memory.accounts import people
from memory.admin import shown_once
from memory.admin.base import site
from memory.admin.lists import CarryingList
from memory.errors import Conflict, Problem
from memory.models import Person
from memory.second_factor import factors, requiring
from memory.words import Role


class NewPersonForm(AdminUserCreationForm[Person]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["usable_password"].help_text = "Without one, they sign in by a link that you make under People."

    class Meta:
        model = Person
        fields = ["username", "role", "may_intervene", "needs_second_factor"]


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
    fieldsets = [
        (None, {"fields": ["username", "role", "may_intervene", "is_active", "needs_second_factor"]}),
        ("Signing in", {"fields": ["password_link", "signin_link"]}),
    ]
    add_fieldsets: Any = [(None, {"fields": [*NewPersonForm.Meta.fields, "usable_password", "password1", "password2"]})]
    list_display = ["username", "role", "is_active", "intervenes", "factor", "last_login", "signin_link"]
    list_select_related = ["second_factor"]
    list_filter = ["role"]
    search_fields = ["username"]
    filter_horizontal = ()
    actions = ["reset_second_factor"]
    change_list_template = "admin/people.html"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.set_policy))
        return [
            path("second-factor/", view, name="second_factor_policy"),
            path("<id>/signin-link/", self.admin_site.admin_view(self.link_view), name="signin_link"),
            *super().get_urls(),
        ]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[CarryingList]:
        return CarryingList

    def link_view(self, request: HttpRequest, id: str) -> HttpResponse:
        if not self.has_module_permission(request):
            raise PermissionDenied
        if (person := self.get_object(request, id)) is None:
            raise Http404
        name = f"sign-in link {person.pk}"
        if request.method == "POST":
            try:
                link = request.build_absolute_uri(reverse("signin-link", args=[people.create_link(person)]))
                shown_once.keep(request, name, {"link": link})
            except Problem as problem:
                messages.error(request, problem.message)
            return redirect(request.get_full_path())
        minutes = people.LINK_LIFETIME // timedelta(minutes=1)
        context = {"title": f"Sign-in link for {person}", "person": person, "minutes": minutes}
        shown = shown_once.take(request, name)
        return render(request, "admin/signin_link.html", self.admin_site.each_context(request) | context | shown)

    @admin.display(description="Sign-in link")
    def signin_link(self, person: Person) -> str:
        if not person.is_active:
            return "Switched off"
        return format_html('<a href="{}">Make one…</a>', reverse("admin:signin_link", args=[person.pk]))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"everyone_needs_one": requiring.is_required_of_everyone()})

    def set_policy(self, request: HttpRequest) -> HttpResponse:
        if not self.has_module_permission(request):
            raise PermissionDenied
        if (choice := request.POST.get("do")) in ("require", "waive"):
            requiring.require_of_everyone(required=choice == "require")
        else:
            messages.error(request, "Press one of the buttons.")
        return redirect("admin:memory_person_changelist")

    @admin.action(description="Reset the second factor of the selected people", permissions=["change"])
    def reset_second_factor(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        for person in queryset:
            if person == request.user:
                messages.error(request, "Turning off your own needs a code. Choose Second factor under your name.")
                continue
            try:
                factors.remove(person)
            except Conflict as problem:
                messages.error(request, problem.message)
            else:
                messages.success(request, f"{person} no longer has a second factor, and is signed out everywhere.")

    @admin.display(description="Second factor")
    def factor(self, person: Person) -> str:
        return requiring.state_of(person).capitalize()

    def get_readonly_fields(self, request: HttpRequest, obj: Person | None = None) -> tuple[str, ...]:
        return ("username", "password_link", "signin_link") if obj else ()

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
