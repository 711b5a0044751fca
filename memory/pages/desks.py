"""A desk's review page."""

from functools import cached_property
from typing import Any, cast

from django.http import Http404

from memory.desks.desk import Desk, visible_desks
from memory.desks.standing import Standing
from memory.facts.actor import Actor, Right
from memory.models import Person, Trade
from memory.pages.base import Page
from memory.replay.integrity import Tally
from memory.words import Mode


class DeskPage(Page):
    name = "desk"
    tab = "audit"
    has_past = False

    @cached_property
    def desk(self) -> Desk:
        # A desk that is not theirs and one that does not exist look the same.
        for desk in visible_desks(cast("Person", self.request.user)):
            if desk.name == self.kwargs["desk"].lower():
                return desk
        raise Http404

    def controls(self) -> dict[str, Any]:
        actor = Actor.person(cast("Person", self.request.user), "page")
        checks = Tally.of(list(self.desk.accounts))
        return {"desk": self.desk, "checks": checks, "may_oversee": actor.may(Right.OVERSEE)}

    def content(self) -> dict[str, Any]:
        desk, mode = self.desk, self.mode()
        standing, halts = Standing(desk, mode), desk.halts()
        trades = Trade.objects.current().filter(account__in=desk.accounts)
        return {
            "standing": standing,
            "parts": standing.parts,
            "day": standing.day,
            "has_gauge": mode == Mode.LIVE and desk.max_daily_loss is not None,
            "other_halts": [halt for halt in halts if not (desk.is_halted and halt.desk == desk.name)],
            "unhalted": desk.unhalted_accounts() if desk.is_halted else [],
            "mode": mode,
            "other_modes": [other for other in Mode.values if other != mode and trades.filter(mode=other).exists()],
        }
