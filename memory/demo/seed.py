"""Four invented months, written through the real services with the clock set to each moment in turn."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from itertools import count

from django.db import transaction

from audit import clock
from audit.models import Log
from memory.demo.agents import plan_agents
from memory.demo.by_hand import plan_by_hand
from memory.demo.oversight import plan_oversight
from memory.demo.perps import plan_perps
from memory.demo.recalling import plan_plans
from memory.demo.scoring import plan_scoring
from memory.demo.story import Story
from memory.demo.today import plan_today
from memory.facts.actor import Actor
from memory.facts.reactions import left_to_jobs
from memory.installation.prepare import alone
from memory.models import Account, AccountSettings, JobState

Say = Callable[[str], None]
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

_OPENING = timedelta(weeks=1)
_PART = timedelta(days=5)  # each is one transaction, and short, since signing in has to write too
_PAUSE_SECONDS = 0.03  # SQLite has no queue for its lock. A writer that has just begun to wait looks every 25 ms


@contextmanager
def adding_the_sample(owner: Actor, say: Say, progress: Progress) -> Iterator[bool]:
    """Write its first week before the block, and the rest after it. Yield False if there is a sample already.

    Until it is whole, its pages say that it is not, and commands wait. The server's jobs score it afterwards.
    """
    with alone():
        story = None if _has_a_sample(say) else _begin(owner, say)
        yield story is not None
        if story:
            _finish(story, say, progress)


def _has_a_sample(say: Say) -> bool:
    samples = AccountSettings.objects.current().filter(sample=True)
    whole = samples.exclude(account__name__in=JobState.half_written().values("account_name")).first()
    if whole and whole.archived:
        say(f"The sample account is archived. `tradememory account unarchive {whole}` shows it again.")
    return whole is not None


def _begin(owner: Actor, say: Say) -> Story:
    say("Writing the sample account. This happens once.")
    names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
    name = next(name for name in names if not Account.objects.filter(name=name).exists())
    with left_to_jobs(), transaction.atomic():
        story = Story(name, Actor(owner.name, owner.kind, "demo"), clock.now())
        JobState.objects.create(job=JobState.WRITING_THE_SAMPLE, account_name=name, ran_at=story.now, is_failing=False)
        for plan in (plan_oversight, plan_scoring, plan_agents, plan_perps, plan_by_hand, plan_plans, plan_today):
            plan(story)
        story.tell(until=story.days[0] + _OPENING)
    return story


def _finish(story: Story, say: Say, progress: Progress) -> None:
    start = story.days[0] + _OPENING
    ends = [start + _PART * number for number in range(1, (story.now - start) // _PART + 2)]
    with progress("Four months of trading", len(ends)) as advance, left_to_jobs():
        for end in ends:
            time.sleep(_PAUSE_SECONDS)
            with transaction.atomic():
                # The ledger's time never goes back, so after an entry of today's the story's would all be misdated.
                if Log.objects.select_for_update().get(pk=story.account.log_id).size != story.entries:
                    say(f"Something else wrote to {story.account}, so the sample stays half written.")
                    return
                story.tell(until=end)
                if end == ends[-1]:
                    JobState.half_written().filter(account_name=story.account.name).delete()
            advance()
