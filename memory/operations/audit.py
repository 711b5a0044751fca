"""The operations that let an auditor check the record."""

import re
from datetime import datetime
from typing import Annotated, Any, cast

from pydantic import BaseModel, Field, StrictBool

from audit import checkpoints, ledger
from audit.epochs import Epoch, signing_key
from audit.errors import Fault
from audit.failures import mark_failed
from audit.proofs.note import VerifierKey, encoded
from audit.tree import Tree
from memory.errors import Conflict, Invalid, NotFound, quoted
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.inputs.schema import Query
from memory.models import Trade
from memory.models.base import Past, past
from memory.operations.agreement import agreements_of
from memory.operations.base import Call, Success, operation
from memory.operations.replies import Receipt
from memory.performance.restatements.listing import Restatements
from memory.recording.hindsight import trade_named
from memory.replay.damage import Damaged
from memory.replay.fetches import note_fetch
from memory.replay.integrity import Integrity
from memory.replay.one_trade import TradeCheck
from memory.replay.record_rows import data_hash
from memory.replay.records import Record, RecordFilters, Records
from memory.replay.row_check import RowCheck, check_row
from memory.replay.verify import verify

MOST_RECORDS = 1000
_BY_A_RECORD = "a request for a decision record"


class Named(Query):
    trade_id: fields.TradeId = Field(description="Or the id of a decision event.")


class RecordQuery(Named, AsOf):
    pass


class TrailQuery(RecordFilters):
    trade_id: fields.TradeId | None = None
    limit: Annotated[fields.Count, Field(ge=1, le=MOST_RECORDS)] = 50


class ChainQuery(Query):
    from_seq: fields.Count | None = Field(None, description="No effect: the whole ledger is checked.")
    to_seq: fields.Count | None = Field(None, description="No effect.")


class ProofQuery(Query):
    index: fields.Count | None = Field(None, description="Prove that the entry at this index is in the log.")
    since: Annotated[fields.Count, Field(ge=1)] | None = Field(
        None, description="Prove that the log extends its first so many entries."
    )
    follower: bool = Field(False, description="The caller keeps this checkpoint elsewhere. Audit shows the fetch.")


class RestatedQuery(AsOf):
    as_of: fields.DateOrTime
    limit: Annotated[fields.Count, Field(le=MOST_RECORDS)] = 100
    offset: Annotated[fields.Count, Field(le=2**40)] = 0


class AuditRecord(BaseModel, extra="allow"):
    """docs/evidence.md lists the rest of its fields."""

    record_id: str
    timestamp: str
    decision_type: str
    market: dict[str, Any]
    memory: dict[str, Any] = Field(description="What was recalled at the time, and not what is known today.")
    risk: dict[str, Any]
    data_hash: str = Field(description="Empty while the account stands as failed. `account_fault` then says why.")


class RecordReply(AuditRecord):
    success: bool = True


class Trail(Success):
    count: int
    total: int = Field(description="Before the limit. /audit/export has all of them.")
    records: list[AuditRecord]
    error: str | None = None
    account_fault: str | None = Field(None, description="What was found, if the account stands as failed.")


class ChainEntry(BaseModel):
    sequence_num: int
    prev_hash: str | None = Field(description="Null: entries are the leaves of a tree, and not a chain.")
    data_hash: str
    chained_at: datetime


class CheckedEntry(Receipt):
    kind: str


class Verdict(Success):
    trade_id: str
    verified: bool
    match: bool
    stored_hash: str | None = Field(description="Of the trade as pages show it.")
    computed_hash: str | None = Field(description="Of the trade as the ledger gives it. Null if that is in doubt.")
    recomputed_hash: str | None
    differences: list[str]
    entries: list[CheckedEntry]
    checkpoint: str | None = Field(description="Each entry was proved to be in it.")
    chain_entry: ChainEntry | None
    account_fault: str | None = Field(description="What this check or another found, if the account has failed.")


class VenueCheck(BaseModel):
    name: str
    verdict: str = Field(description="agrees, differs, not_compared, or agreed, which may no longer hold.")
    as_of: datetime | None
    differences: list[str]
    unchecked: list[str]
    why_old: str
    is_stale: bool


class ChainVerdict(Success):
    verified: bool
    checked_count: int
    first_break_at: int | None
    reason: str | None
    connections: list[VenueCheck] = Field(description="The last comparison with each venue. It is no part of verified.")


class Proof(Success):
    checkpoint: str
    size: int
    key: str = Field(description="For comparison. Trust a key only if it reached you another way.")
    entry: str | None = None
    inclusion: list[str] | None = None
    consistency: list[str] | None = None
    epoch_index: int | None = Field(None, description="Of the entry that began this epoch, unless it is the first.")


_Stated = StrictBool | float | datetime | str | list[str] | None


class Restatement(BaseModel):
    subject: str = Field(description="trade, cash, rate or setting.")
    id: str = Field(description="A trade's or a cash movement's id, a rate's currency, or a setting's name.")
    trade_id: str = Field(description="Empty unless the subject is a trade.")
    kind: str = Field(description="changed, voided, merged, late, attributed or re-evaluated.")
    mode: str | None
    changes: dict[str, tuple[_Stated, _Stated]]
    net: dict[str, float] = Field(description="By currency, how far the net up to as_of has moved.")
    cash: dict[str, float] = Field(description="The same for deposits, withdrawals and transfers.")
    causes: list[str] = Field(description="The fills, funding and splits behind a trade's change.")


