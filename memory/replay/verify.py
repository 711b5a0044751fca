"""Checking an account: its entries, its tree, its checkpoints, and every row against a replay.

The replay goes to a scratch database, up to a pinned size. So it takes no lock, and writers carry on.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from uuid import uuid4

from django.db import OperationalError, connection

from audit import checkpoint_files, clock, failures, ledger, triggers
from audit.checkpoints import TreeCheck, Witness, witnesses
from audit.errors import Fault
from audit.models import CheckRequest, Log, Verification
from audit.proofs.entry import Entry
from audit.verification import checked_entries
from memory.evaluation.prices.store import candle_fault
from memory.journal.pictures import picture_fault
from memory.models import Account
from memory.replay.differences import differences
from memory.replay.integrity import Integrity
from memory.replay.new_entries import check_new_entries
from memory.replay.projectors import projection_models
from memory.replay.scratch import scratch_rows
from memory.replay.transactions import Advance, advancing, replay

_AT_ONCE = 5000  # entries that a person's check goes through while they wait
_MOST_NEW = 20_000  # entries that are replayed in memory. More get a whole check


def verify(
    account: Account, advance: Advance = lambda: None, brought: Sequence[Witness] = (), found_by: str = "a whole check"
) -> Verification:
    """Check the account, and keep the result for the pages. Its `fault` names the first difference."""
    began, failure, kept = clock.now(), failures.standing(account.name), checkpoint_files.kept(account.name)
    log, fault, root = Log.objects.get(pk=account.log_id), "", ""
    try:
        with _as_faults():
            root = _compare(account, log, [*witnesses(log, kept), *brought], advance)
            if changed := candle_fault(account) or picture_fault(account):
                raise Fault(changed)
            _check_triggers()
    except Fault as found:
        fault = str(found)
        failures.mark_failed(account.name, fault, found_by)
    # Its time is that of its start, since a row may have been edited after it was compared.
    result = {"checked_at": began, "size": log.size, "fault": fault, "root": root}
    done, _ = Verification.objects.update_or_create(log=log, defaults=result | {"continued_size": 0})
    if failure and not fault:
        Account.objects.filter(pk=account.pk).update(generation=uuid4())  # a cache may still hold the false figure
        failures.clear(failure)
    CheckRequest.objects.filter(log=log, asked_at__lte=began).delete()
    return done


def verify_new(account: Account, advance: Advance = lambda: None) -> Integrity:
    """Go on from the last verified entry, or check the whole where there is none. It never clears a failure."""
    integrity, began = Integrity.of(account), clock.now()
    last, size = integrity.check, ledger.size(account.log_id)
    if integrity.fault or (last and last.root and size == last.reach):
        return integrity
    if last is None or not last.root or size - last.reach > _MOST_NEW:
        verify(account, advance)
        return Integrity.of(account)
    with suppress(Fault), failures.marking(account.name, "the check of new entries"), _as_faults():
        size, root = check_new_entries(account, last.reach, last.root, advance)
        _check_triggers()
        # A whole check that has ended meanwhile has the last word.
        unchanged = Verification.objects.filter(pk=last.pk, checked_at=last.checked_at, root=last.root)
        unchanged.update(continued_at=began, continued_size=size, root=root)
    return Integrity.of(account)


def ask_for_check(account: Account, asked_by: str) -> Verification | None:
    """Check a small account at once. A large one is left to the server's job, and there is no result yet."""
    if ledger.size(account.log_id) <= _AT_ONCE:
        return verify(account, found_by=f"a check that {asked_by} started")
    CheckRequest.objects.get_or_create(log_id=account.log_id, defaults={"asked_at": clock.now(), "asked_by": asked_by})
    return None


def check_after_remedy(account: Account, remedy: str, advance: Advance = lambda: None) -> str:
    """Check an account that stands as failed, now that something was done about it. Return what is still wrong."""
    is_failed = failures.note_remedy(account.name, remedy) or Integrity.of(account).fault
    return verify(account, advance).fault if is_failed else ""


def vanished() -> dict[str, str]:
    """By name, each account that a checkpoint or a log shows to have existed, and that is gone. It is marked."""
    known = {*checkpoint_files.names(), *Log.objects.values_list("name", flat=True)}
    present = Account.objects.filter(log__in=Log.objects.all()).values_list("name", flat=True)
    gone = {
        name: "the account is gone"
        + (f", though {kept[-1]} signs {kept[-1].size} entries" if kept else " from its log")
        for name in sorted(known - set(present))
        for kept in [checkpoint_files.kept(name)]
    }
    for name, fault in gone.items():
        failures.mark_failed(name, fault, "a whole check")
    return gone


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Fault(f"the stored data cannot be read ({error})") from error
    except OperationalError as error:
        if "Could not decode" not in str(error):  # a busy or absent database is no fault of the account
            raise
        raise Fault(f"the stored data cannot be read ({error})") from error


def _check_triggers() -> None:
    if absent := triggers.missing(connection):
        raise Fault(f"the database trigger {absent[0]} is missing or changed; `tradememory migrate` restores it")


def _compare(account: Account, log: Log, held: list[Witness], advance: Advance) -> str:
    """Return the root of the tree."""
    if account.name != log.name:
        raise Fault(f"the account {account.name} holds the log of {log.name}")
    tree = TreeCheck(log, held)

    def entries() -> Iterator[Entry]:
        for entry in advancing(checked_entries(log), advance):
            tree.add(bytes.fromhex(entry.receipt.leaf_hash))
            yield entry

    with scratch_rows() as scratch:
        replay(account, entries(), using=scratch)
        found = (one for model in projection_models() for one in differences(model, account, log.size, scratch))
        first = min(found, key=lambda one: one[0], default=None)
    try:
        tree.finish()
    except Fault as fault:
        # A checkpoint gives only a range, and a row that differs may name the very record.
        raise Fault(f"{fault}; and {first[1]}") if first else fault from None
    if first:
        raise Fault(first[1])
    if log.size < 1:
        raise Fault("entry 0 is missing: the log is empty")
    return tree.frontier.root.hex()
