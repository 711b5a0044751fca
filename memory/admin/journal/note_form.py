"""The form for a note on one trade. Only what the person changed in it is sent on."""

from decimal import Decimal
from typing import Any

from django import forms

from memory.admin.base import checked
from memory.admin.fields import NamesField
from memory.admin.journal.parts import WordsField, number_field, strategy_field
from memory.amounts import MAX_PLACES, plain, rounded
from memory.errors import Problem
from memory.journal import pictures
from memory.models import Trade
from memory.recording.journalling import TradeNote, editable_reasoning
from memory.words import Direction

_REPLACEABLE = ("strategy", "stop", "reasoning", "lessons")


class _PicturesInput(forms.FileInput):
    allow_multiple_selected = True


class TradeNoteForm(forms.Form):
    # Each field carries what it first showed, so a form that was left open undoes nothing that came meanwhile.
    strategy = strategy_field(show_hidden_initial=True)
    stop = number_field(label="Initial stop", help_text="A price. It gives the trade an R.", show_hidden_initial=True)
    distance = number_field(label="Or its distance", help_text="In price, from the entry.")
    tags = NamesField(help_text="With commas between them, such as chased, moved stop.", show_hidden_initial=True)
    reasoning = WordsField(rows=5, help_text="Why did you take it?", show_hidden_initial=True)
    lessons = WordsField(rows=3, label="Lesson", help_text="What will you repeat or change?", show_hidden_initial=True)
    pictures = forms.Field(
        required=False,
        widget=_PicturesInput({"accept": ",".join(pictures.CONTENT_TYPES.values())}),
        help_text=f"PNG, JPEG, WebP or GIF, each up to {pictures.MOST_MIB} MiB and {pictures.MOST_MEGAPIXELS} million "
        f"pixels. A trade can have {pictures.MOST_PICTURES}.",
    )

    def __init__(self, trade: Trade, data: Any, files: Any) -> None:
        initial = {"strategy": trade.strategy, "tags": trade.tags, "lessons": trade.lessons}
        initial |= {"stop": plain(trade.stop) if trade.stop else "", "reasoning": editable_reasoning(trade)}
        super().__init__(data, files, initial=initial)
        self.trade = trade
        self.added: list[pictures.NewPicture] = []
        self.removed: list[str] = data.getlist("remove_pictures") if data else []
        if trade.decided_at and trade.reasoning:
            self.fields["reasoning"].label = "Reasoning, with hindsight"
            self.fields["reasoning"].help_text = "It is kept beside the decision's own, which nobody can change."

    def clean_pictures(self) -> None:
        files, faults = self.cleaned_data["pictures"] or [], []
        for file in files[: pictures.MOST_PICTURES]:
            try:
                self.added.append(pictures.read_picture(file.name, file.read(pictures.MOST_BYTES + 1)))
            except Problem as problem:
                faults.append(problem.message)
        if len(files) > pictures.MOST_PICTURES:
            faults.append(f"A trade can have {pictures.MOST_PICTURES} pictures, and {len(files)} were sent.")
        if faults:
            raise forms.ValidationError(faults)

    def clean(self) -> None:
        self.note = None
        if self.errors:
            return
        changes = {name: self.cleaned_data[name] for name in _REPLACEABLE if name in self.changed_data}
        if (distance := self.cleaned_data["distance"]) is not None:
            changes["stop"] = self._stop_at(distance, has_price=changes.get("stop") is not None)
        for name, value in changes.items():
            if value in (None, "") and not self.errors.get("distance"):
                self.add_error(name, "What is on record can be replaced, but not left empty.")
        given = changes | self._changed_tags() | {"trade_id": self.trade.key, "remove_pictures": self.removed}
        self.note = checked(self, TradeNote, given)

    def _stop_at(self, distance: Decimal, *, has_price: bool) -> Decimal | None:
        entry = self.trade.entry_price
        if has_price:
            fault = "Give the stop as a price or as a distance, and not both."
        elif entry is None:
            fault = "This trade's entry price is not known, so give the stop as a price."
        elif distance <= 0:
            fault = "The distance must be above 0."
        elif self.trade.direction == Direction.LONG and distance >= entry:
            fault = f"The distance must be less than the entry price, which is {plain(entry)}."
        else:
            stop = entry - distance if self.trade.direction == Direction.LONG else entry + distance
            return rounded(stop, MAX_PLACES)
        self.add_error("distance", fault)
        return None

    def _changed_tags(self) -> dict[str, list[str]]:
        shown = NamesField().clean(self.data.get(self["tags"].html_initial_name, "").replace("\0", "")[:50_000])
        typed = self.cleaned_data["tags"]
        kept = {tag.casefold() for tag in typed}
        return {
            "tags": [tag for tag in typed if tag not in shown],
            "remove_tags": [tag for tag in shown if tag.casefold() not in kept],
        }
