"""The jobs. Each takes an account and its stored cursor, which it may update, and returns what went wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from threading import Event
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q

from audit.models import CheckRequest
from memory.alerts import delivery, failures, following, outbox
from memory.alerts.courier import Courier
from memory.alerts.patterns import tell_patterns
from memory.connections.syncing import sync_due
from memory.currencies import ecb
from memory.desks.desk import desks_led_by, first_accounts
from memory.desks.halting import watch
from memory.evaluation.backlog import Backlogs
from memory.evaluation.facts import PricesRecorded
from memory.evaluation.runner import evaluate
from memory.facts.actor import Actor
from memory.facts.head import Head
from memory.facts.reactions import reacts_to
from memory.installation.scheduled_backups import back_up_if_due
from memory.jobs.rates import record_rates
from memory.jobs.stamping import STAMPING, stamp_latest
from memory.journal.facts import ImportRecorded
from memory.learning.cases.judge import judge_cases
from memory.learning.meaning.embedding import embed, waiting
from memory.learning.meaning.encoder import Unusable
from memory.learning.reflection.reports import today
from memory.learning.reflection.whole_reflection import catch_up
from memory.models import Account, JobState
from memory.replay.integrity import Integrity
from memory.replay.signatures import sign_all
from memory.replay.verify import vanished, verify, verify_new

Cursor = dict[str, Any]
Work = Callable[[Account, Cursor], list[str]]


class Job(NamedTuple):
    work: Work
    name: str  # its state is stored under this name
    seconds: float
    is_on: bool = True
    in_worker: bool = True  # beside the warm caches. Other jobs run in the parent, where they slow no request
    lost_accounts: Callable[[], dict[str, str]] = dict  # errors by name, for accounts that can get no turn
    accounts: Callable[[], Iterable[Account]] = Account.objects.all  # those that get a turn
    watch: Callable[[], list[str]] | None = None  # what cannot wait for a turn. It runs each second, and has no state

    def wake(self) -> None:
        """Run it now, if this process runs it, and not when its interval has passed."""
        ALARMS[self.name].set()


JOBS: dict[str, Job] = {}
ALARMS: defaultdict[str, Event] = defaultdict(Event)
_backlogs = Backlogs()
_CONVERT_SECONDS = 60
_DUE_SECONDS = 15
_DESK_SECONDS = 2
_ALERT_SECONDS = 30
_BACKUP_SECONDS = min(settings.BACKUP_SECONDS, 600)  # how often it looks whether one is due
_TEXTS_A_TURN = 500


def job(name: str, seconds: float, **options: Any) -> Callable[[Work], Job]:
    return lambda work: JOBS.setdefault(name, Job(work, name, seconds, **options))


@job("Signing", settings.CHECKPOINT_SECONDS, in_worker=False)
def signing(account: Account, cursor: Cursor) -> list[str]:
    """It keeps no cursor, because only this home's checkpoint files show what this home has signed."""
    return sign_all([account.log])


@job(STAMPING, _DUE_SECONDS, is_on=bool(settings.TSA_URL), in_worker=False)
def stamping(account: Account, cursor: Cursor) -> list[str]:
    return stamp_latest(account.name, cursor)


@job("Verifying", settings.VERIFY_SECONDS, is_on=settings.VERIFY_ENABLED, in_worker=False, lost_accounts=vanished)
def verifying(account: Account, cursor: Cursor) -> list[str]:
    fault = verify(account, found_by="the scheduled check").fault
    return [fault] if fault else []


@job("Checking new entries", settings.VERIFY_NEW_SECONDS, in_worker=False)
def checking_new_entries(account: Account, cursor: Cursor) -> list[str]:
    """It also runs the whole checks that people ask for. A first check is left to Verifying."""
    if asked := CheckRequest.objects.filter(log_id=account.log_id).first():
        verify(account, found_by=f"a check that {asked.asked_by} started")
    integrity = Integrity.of(account)
    if settings.VERIFY_ENABLED and integrity.check and integrity.check.root:
        integrity = verify_new(account)
    return [integrity.fault] if integrity.fault else []