class Restated(Success):
    total: int
    restatements: list[Restatement]


@operation()
def get_decision_record(call: Call, request: RecordQuery) -> RecordReply:
    """One decision with its market, risk and memory context, its outcome and its hash."""
    check = check_row(call.account, request.trade_id, _BY_A_RECORD)
    if isinstance(check.row, Trade) and check.row.merged_into:
        check = check_row(call.account, trade_named(call.account, check.row.key).key, _BY_A_RECORD)
    for record in _checked_records(call, RecordFilters(), check.row.key if check.row else request.trade_id, check):
        return RecordReply(**record)
    raise NotFound(f"There is no trade {quoted(request.trade_id)}.", field="trade_id")


def _checked_records(call: Call, filters: RecordFilters, key: str, check: RowCheck) -> list[Record]:
    """Where the stored row differs from the ledger, the record is made from the ledger's."""
    records = Records(call.account, filters, call.account.last_index, key)
    if not check.faults:
        return list(records)
    if check.logged is None:
        raise Damaged(f"The account {call.account.name} failed its last check: {check.faults[0]}.")
    return [records.of(check.logged)]


@operation()
def export_audit_trail(call: Call, request: TrailQuery) -> Trail:
    """Decision records, newest first: why each decision was made, what was recalled, and how it ended."""
    records = Records(call.account, request, call.account.last_index, request.trade_id)
    if request.trade_id:
        check = check_row(call.account, request.trade_id, _BY_A_RECORD)
        found = [AuditRecord(**record) for record in _checked_records(call, request, request.trade_id, check)]
    else:
        found = [AuditRecord(**record) for record in records]
    error = f"There is no trade {quoted(request.trade_id)}." if request.trade_id and not found else None
    total = max(records.count(), len(found))
    return Trail(count=len(found), total=total, records=found, error=error, account_fault=records.fault or None)


@operation()
def verify_audit_hash(call: Call, request: Named) -> Verdict:
    """Check one trade: its decision, size, fills, outcome and runs against the ledger and its signed checkpoint."""
    check = TradeCheck(call.account, request.trade_id).run()
    if check.faults:
        mark_failed(call.account.name, check.faults[0], "the check of one trade")
    stored, computed = (row and data_hash(row) for row in (check.shown, check.logged))
    computed = None if check.faults and computed == stored else computed
    first = next(iter(check.entries), None)
    return Verdict(
        trade_id=request.trade_id,
        verified=not check.faults,
        match=not check.faults,
        stored_hash=stored,
        computed_hash=computed,
        recomputed_hash=computed,
        differences=check.faults[:100],
        entries=[CheckedEntry.of(entry.receipt, kind=entry.kind) for entry in check.entries],
        checkpoint=check.checkpoint and check.checkpoint.note,
        chain_entry=first
        and ChainEntry(
            sequence_num=first.index, prev_hash=None, data_hash=first.receipt.leaf_hash, chained_at=first.recorded_at
        ),
        account_fault=Integrity.of(call.account).fault or None,
    )


@operation()
def verify_audit_chain(call: Call, request: ChainQuery) -> ChainVerdict:
    """Check the account's whole ledger, its checkpoints and all that is shown. A large one takes minutes."""
    done = verify(call.account)
    place = re.search(r"\bentry (?:from )?(\d+)", done.fault)
    return ChainVerdict(
        verified=not done.fault,
        checked_count=done.size,
        first_break_at=place and place[1],
        reason=done.fault or None,
        connections=[VenueCheck.model_validate(one, from_attributes=True) for one in agreements_of(call.account)],
    )


@operation()
def get_proof(call: Call, request: ProofQuery) -> Proof:
    """A signed checkpoint of the whole log, and on request the proofs of RFC 6962 against it."""
    log_id, tree, proofs = call.account.log_id, Tree(call.account.log_id), dict[str, Any]()
    try:
        signed = checkpoints.sign(log_id)
        for name, value, most in (("index", request.index, signed.size - 1), ("since", request.since, signed.size)):
            if value is not None and value > most:
                raise Invalid(f"{name} is past the end of the log, which has {signed.size:,} entries.", field=name)
        if request.index is not None:
            proofs["inclusion"] = list(map(encoded, tree.inclusion_proof(request.index, signed.size)))
            proofs["entry"] = ledger.read(log_id, [request.index])[0].data.decode()
        if request.since:
            proofs["consistency"] = list(map(encoded, tree.consistency_proof(request.since, signed.size)))
        if (epoch := Epoch.of(call.account.log)).number > 1:
            proofs["epoch_index"] = epoch.index
    except Fault as fault:
        raise Conflict(f"Nothing is signed, because {fault}.", code="contradicted") from None
    if request.follower:
        note_fetch(call.account, signed, call.actor.name, token_id=call.actor.token_id)
    return Proof(
        checkpoint=signed.note, size=signed.size, key=str(VerifierKey(signed.origin, signing_key().public)), **proofs
    )


@operation()
def list_restatements(call: Call, request: RestatedQuery) -> Restated:
    """What was recorded after as_of and changes the figures up to it: trades, cash, rates and settings."""
    restated = Restatements(call.account, cast("Past", past.get()))
    listed = [
        vars(one) | {"id": one.key, "trade_id": one.key if one.subject == "trade" else "", "mode": one.mode or None}
        for one in restated[request.offset : request.offset + request.limit]
    ]
    return Restated(total=len(restated), restatements=[Restatement(**one) for one in listed])
