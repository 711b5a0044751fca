"""From bytes to text, whatever the encoding."""

import codecs
import re
from contextlib import suppress

from charset_normalizer import from_bytes

from memory.errors import Invalid

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_DECLARED = re.compile(rb"""<(?:meta|\?xml)[^>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# A terminal writes in its Windows code page. Naming these keeps the guess away from rarer encodings.
_CODE_PAGES = [
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "gb18030",
    "big5",
    "cp932",
    "cp949",
]
_NOT_ASCII = re.compile(rb"[^<>,;\t\r\n\"\x80-\xff]{0,40}[\x80-\xff][^<>,;\t\r\n\"]*")


def decode(data: bytes) -> str:
    if encoding := _unicode_form(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            raise Invalid(f"the file is damaged or cut short: byte {error.start} is not {encoding}") from None
    with suppress(UnicodeDecodeError):
        return data.decode()
    if declared := _DECLARED.search(data[:4096]):
        with suppress(LookupError, UnicodeError):
            return data.decode(declared[1].decode())
    return data.decode(_code_page(data), errors="replace")


def _unicode_form(data: bytes) -> str | None:
    if marked := next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None):
        return marked
    head = data[:2000]
    for encoding, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high_bytes.count(0) > len(high_bytes) * 0.6:
            return encoding
    return None


def _code_page(data: bytes) -> str:
    """Guessed from the cells that are not ASCII, since markup and numbers would drown them."""
    cells = dict.fromkeys(found[0] for found in _NOT_ASCII.finditer(data[:2_000_000]))
    sample = b"\n".join(list(cells)[:500])
    # Accents and symbols stand alone among ASCII letters. Other scripts come in runs.
    if not re.search(rb"[\x80-\xff]{3}", sample):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=_CODE_PAGES, threshold=0.5).best()
    return best.encoding if best else "cp1252"
