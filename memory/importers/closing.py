"""The last step of an import: what its report says of the rows that it left. It only reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memory.amounts import counted
from memory.evaluation.prices.zone_check import zone_warnings
from memory.facts.rows import chunks
from memory.importers.cautions import few
from memory.importers.days import days_apart
from memory.inputs.zones import zone
from memory.models import Trade
from memory.recording.replacing import Replaced
from memory.recording.statements import Clerk
from memory.words import Domain

FIRST_TRADES = 5
_HELD = ("key", "position")
_SHOWN = ("symbol", "direction", "quantity", "entry_price", "opened_at", "closed_at", "net_pnl", "currency", "dated")
# These hold no count, so that the many pages of a sync give one warning. The key is whether it has an attestation.
_OF_A_CONNECTION = {
    False: "Some perps are in quarantine, since nothing shows who placed them. If you did, by hand, attest that on the "
    "connection in Memory settings, or give it --set origin=manual.",
    True: "Some perps stay in quarantine, since the connection's attestation does not cover how they were opened. "
    "Each trade's page gives the reason.",
}


@dataclass(frozen=True)
class Closing:
    found: dict[str, Any]
    warnings: list[str]

    def added_to(self, report: dict[str, Any]) -> dict[str, Any]:
        found = self.found | {"warnings": report["warnings"] + self.warnings}
        if any("--timezone was not used" in warning for warning in report["warnings"]):
            found["days"] = None  # the file has a zone of its own
        return report | found


def close(clerk: Clerk, replaced: Replaced, *, dry_run: bool) -> Closing:
    """Call this after the commit. A dry run leaves nothing to look at then, so it calls inside its transaction."""
    touched = (clerk.rows.select(Trade, ("key", "at", *_SHOWN), key__in=some) for some in chunks(clerk.tally.touched))
    trades = sorted((trade for some in touched for trade in some), key=lambda trade: (trade.opened_at, trade.key))
    timed = [trade.at for trade in trades if not trade.dated]
    found = {
        "replaced": replaced.trades,
        "annotations_kept": replaced.annotated,
        "days": days_apart(timed, zone(clerk.timezone), clerk.writer.settings.zone) if clerk.timezone else None,
        "first_trades": [{name: getattr(trade, name) for name in _SHOWN} for trade in trades[:FIRST_TRADES]],
    }
    warnings = [*_quarantine(clerk), *_wrong_zone(clerk, dry_run=dry_run)]
    if replaced.stranded:
        warnings.append(
            f"No trade here is certain to replace {counted(len(replaced.stranded), 'voided trade')} that had "
            f"annotations or a link: {few(replaced.stranded)}. What was said stays on the page of each."
        )
    return Closing(found, warnings)


def _quarantine(clerk: Clerk) -> Iterator[str]:
    """--origin manual vouches for a file's own rows, so it cannot cover a position that was opened before them."""
    keys = [key for key, trade in clerk.tally.touched.items() if trade.domain == Domain.QUARANTINE]
    held = [trade for some in chunks(keys) for trade in clerk.rows.select(Trade, _HELD, key__in=some)]
    inherited = sorted(trade.key for trade in held if trade.position and trade.position["mid_position"])
    others = sorted({trade.key for trade in held} - set(inherited))
    if clerk.files[0].connection:
        if others or inherited:
            yield _OF_A_CONNECTION[bool(clerk.attestation)]
        return
    if others and not clerk.attestation:
        yield (
            f"{len(others):,} of the perps are in quarantine, since nothing shows who placed them. If you did, by "
            "hand, import the same file again with --origin manual."
        )
    elif others:
        yield (
            f"{len(others):,} of the perps stay in quarantine ({few(others)}), since your word for this file does not "
            "settle who placed them. Each trade's page gives the reason."
        )
    if inherited:
        yield (
            f"{len(inherited):,} of the perps are in quarantine ({few(inherited)}), since they were opened before the "
            "history begins, and your word for a file covers only its own fills. If you opened them by hand, select "
            "them in the admin's list of trades and attest them, or run `tradememory attest`."
        )


def _wrong_zone(clerk: Clerk, *, dry_run: bool) -> Iterator[str]:
    import_id = clerk.tally.import_id or clerk.earlier_import()
    is_unstored = dry_run and import_id not in clerk.earlier
    for warning in zone_warnings(clerk.writer.account, import_id) if import_id else ():
        if is_unstored:
            finding = warning.replace(f"import {import_id}", "these trades").replace("its candles", "their candles")
            yield f"{finding.rpartition('. ')[0]}. Give another time zone, or void the candles if theirs is wrong."
        else:
            yield warning


def replacements_in_words(report: dict[str, Any]) -> list[str]:
    counts = {"In place of voided trades": report["replaced"], "Annotations and links kept": report["annotations_kept"]}
    return [f"  {name}: {counted(count, 'trade')}" for name, count in counts.items() if count]
