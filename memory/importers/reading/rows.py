"""From a file to rows of cells, whether it is HTML, a workbook or delimited text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal

import lxml.etree
import lxml.html
from python_calamine import CalamineError, CalamineWorkbook

from memory.errors import Invalid, TooLarge

MAX_UNPACKED_BYTES = 1024 * 2**20
MAX_SHEET_CELLS = 50_000_000
MAX_SPAN = 50
MAX_RATIO = 200  # trade files pack about 10 to 1

ZIP = b"PK\x03\x04"

# A workbook's numbers and times have no spelling to get wrong, so they keep their type. So does what we work out.
Cell = str | float | Decimal | datetime

_DELIMITERS = ",;\t|"
# Fidelity leaves out the comma before the account's number in the rows of coins that were moved.
_LOST_COMMA = re.compile(r'^([\d/ ]{8,12},"Fidelity Crypto[^",\n]{0,40}") (?=\w+,)', re.MULTILINE)
_PROTECTED = re.compile(r'="(.*)"|\'([-+]?\d[^\']*)')
_CELL_NAME = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)""")


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[Cell]
    hidden: str = ""  # what an HTML row holds in a hidden cell
    tooltip: str = ""
    delimiter: str = ""  # with one, its number of cells may be an accident
    unterminated: bool = False  # the file ends in it

    def __getitem__(self, position: int | None) -> Cell:
        return self.cells[position] if position is not None and position < len(self.cells) else ""

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]

    def with_cell(self, position: int, cell: Cell) -> "Row":
        return replace(self, cells=[cell if at == position else one for at, one in enumerate(self.cells)])


def text_rows(text: str) -> Iterator[Row]:
    if "\x00" in text.rstrip("\x00"):
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise Invalid(f"line {line} has a NUL character, so the file is damaged or in no known format")
    if text.lstrip().startswith("<") and re.search(r"<(html|table)[\s>]", text[:20_000], re.IGNORECASE):
        return _html_rows(text)
    return _delimited_rows(_LOST_COMMA.sub(r"\1,", text.rstrip("\x00\x1a")))


def _tidy(text: str) -> str:
    text = text.replace("\u200b", "").replace("\ufeff", "").strip()
    # How spreadsheets are told to keep a value as text.
    if protected := _PROTECTED.fullmatch(text):
        return protected[1] or protected[2] or ""
    return text


def _html_rows(text: str) -> Iterator[Row]:
    lowered = text.lower()
    if lowered.rfind("<tr") > lowered.rfind("</table"):
        raise Invalid("it ends in the middle of a table, so it was cut short")
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    try:
        document = lxml.html.document_fromstring(text.encode(errors="replace"), parser=parser)
    except lxml.etree.LxmlError as error:
        raise Invalid(f"its HTML cannot be read: {error}") from None
    for number, tr in enumerate(document.iter("tr"), 1):
        cells: list[Cell] = []
        hidden = tooltip = ""
        for td in tr.iterchildren("td", "th"):
            content = _tidy(" ".join("".join(td.itertext()).split()))
            if "hidden" in td.get("class", "").split():
                hidden = hidden or content
                continue
            tooltip = tooltip or td.get("title", "")
            span = re.fullmatch(r"\s*([0-9]{1,9})\s*", td.get("colspan", ""))
            cells += [content] + [""] * (min(int(span[1]), MAX_SPAN) - 1 if span else 0)
        yield Row(number, cells, hidden, tooltip)


def _delimiter(text: str) -> str:
    """The delimiter that the file states in Excel's way, or else the one that its rows show."""
    if stated := re.match(r'"?sep=(.)"?\s*[\r\n]', text):
        return stated[1]
    sample = text[:20_000]
    if set(sample).intersection(_DELIMITERS) <= {","}:
        return ","
    import clevercsv  # here, because it takes half a second to load

    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return dialect.delimiter if dialect and dialect.delimiter else ","  # a single column has none


def _delimited_rows(text: str) -> Iterator[Row]:
    delimiter = _delimiter(text)
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            unterminated = source.tell() == len(text) and not text.endswith(("\n", "\r"))
            yield Row(line, [_tidy(cell) for cell in cells], delimiter=delimiter, unterminated=unterminated)
            line = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"row {line} is not valid CSV ({error}), or the file is in no known format") from None


def workbook_rows(data: bytes) -> Iterator[Row]:
    try:
        workbook = CalamineWorkbook.from_filelike(_in_utf8(data))
        sheets = [workbook.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in workbook.sheet_names]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise Invalid(f"it is a damaged workbook, or an archive in no known format ({error})") from None
    for sheet in sheets:
        for number, values in enumerate(sheet, 1):
            yield Row(number, [_workbook_cell(value) for value in values])


def _workbook_cell(value: object) -> Cell:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
    return float(value) if type(value) in (int, float) and isinstance(value, int | float) else _tidy(str(value))


def check_ratio(archive: zipfile.ZipFile, packed: int) -> None:
    most = min(max(packed * MAX_RATIO, 2**24), MAX_UNPACKED_BYTES)
    if sum(part.file_size for part in archive.infolist()) > most:
        raise TooLarge(f"it unpacks to more than {most // 2**20:,} MiB")


def _in_utf8(data: bytes) -> io.BytesIO:
    """MetaTrader writes a workbook's parts in UTF-16, which calamine cannot open."""
    rewritten = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(rewritten, "w") as target:
        parts = {part.filename: part for part in source.infolist()}
        check_ratio(source, len(data))
        for name, part in parts.items():
            content = source.read(part)
            if content.startswith((b"\xff\xfe", b"\xfe\xff")):
                text = re.sub(r"^(<\?xml[^>]*?)\s+encoding=.UTF-16.", r"\1", content.decode("utf-16"), flags=re.I)
                content = text.encode()
            _check_extent(content)
            target.writestr(name, content)
    rewritten.seek(0)
    return rewritten


def _check_extent(sheet: bytes) -> None:
    """calamine allocates the whole rectangle, so one far-off cell could take all the memory there is."""
    letters, last_row = set(), 0
    for cell in _CELL_NAME.finditer(sheet):
        letters.add(cell[1][:4])
        last_row = max(last_row, int(cell[2][:9]))
    widths = (sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in letters)
    if max(widths, default=0) * last_row > MAX_SHEET_CELLS:
        raise TooLarge(f"a sheet spans more than {MAX_SHEET_CELLS:,} cells")
