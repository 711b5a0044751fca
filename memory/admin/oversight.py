"""Where a person halts and resumes trading, and signs off breaches."""

from typing import Any

from django.contrib import messages

from memory.admin.account_page import AccountPage
from memory.admin.base import site
from memory.errors import Invalid
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.recording import signing_off
from memory.recording.hindsight import trade_named
from memory.risk import halt_wording, halts
from memory.risk.names import known_agents
from memory.risk.sign_offs import open_breaches, with_trades


@site.add_page
class HaltsPage(AccountPage):
    name = "halts"
    title = "Halt or resume"
    right = Right.HALT

    def content(self) -> dict[str, Any]:
        agents, asked = known_agents(self.account), self.sent("agent")
        # An unlisted name must not leave the choice at the whole account.
        if asked and asked not in agents:
            agents.append(asked)
        return {
            "halts": halts.standing_in([self.account]),
            "agents": agents,
            "asked": asked,
            "reason": self.sent("reason") if self.sent("do") == "halt" else "",
        }

    def act(self) -> str:
        choice, agent, reason = self.sent("do"), self.sent("agent"), self.sent("reason")
        if choice == "resume":
            return halt_wording.resumed(agent, halts.resume(**self.by, agent=agent, reason=reason))
        if choice != "halt":
            raise Invalid("Press one of the buttons.")
        halt, was_in_force = halts.halt(**self.by, agent=agent, reason=reason)
        for warning in halt_wording.warnings(self.account, halt):
            messages.warning(self.request, warning)
        return halt_wording.halted(halt, was_in_force=was_in_force)


class _Shown(Input):
    """Which breaches a list took in."""

    mode: fields.Mode | None = None
    through: fields.Count


@site.add_page
class SignOffPage(AccountPage):
    name = "sign_off"
    title = "Sign off breaches"
    right = Right.OVERSEE

    def content(self) -> dict[str, Any]:
        shown = self._shown(self.account.last_index)
        waiting = open_breaches([self.account], shown.mode or "").filter(index__lte=shown.through)
        trade = trade_named(self.account, self.sent("trade")) if self.sent("trade") else None
        page = self.paged(waiting.filter(trade_id=trade.key) if trade else waiting)
        is_ticked_at_first = trade and self.request.method != "POST"
        return {
            "shown": shown,
            "trade": trade,
            "page": page,
            "rows": with_trades(page),
            "ticked": [one.key for one in page] if is_ticked_at_first else self.request.POST.getlist("breach"),
            "comment": self.sent("comment"),
            "longest": signing_off.LONGEST_COMMENT,
        }

    def act(self) -> str:
        comment = self.sent("comment")
        if self.sent("do") == "all":
            shown = self._shown(self.sent("through"))
            signed = signing_off.sign_off_all(**self.by, through=shown.through, mode=shown.mode or "", comment=comment)
        elif ticked := self.sent_list("breach"):
            signed = signing_off.sign_off_chosen(**self.by, breach_ids=ticked, comment=comment)
        else:
            raise Invalid("Tick the breaches that you have reviewed.")
        said = signing_off.in_words(signed)
        if left := open_breaches([self.account], self.sent("mode").lower()).count():
            said += f" The account has {left:,} more to sign off."
        return said

    def _shown(self, through: int | str) -> _Shown:
        return _Shown.parse({"mode": self.sent("mode") or None, "through": through})
