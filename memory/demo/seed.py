"""Four invented months, written through the real services with the clock set to each moment in turn."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count

from django.db import transaction

from audit import clock
from memory.demo.agents import plan_agents
from memory.demo.by_hand import plan_by_hand
from memory.demo.oversight import plan_oversight
from memory.demo.perps import plan_perps
from memory.demo.recalling import plan_plans
from memory.demo.scoring import plan_scoring
from memory.demo.story import PROGRESS_STEPS, Story
from memory.demo.today import plan_today
from memory.facts.actor import Actor
from memory.facts.reactions import left_to_jobs
from memory.models import Account, AccountSettings

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


def ensure_demo(owner: Actor, say: Callable[[str], None], progress: Progress) -> Account | None:
    """Add the sample account and return it, unless there is one. The server's jobs score it and reflect on it."""
    if existing := AccountSettings.objects.current().filter(sample=True).first():
        if existing.archived:
            say(f"The sample account is archived. `tradememory account unarchive {existing}` shows it again.")
        return None
    say("Writing the sample account. This happens once.")
    names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
    name = next(name for name in names if not Account.objects.filter(name=name).exists())
    with progress("Four months of trading", PROGRESS_STEPS) as advance, left_to_jobs(), transaction.atomic():
        story = Story(name, Actor(owner.name, owner.kind, "demo"), clock.now())
        for plan in (plan_oversight, plan_scoring, plan_agents, plan_perps, plan_by_hand, plan_plans, plan_today):
            plan(story)
        story.tell(advance)
    return story.account
