from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from memory.admin.base import FactAdmin, actor_of, checked, site, some_of
from memory.admin.fields import RowsField
from memory.admin.numbers import NumberField
from memory.admin.wording import show
from memory.amounts import counted, plain
from memory.errors import Invalid
from memory.evaluation.evaluators.registry import evaluators
from memory.evaluation.methodologies import MethodologyInput, save_methodology
from memory.evaluation.profiles import ProfileInput, ProfileName, checked_profile, save_profile
from memory.evaluation.promotion import delegate, promote, promote_delegated
from memory.models import Account, Methodology, Profile
from memory.words import Market


def _is_taken(form: forms.ModelForm[Any], key: str) -> bool:
    rows = type(form.instance).objects.current()
    return not form.instance.pk and rows.filter(account=form.cleaned_data["account"], key=key).exists()


class MethodologyForm(forms.ModelForm[Methodology]):
    class Meta:
        widgets = {"name": forms.TextInput(), "description": forms.Textarea({"rows": 6, "class": "vLargeTextField"})}
        help_texts = {
            "name": "A decision that names it in frameworks, before it is executed, counts toward its record.",
            "description": "Each change makes a new version. Its record runs across them.",
            "retired": "New decisions cannot use it. Its record stays.",
        }

    def clean(self) -> None:
        given = {name: value for name, value in self.cleaned_data.items() if name != "account"}
        self.saved = checked(self, MethodologyInput, {"name": self.instance.name} | given)
        if self.saved and _is_taken(self, self.saved.name.casefold()):
            self.add_error("name", "A methodology with this name already exists.")


@admin.register(Methodology, site=site)
class MethodologyAdmin(FactAdmin[Methodology]):
    form = MethodologyForm
    fields = ["account", "name", "description", "retired"]
    fixed_once_added = ("account", "name")
    list_display = ["name", "account", "version", "retired", "changed_at", "changed_by"]

    def record(self, request: HttpRequest, row: Methodology, form: Any) -> tuple[Account, str]:
        save_methodology(account=row.account, actor=actor_of(request), request=form.saved)
        return row.account, form.saved.name.casefold()


class ProfileForm(forms.ModelForm[Profile]):
    name = forms.CharField(help_text="Any change below makes a new version, under which trades are scored again.")
    evaluator = forms.ChoiceField(choices=lambda: [(name, name) for name in evaluators()])
    config = RowsField("Setting", {"value": "Value"}, label="Its settings", help_text="Such as benchmark: BTCUSDT.")
    dimension = forms.CharField(
        initial="direction", help_text="Of profiles that share a dimension and horizon, the most specific is used."
    )
    asset = forms.CharField(initial="*", help_text="A symbol, or a pattern such as XAU*.")
    markets = forms.MultipleChoiceField(
        choices=Market.choices, required=False, widget=forms.CheckboxSelectMultiple, help_text="None means all."
    )
    horizon_hours = NumberField(initial="24", help_text="How long after entry the result is read.")
    min_age_hours = NumberField(
        label="Least age in hours", initial="24", help_text="How old a trade must be to be scored."
    )
    always = forms.BooleanField(
        label="Promote for me",
        required=False,
        help_text="The runner promotes each trade's first complete primary run in your name.",
    )

    class Meta:
        help_texts = {
            "primary": "Its result shows in Activity, and can be promoted.",
            "retired": "It scores nothing more.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (row := self.instance).pk:
            self.fields["name"].disabled = True
            # Its evaluator may have been uninstalled, and it must still be possible to retire it.
            self.fields["evaluator"] = forms.ChoiceField(
                choices=[(name, name) for name in dict.fromkeys([*evaluators(), row.evaluator])]
            )
            self.initial.update(
                name=row.key,
                always=bool(row.promotes_for),
                config={name: {"value": value} for name, value in row.config.items()},
            )
            self.initial.update(horizon_hours=plain(row.horizon_hours), min_age_hours=plain(row.min_age_hours))

    def clean(self) -> None:
        data = self.cleaned_data
        self.changes = {name: data.get(name) for name in ProfileInput.model_fields}
        self.changes["config"] = {name: cells.get("value", "") for name, cells in data.get("config", {}).items()}
        self.named = checked(self, ProfileName, {"name": data.get("name")})
        if self.named and _is_taken(self, self.named.name):
            self.add_error("name", "A profile with this name already exists.")
        try:
            if checked(self, ProfileInput, self.changes):
                checked_profile(self.changes)
        except Invalid as problem:
            show(problem, self)

    def _post_clean(self) -> None:
        """The row is never saved, so unchecked text is not copied onto it."""


@admin.register(Profile, site=site)
class ProfileAdmin(FactAdmin[Profile]):
    form = ProfileForm
    fields = ["account", "name", *ProfileInput.model_fields, "always"]
    list_display = [
        "__str__",
        "account",
        "version",
        "evaluator",
        "asset",
        "horizon_hours",
        "primary",
        "promotes_for",
        "retired",
    ]
    actions = ["promote_waiting"]

    def get_fields(self, request: HttpRequest, obj: Profile | None = None) -> Any:
        return (
            self.fields if self.has_change_permission(request) else ["account", "version", *ProfileInput.model_fields]
        )

    @admin.action(description="Promote the runs that wait under the selected profiles", permissions=["edit"])
    def promote_waiting(self, request: HttpRequest, queryset: QuerySet[Profile]) -> None:
        runs = {row: promote(account=row.account, actor=actor_of(request), profile=row.key) for row in queryset}
        self.message_user(request, f"Promoted: {counted(sum(map(len, runs.values())), 'run')}.")
        if idle := [f"{row.key} in {row.account}" for row, promoted in runs.items() if not promoted]:
            self.message_user(request, f"Skipped, as no run waits under them: {some_of(idle)}.", messages.WARNING)

    def record(self, request: HttpRequest, row: Profile, form: Any) -> tuple[Account, str]:
        account, actor = row.account if row.pk else form.cleaned_data["account"], actor_of(request)
        saved = save_profile(account=account, actor=actor, name=form.named.name, changes=form.changes)
        delegate(account=account, actor=actor, always=form.cleaned_data["always"], profile=saved.key)
        promote_delegated(account, actor)
        return account, saved.key
