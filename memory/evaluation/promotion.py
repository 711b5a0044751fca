"""Promotion: a person's decision that a run counts toward the statistics of methodologies."""

from collections.abc import Sequence

from django.db.models import Max, QuerySet

from memory.errors import Conflict, NotFound, quoted
from memory.evaluation.facts import PromotionDelegated, RunPromoted
from memory.evaluation.profiles import active_profiles
from memory.evaluation.scope import standing_runs
from memory.facts.actor import Actor, Right
from memory.facts.writing import Writer, writing
from memory.models import Account, Profile, Run, Trade
from memory.words import Quality


def waiting_runs(account: Account) -> QuerySet[Run]:
    """Each trade's newest primary run, where that is not the promoted one."""
    primary = standing_runs(account, Trade.objects.current().filter(account=account)).filter(primary=True)
    newest = primary.order_by().values("subject").annotate(newest=Max("index")).values("newest")
    return Run.objects.current().filter(account=account, index__in=newest, promoted=False).order_by("index")


def promote(*, account: Account, actor: Actor, run_ids: Sequence[str] = (), profile: str | None = None) -> list[str]:
    """The named runs, or all that wait. Returns those that were not promoted already."""
    with writing(account, actor, Right.PROMOTE) as writer:
        runs = [_promotable(writer, name) for name in dict.fromkeys(run_ids)] if run_ids else waiting_runs(account)
        return _record(
            writer, [(run, actor.name) for run in runs if not run.promoted and profile in (None, run.profile)]
        )


def delegate(*, account: Account, actor: Actor, always: bool, profile: str | None = None) -> list[str]:
    """Let the runner promote in this person's name, for one profile or every primary one. Returns their names."""
    with writing(account, actor, Right.PROMOTE) as writer:
        profiles = [one for one in writer.rows.find(Profile) if one.key == profile or (not profile and one.primary)]
        if not profiles:
            raise NotFound(f"There is no profile {quoted(profile)}." if profile else "No profile is primary.")
        for one in profiles:
            if bool(one.promotes_for) != always:
                writer.record(PromotionDelegated(profile=one.key, always=always))
    return [one.key for one in profiles]


def promote_delegated(account: Account, runner: Actor) -> int:
    """Each trade's first complete primary run. Re-evaluations and partial runs wait for a person."""
    if not any(profile.promotes_for for profile in active_profiles(account)):
        return 0
    with writing(account, runner, Right.EVALUATE) as writer:
        names = {profile.key: profile.promotes_for for profile in active_profiles(account) if profile.promotes_for}
        runs = standing_runs(account, Trade.objects.current().filter(account=account)).filter(primary=True)
        firsts = runs.filter(again=False, quality=Quality.COMPLETE, profile__in=names)
        firsts = firsts.exclude(subject__in=runs.filter(promoted=True).values("subject")).order_by("index")
        return len(_record(writer, [(run, names[run.profile]) for run in firsts]))


def _promotable(writer: Writer, name: str) -> Run:
    run = writer.rows.get(Run, name.upper())
    if run is None:
        raise NotFound(f"There is no run {quoted(name)}.")
    if run.hypothetical or not run.primary:
        raise Conflict(f"Run {run.key} is not the primary run of a trade.")
    trade = Trade.objects.current().filter(account=writer.account, key=run.subject)
    if not standing_runs(writer.account, trade).filter(key=run.key).exists():
        raise Conflict(f"Run {run.key} no longer holds: its trade or its prices have changed.")
    return run


def _record(writer: Writer, promotions: list[tuple[Run, str]]) -> list[str]:
    writer.rows.preload(Run, [run.key for run, _ in promotions])
    for run, name in promotions:
        writer.record(RunPromoted(run_id=run.key, by=name))
    return [run.key for run, _ in promotions]
