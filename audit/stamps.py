"""The stamps that an installation keeps beside its checkpoints, and those that go into a pack."""

import logging
from bisect import bisect_right

from django.conf import settings

from audit import authority, checkpoint_files
from audit.authority import NotStamped
from audit.checkpoint_files import Kept
from audit.epochs import Epoch
from audit.errors import Fault
from audit.models import Log
from audit.proofs import merkle
from audit.proofs.note import Checkpoint, Unproven
from audit.proofs.pack import Lines, PackWriter
from audit.proofs.stamp import NoLibrary, Stamp
from audit.tree import Tree

logger = logging.getLogger(__name__)

NEWEST_KEPT = 200
MOST_IN_A_PACK = 400
BRIEF_SECONDS = 3  # for a person who is waiting


def stamp_of(kept: Kept) -> Stamp | None:
    """A file that cannot be read is passed over, so that it never stops a pack or a page."""
    try:
        reply = kept.stamp_path.read_bytes()
        return Stamp.read(kept.read(), reply)
    except FileNotFoundError:
        return None
    except (Fault, NoLibrary, OSError, Unproven) as error:
        logger.warning("The stamp of %s is passed over: %s.", kept, error)
        return None


def last_stamp(log: Log) -> Stamp | None:
    return next(filter(None, map(stamp_of, reversed(_stamped(log)))), None)


def stamp(name: str, kept: Kept, seconds: float) -> str:
    """Have a checkpoint stamped, unless it is already. Return what went wrong, if anything."""
    if stamp_of(kept):
        return ""
    try:
        checkpoint_files.write_whole(kept.stamp_path, authority.ask(kept.read(), seconds).reply)
        _thin(name, kept.epoch)
    except (Fault, NotStamped, OSError) as error:
        return f"The checkpoint of {name} at {kept.size:,} entries has no timestamp: {error}."
    return ""


def try_to_stamp(name: str, checkpoint: Checkpoint) -> None:
    """For a checkpoint that is about to be handed out, which goes ahead with or without a stamp."""
    if not settings.TSA_URL:
        return
    own = [kept for kept in checkpoint_files.kept(name) if kept.size == checkpoint.size]
    if own and (error := stamp(name, own[-1], BRIEF_SECONDS)):
        logger.warning("%s", error)


def lines_for_pack(log: Log, pack: PackWriter) -> Lines:
    """Return the newest stamp, and the first that covers each of the pack's entries."""
    checkpoint = pack.checkpoint
    try_to_stamp(log.name, checkpoint)
    readable = (stamp_of(kept) for kept in _stamped(log) if 0 < kept.size <= checkpoint.size)
    stamps = sorted(filter(None, readable), key=lambda one: one.checkpoint.size)
    if stamps and not pack.complete:
        sizes = [one.checkpoint.size for one in stamps]
        wanted = {bisect_right(sizes, index) for index in pack.indexes} | {len(stamps) - 1}
        stamps = [one for place, one in enumerate(stamps) if place in wanted]
    lines, tree = [], Tree(log.pk)
    for one in _spread(stamps):
        old = one.checkpoint
        proof = tree.consistency_proof(old.size, checkpoint.size)
        if not merkle.is_consistent(old.size, old.root, checkpoint.size, checkpoint.root, proof):
            raise Fault(f"the log does not extend its checkpoint of {old.size:,} entries that was stamped")
        lines.append(one.line(proof))
    return lines


def _stamped(log: Log) -> list[Kept]:
    """Oldest first, and without those that a new epoch gave up."""
    stamped = [kept for kept in checkpoint_files.kept(log.name) if kept.is_stamped]
    return list(filter(Epoch.of(log).is_bound_by, stamped)) if stamped else []


def _spread(stamps: list[Stamp]) -> list[Stamp]:
    """Take at most MOST_IN_A_PACK, evenly from the first to the last."""
    if len(stamps) <= MOST_IN_A_PACK:
        return stamps
    return [stamps[place * (len(stamps) - 1) // (MOST_IN_A_PACK - 1)] for place in range(MOST_IN_A_PACK)]


def _thin(name: str, epoch: int) -> None:
    """Of the older stamps, each day's last stays. It goes by their own times, which a restore does not change."""
    stamped = [kept for kept in checkpoint_files.kept(name) if kept.epoch == epoch and kept.is_stamped]
    older = stamped[:-NEWEST_KEPT][-2:]
    days = [one.time.date() for one in map(stamp_of, older) if one]
    if len(days) == 2 and days[0] == days[1]:
        older[0].stamp_path.unlink(missing_ok=True)
        older[0].path.unlink(missing_ok=True)
