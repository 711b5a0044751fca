"""Where a person writes about one trade, and goes on to the next that has no note."""

from base64 import b64encode
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from memory.admin.base import site
from memory.admin.journal.note_form import TradeNoteForm
from memory.admin.journal.parts import JournalPage, suggest_strategies
from memory.errors import Invalid
from memory.facts.actor import Right
from memory.journal import pictures
from memory.models import Trade
from memory.recording.hindsight import trade_named
from memory.recording.journalling import next_without_a_note, without_a_note, write_note
from memory.words import Mode

MOST_TAGS = 20
_RECENT = 300  # tagged trades, from which tags are offered


@site.add_page
class TradeNotePage(JournalPage[TradeNoteForm]):
    name = "journal"
    title = "Journal a trade"
    about = "Add reasoning, a lesson, tags and pictures to the trades that have no note yet."
    right = Right.ANNOTATE

    def get(self, request: HttpRequest) -> HttpResponse:
        # The address names the trade, so that a save goes to the one that was shown.
        if request.method != "POST" and not request.GET.get("trade") and (first := self._first()):
            return HttpResponseRedirect(self.address("admin:journal", trade=first.key, next=self.back))
        return super().get(request)

    def post(self, request: HttpRequest) -> HttpResponse:
        response = super().post(request)
        if isinstance(response, HttpResponseRedirect) and "save_and_next" in request.POST:
            return HttpResponseRedirect(self._onward() or response.url)
        return response

    def content(self) -> dict[str, Any]:
        if not self.request.GET.get("trade"):
            return {}
        suggest_strategies(self.form, self.account)
        others = without_a_note(self.account, self.trade.mode).exclude(key=self.trade.key)
        return {
            "trade": self.trade,
            "form": self.form,
            "left": others.count(),
            "onward": self._onward(),
            "known_tags": self._known_tags(),
            "pictures": {"mostBytes": pictures.MOST_BYTES, "most": pictures.MOST_PICTURES, "unsaved": self._unsaved()},
        }

    def act(self) -> str | None:
        if not (self.form.is_valid() and self.form.note):
            return None
        fact = write_note(**self.by, note=self.form.note, added=self.form.added)
        if fact is None:
            return f"Nothing new was left to save on {self.trade.key}."
        # The form has said already that a decision's reasoning stands.
        self.warn([one for one in fact.warnings if not one.startswith("The decision's own reasoning")])
        return f"Saved your note on {self.trade.key}."

    def afterwards(self) -> str:
        return self.trade.get_absolute_url()

    def make_form(self, data: Any) -> TradeNoteForm:
        return TradeNoteForm(self.trade, data, None if data is None else self.request.FILES)

    @cached_property
    def trade(self) -> Trade:
        if not (trade_id := self.sent("trade")):
            raise Invalid("The address names no trade.")
        trade = trade_named(self.account, trade_id)
        trade.account = self.account
        return trade

    def _first(self) -> Trade | None:
        """Live trades come first, and a walk stays within one mode."""
        asked = self.request.GET.get("mode", "")
        modes = [asked] if asked in Mode.values else Mode.values
        return next(filter(None, (without_a_note(self.account, mode).first() for mode in modes)), None)

    def _onward(self) -> str:
        following = next_without_a_note(self.account, self.trade)
        if following is None:
            return ""
        # A walk that began on a trade's page ends on the page of its last trade.
        back = "" if self.back.startswith("/trades/") else self.back
        return self.address("admin:journal", trade=following.key, next=back)

    def _known_tags(self) -> list[str]:
        tagged = Trade.objects.current().filter(account=self.account, mode=self.trade.mode).exclude(tag_keys="")
        recent = tagged.order_by("-at").values_list("tags", flat=True)[:_RECENT]
        # A tag with a comma or a quote has to be typed, in quotes.
        plain = dict.fromkeys(tag for tags in recent for tag in tags if not {",", '"'} & set(tag))
        return sorted(list(plain)[:MOST_TAGS], key=str.casefold)

    def _unsaved(self) -> list[dict[str, str]]:
        """A browser empties the file field of a refused form, so the page's script puts these back."""
        return [
            {"name": one.attachment.name, "type": one.attachment.content_type, "data": b64encode(one.content).decode()}
            for one in self.form.added
        ]
