"""The export of decision records, which is streamed and so is no operation."""

import json
import threading
import weakref
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import orjson
from django.http import StreamingHttpResponse

from memory.errors import Busy
from memory.facts.rows import chunks
from memory.inputs import fields
from memory.inputs.spreadsheets import as_text, csv_parts
from memory.models import Account
from memory.replay.records import RecordFilters, Records
from memory.selection.past import as_it_stood

TYPES = {"json": "application/json", "jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}
COLUMNS = (
    *("record_id", "kind", "trade_id", "timestamp", "agent_id", "model_version", "decision_type", "symbol"),
    *("direction", "strategy", "status", "mode", "origin", "domain", "signal_source", "confidence_score", "sealed"),
    *("breached", "entry_price", "exit_price", "exit_timestamp", "exit_reason", "pnl", "currency", "pnl_r"),
    *("hold_duration_minutes", "conditions", "filters", "indicators", "execution", "market", "market_context"),
    *("memory", "risk", "receipt", "data_hash"),
)

# An export holds one of the threads for downloads until its last byte, so some are left for other files.
AT_ONCE = 2
_running = threading.BoundedSemaphore(AT_ONCE)


class ExportQuery(RecordFilters):
    format: Annotated[Literal["json", "jsonl", "csv"], fields.any_case()] = "json"


class _Turn:
    """A response closes its content even if it never read it, which a generator would not notice."""

    def __init__(self, parts: Iterator[str | bytes]) -> None:
        if not _running.acquire(blocking=False):
            raise Busy("Two exports are running. Ask again when one has ended.")
        self._parts, self.close = parts, weakref.finalize(self, _running.release)

    def __iter__(self) -> Iterator[str | bytes]:
        yield from self._parts
        self.close()


def export(account: Account, query: ExportQuery, name_ending: str = "") -> StreamingHttpResponse:
    with as_it_stood(account, query.as_of) as then:
        records = Records(then, query, then.last_index)
        records.check_amounts()
        total = records.count()
    filename = f"{account.name}-audit{name_ending}.{query.format}"
    headers = download_headers(filename, records.fault) | {"X-Total-Count": str(total)}
    return StreamingHttpResponse(
        _Turn(_parts(records, query.format)), content_type=TYPES[query.format], headers=headers
    )


def download_headers(filename: str, fault: str) -> dict[str, str]:
    """A failed account says so in the file's name, which a person sees, and in a header, which a program can."""
    if not fault:
        return {"Content-Disposition": f'attachment; filename="{filename}"'}
    return {"Content-Disposition": f'attachment; filename="FAILED-CHECK-{filename}"', "X-Ledger-Check": "failed"}


def _parts(records: Records, kind: str) -> Iterator[str | bytes]:
    if kind == "csv":
        columns = (*COLUMNS, "account_fault") if records.fault else COLUMNS
        yield from csv_parts(columns, ([_cell(record[name]) for name in columns] for record in records))
    elif kind == "jsonl":
        yield from (b"\n".join(lines) + b"\n" for lines in chunks(map(_encode, records)))
    else:
        yield "["
        for number, lines in enumerate(chunks(map(_encode, records))):
            yield b",\n" * bool(number) + b",\n".join(lines)
        yield "]\n"


def _encode(value: Any) -> bytes:
    """In ASCII, since some readers break lines at characters other than a line feed."""
    try:
        if (encoded := orjson.dumps(value)).isascii():
            return encoded
    except TypeError:
        pass  # a context may hold an integer that is too long for it
    return json.dumps(value, separators=(",", ":")).encode()


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return _encode(value).decode()
    return as_text(value) if isinstance(value, str) else value
