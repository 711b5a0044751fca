"""A file of trades or candles as it is given: its name, its bytes, and how to read it."""

import re
from pathlib import Path
from typing import Annotated, Literal

from memory.importers.reading.source import with_its_log
from memory.importers.reading.tables import Options
from memory.inputs import fields
from memory.inputs.files import read_file
from memory.inputs.schema import Input
from memory.inputs.zones import zone

MAX_FILE_BYTES = 256 * 2**20


class ReadingOptions(Input):
    timezone: fields.ZoneName | None = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"], fields.any_case()] | None = None
    symbol: fields.Symbol | None = None
    encoding: fields.Encoding | None = None

    def hints(self, currency: str) -> Options:
        timezone = zone(self.timezone) if self.timezone else None
        return Options(currency, timezone, self.date_order, self.symbol, self.encoding)


def safe_name(name: str) -> str:
    """As it is safe to store and print."""
    return re.sub("[\x00-\x1f\x7f\ud800-\udfff]", "?", name)


def named_bytes(path: Path) -> tuple[str, bytes]:
    return safe_name(path.name), with_its_log(path, read_file(path, MAX_FILE_BYTES), MAX_FILE_BYTES)