@job("Converting", _CONVERT_SECONDS)
def converting(account: Account, cursor: Cursor) -> list[str]:
    """It keeps no cursor, because a newer file of the ECB's may hold a rate for any close."""
    record_rates(account, "serve")
    fault = ecb.fault()
    return [fault] if fault else []


@job("Scoring", settings.EVALUATE_SECONDS, is_on=settings.BACKTEST_ENABLED)
def scoring(account: Account, cursor: Cursor) -> list[str]:
    return [] if account.settings.archived else evaluate(account, "serve", backlogs=_backlogs).failed


@reacts_to(ImportRecorded, PricesRecorded)
def score_an_upload(account: Account, actor: Actor) -> None:
    """A person who has uploaded trades or candles is waiting to see them. A feed's can wait for the next turn."""
    if actor.via == "admin":
        scoring.wake()


@job("Syncing", _DUE_SECONDS, is_on=settings.SYNC_ENABLED)
def syncing(account: Account, cursor: Cursor) -> list[str]:
    """Each connection keeps its own cursor, which moves in the commit of what it covers, and its own error."""
    if account.settings.archived:
        return []
    for report in sync_due(account, "serve"):
        failures.tell_syncs(account)
        if report.has_more_to_score:
            scoring.wake()
    return []


def _desk_leaders() -> Iterable[Account]:
    """An account whose desk has gone gets one more turn if that clears an error."""
    failing = JobState.objects.filter(job=watching_desks.name, is_failing=True).values("account_name")
    return Account.objects.filter(Q(pk__in=first_accounts()) | Q(name__in=failing))


@job("Watching desks", _DESK_SECONDS, accounts=_desk_leaders)
def watching_desks(account: Account, cursor: Cursor) -> list[str]:
    """A desk has its turn, and shows its errors, under its oldest account."""
    return [error for desk in desks_led_by(account) for error in watch(desk, "serve")]


@job("Reflecting", settings.REFLECT_SECONDS, is_on=settings.REFLECT_ENABLED)
def reflecting(account: Account, cursor: Cursor) -> list[str]:
    if account.settings.archived:
        return []
    head = Head.of(account)
    head = head._replace(generation=str(head.generation))  # as JSON will give it back
    # A change in any of these can make work due that no new trade points to.
    basis = [str(today(account)), account.settings.valid_from, settings.ROLE_MEMORY_MODE, settings.VERSION]
    seen = Head(*cursor["head"]) if cursor.get("basis") == basis else None
    if seen is None or not head.follows(seen, account):
        catch_up(account, "serve")
    elif seen != head:
        catch_up(account, "serve", since=seen.index)
    tell_patterns(account)
    cursor.update(head=head, basis=basis)
    return judge_cases(account, "serve", cursor).faults


@job("Embedding", _DUE_SECONDS, is_on=bool(settings.EMBEDDINGS))
def embedding(account: Account, cursor: Cursor) -> list[str]:
    """It keeps no cursor, because the stored vectors show what is left. A long history takes many turns."""
    if account.settings.archived:
        return []
    try:
        trade_ids = waiting(account)
        made = sum(embed(account, trade_ids[:_TEXTS_A_TURN]))
    except Unusable as unusable:
        return [unusable.in_full]
    if made < len(trade_ids):
        embedding.wake()
    return []


@job("Alerting", _ALERT_SECONDS, in_worker=False, watch=Courier().make_round)
def alerting(account: Account, cursor: Cursor) -> list[str]:
    """Each address keeps its own cursor. A turn finds what no entry announces, as when a new mark fills a gauge."""
    following.follow(account)
    addresses = map(delivery.checked, outbox.addresses_of(account.name))
    return [f"{address}: {address.error}" for address in addresses if address.error]


def _oldest_account() -> Iterable[Account]:
    return Account.objects.order_by("pk")[:1]


@job("Backing up", _BACKUP_SECONDS, is_on=settings.BACKUP_ENABLED, in_worker=False, accounts=_oldest_account)
def backing_up(account: Account, cursor: Cursor) -> list[str]:
    """A backup holds every account. It has its turn, and shows its errors, under the oldest."""
    return back_up_if_due()
