"""A service names a field as the API does. Memory settings shows the label that the person sees."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.messages.storage.fallback import FallbackStorage
from django.forms.utils import pretty_name

from memory.advice import for_browser
from memory.errors import Problem
from memory.risk.wording import NAMES

_LABELS = NAMES | {
    "lot_size": "Size",
    "trade_id": "Trade",
    "other_id": "The other trade",
    "starting_balance": "Starting balance",
    "id": "The id",
    **{name: name.capitalize() for name in ("agent", "comment", "mode", "name", "reason", "stop", "symbol")},
}
_PLAINER = {"must be a finite number": "must be a number", "must be text": "must be filled in"}
_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|“[^”]*”"""
_DEMAND = r"(?:must|is|has|needs|contains|cannot|may|should)\b"
# A schema's sentence opens with the path of its field, such as session_constraints.asian.max_lot_size.
_SUBJECT = rf"(?:^|(?<=[.:] ))(?P<name>[a-z_]+)(?P<path>(?:\[\d+\]|\.\S.{{0,170}}?)?)(?= {_DEMAND})"
_NAMED = re.compile(rf"{_QUOTED}|{_SUBJECT}|(?<![\w./-])(?P<inner>[a-z]+(?:_[a-z]+)+)(?![\w/-])")


def with_labels(text: str, own: Mapping[str, str] | None = None) -> str:
    """What the person typed is quoted in a message, and stays as it is."""
    labels = {**_LABELS, **(own or {})}

    def label(found: re.Match[str]) -> str:
        if found["inner"] in labels:
            return f"“{labels[found['inner']]}”"
        if found["name"] not in labels:
            return found[0]
        row = found["path"].removeprefix(".")
        if not row or row.startswith("["):
            return f"{'An entry of ' if row else ''}{labels[found['name']]}"
        subject, _, column = row.rpartition(".")
        if subject and column in labels:
            return f"{labels[column]} for {subject}"
        return f"{labels[found['name']]} for {row}"

    for demand, plainer in _PLAINER.items():
        text = text.replace(demand, plainer)
    return _NAMED.sub(label, for_browser(text))


def labels_of(form: forms.BaseForm) -> dict[str, str]:
    return {name: str(field.label or pretty_name(name)) for name, field in form.fields.items()}


def show(problem: Problem, form: forms.BaseForm) -> None:
    """Put each of a service's complaints at the field that it names.

    A form's `known_as` maps a name of the service's to the form's own field and the words for it.
    """
    known_as: dict[str, tuple[str, str]] = getattr(form, "known_as", {})
    labels = labels_of(form) | {name: words for name, (_, words) in known_as.items()}
    subjects = "|".join(map(re.escape, labels))
    name = problem.field or ""
    for at, sentence in enumerate(re.split(rf"(?<=\.) (?=(?:{subjects})(?:[.\[]\S| {_DEMAND}))", problem.message)):
        name = re.split(r"[.\[ ]", sentence if at else name)[0]
        field = known_as[name][0] if name in known_as else name
        is_shown = field in form.fields and not form.fields[field].widget.is_hidden
        form.add_error(field if is_shown else None, with_labels(sentence, labels))


class Messages(FallbackStorage):
    """Every message at the head of a page passes through here, whichever service wrote it."""

    def add(self, level: int, message: Any, extra_tags: Any = "") -> None:
        if type(message) is str:  # markup is Django's own
            message = with_labels(message) if level >= messages.WARNING else for_browser(message)
        super().add(level, message, extra_tags)
