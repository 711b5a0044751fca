"""An edit of something that changed meanwhile: what changed, and what the person typed."""

from typing import Any

from django import forms

NOT_SAVED = "This was changed while you were editing it, so your edit was not saved."
_LONGEST = 300  # characters of a value in a message


def differing(one: forms.BaseForm, other: forms.BaseForm) -> list[str]:
    """Return the names of the fields that two forms show differently."""
    return [field.name for field in one.visible_fields() if _in_words(field) != _in_words(other[field.name])]


def what_changed(old: forms.BaseForm, new: forms.BaseForm) -> list[str]:
    return [
        f"{new[name].label} was {_short(old[name])}, and is now {_short(new[name])}." for name in differing(old, new)
    ]


def what_is_stored(typed: forms.BaseForm, stored: forms.BaseForm) -> list[str]:
    """For a form whose earlier version is not kept."""
    names = [name for name in differing(typed, stored) if name in stored.initial]
    return [
        f"{stored[name].label} is now {_short(stored[name])}, and yours is {_short(typed[name])}." for name in names
    ]


def showing(form: Any, typed: dict[str, Any]) -> Any:
    """The same kind of form, which opens with these values."""

    def start(self: forms.BaseForm, *args: Any, **kwargs: Any) -> None:
        form.__init__(self, *args, **kwargs)
        self.initial = {**self.initial, **typed}

    return type(form.__name__, (form,), {"__init__": start})


def _short(field: forms.BoundField) -> str:
    words = _in_words(field)
    if not words:
        return "empty"
    return f"“{words[:_LONGEST]}{'…' * (len(words) > _LONGEST)}”"


def _in_words(field: forms.BoundField) -> str:
    value = field.value()
    if isinstance(field.field, forms.BooleanField):
        return "ticked" if value else "not ticked"
    labels = {str(choice): str(label) for choice, label in getattr(field.field, "choices", ())}
    words = []
    for one in value if isinstance(value, list) else [value]:
        text = " / ".join(cell or "–" for cell in one) if isinstance(one, list) else "" if one is None else str(one)
        words.append(labels.get(text, text) if text else "")
    return "; ".join(sorted(words)).replace("\r\n", "\n").strip()
