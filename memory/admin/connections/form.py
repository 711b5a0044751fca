"""The form of a connection, made from the settings of its kind."""

import re
from collections.abc import Iterator
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from memory.admin.currencies import CurrencyField
from memory.admin.upload.wording import in_form_words
from memory.admin.wording import show
from memory.connections import keys
from memory.connections.venue import ConnectionSettings, Venue, WebSettings
from memory.errors import Problem
from memory.importers.importing import ImportOptions
from memory.models import Connection

BY_HAND = "I place these trades by hand"
_BY_HAND_HELP = (
    "Recorded in your name, for all that this connection has brought and will bring. Without it, perps whose origin "
    "the venue does not show go to quarantine: Audit lists them, totals leave them out, and they are neither scored "
    "nor learned from. A sign of a bot outranks your word."
)
_LABELS = {"url": "Web address", "timezone": "Time zone", "minutes": "Minutes between syncs"}
_CAPITALS = {"api": "API", "id": "ID"}
_FORGET = "forget_"


def label_of(name: str, field: FieldInfo | None = None) -> str:
    words = " ".join(_CAPITALS.get(word, word) for word in name.split("_"))
    return (field and field.title) or _LABELS.get(name) or words[0].upper() + words[1:]


class ConnectionForm(forms.Form):
    """It only gathers text. The service checks it, as it does for the command."""

    def __init__(self, kind: type[Venue[ConnectionSettings]], connection: Connection | None, data: Any = None) -> None:
        options = connection.options if connection else {}
        super().__init__(data, initial=options | {"origin": "origin" in options}, label_suffix="")
        self.kind, self.is_new = kind, connection is None
        self.settings, self.secrets = kind.SETTINGS.model_fields, kind.SETTINGS.secret_names()
        self.leading = _leading(self.settings)
        if self.is_new:
            self.fields["name"] = forms.CharField(
                required=False, help_text="Default: the venue's. It cannot be changed."
            )
        for name, field in self.settings.items():
            self.fields[name] = self._secret(name, field) if name in self.secrets else self._open(name, field)
            if name in self.secrets and not (self.is_new or field.is_required()):
                label = f"Forget the stored “{label_of(name, field)}”"
                self.fields[_FORGET + name] = forms.BooleanField(label=label, required=False)

    def leading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.leading]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.leading]

    def uses_other_fields(self) -> bool:
        return any(field.value() or field.errors for field in self.other_fields())

    def chosen_name(self) -> str:
        return str(self.cleaned_data["name"] or self.cleaned_data.get("exchange") or self.kind.KIND)

    def given(self) -> dict[str, str]:
        """A key that was left blank is left out, so that the stored one stays."""
        data = self.cleaned_data | {"origin": "manual" if self.cleaned_data["origin"] else ""}
        kept = [name for name in self.secrets if not data[name] and not data.get(_FORGET + name)]
        return {name: data[name] for name in self.settings if name not in kept}

    def refuse(self, problem: Problem) -> None:
        """Show the service's complaint at its field, and under that field's label."""
        message = keys.struck_out(problem.message, [self.cleaned_data[name] for name in self.secrets])
        for name, field in self.settings.items():
            message = re.sub(rf"(^|(?<=\. )){name}(?= )", label_of(name, field), message)
        show(problem.reworded(in_form_words(message)), self)

    def _secret(self, name: str, field: FieldInfo) -> forms.Field:
        fate = (
            "It is stored encrypted, and never shown again." if self.is_new else "Leave it blank to keep it as it is."
        )
        return forms.CharField(
            label=label_of(name, field),
            help_text=f"{field.description or ''} {fate}".strip(),
            required=self.is_new and field.is_required(),
            # A browser must not fill in the password that signs this person in.
            widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=False),
        )

    def _open(self, name: str, field: FieldInfo) -> forms.Field:
        if name == "origin":
            return forms.BooleanField(label=BY_HAND, help_text=_BY_HAND_HELP, required=False)
        shared: dict[str, Any] = {
            "label": label_of(name, field),
            "help_text": field.description or "",
            "required": field.is_required(),
        }
        choices = list(_choices(field.annotation))
        if choices and None not in choices:
            blank = ("", "Choose one" if field.is_required() else "Default")
            return forms.ChoiceField(choices=[blank, *filter(None, choices)], **shared)
        attributes = {"spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}
        if name == "minutes":
            shared["help_text"] = f"Default: {self.kind.MINUTES}."
        if name == "timezone":
            attributes["list"] = "zones"
        text_field = CurrencyField if name == "currency" else forms.CharField
        return text_field(widget=forms.TextInput(attributes), **shared)


def _leading(settings: dict[str, FieldInfo]) -> list[str]:
    """Return those that are not folded away: what is required, and what is particular to this kind."""
    common = WebSettings.model_fields.keys() | ImportOptions.model_fields.keys()
    names = [name for name, field in settings.items() if field.is_required() or name not in common]
    if "url" not in settings and "timezone" not in names:
        names.append("timezone")  # files and terminals on this machine often name none
    return [*names, "origin"]


def _choices(annotation: Any) -> Iterator[tuple[str, str] | None]:
    """Yield each value that a type allows with its label, and None where it allows free text."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _choices(inner[0])
    elif origin in (Union, UnionType):
        for one in inner:
            yield from _choices(one)
    elif origin is Literal:
        yield from ((str(value), str(value)) for value in inner)
    elif annotation is bool:
        yield from (("True", "Yes"), ("False", "No"))
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from ((str(one.value), str(getattr(one, "label", one.value))) for one in annotation)
    elif annotation is not NoneType:
        yield None
