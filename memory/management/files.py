"""Keys and checkpoints that a person hands to a command."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from audit.proofs.note import Checkpoint, Unproven, VerifierKey
from memory.errors import Invalid
from memory.inputs.files import read_file

_MOST = 2**20


def _text(path: Path) -> str:
    """A shell may have changed its encoding, its line ends or its last line, none of which is signed."""
    data = read_file(path, _MOST)
    text = data.decode(json.detect_encoding(data), errors="replace")
    return text.replace("\r\n", "\n").strip() + "\n"


def _with_its_dash(note: str) -> str:
    """PowerShell reads output in the console's code page, which mangles the dash before a signature, and its space."""
    origin = re.escape(note.partition("\n")[0][:200])
    return re.sub(rf"(?m)^.{{0,12}}?(?={origin} \S+$)", "— ", note)


def key_from(given: str) -> VerifierKey:
    """The key itself, or a file that holds it."""
    try:
        return VerifierKey.parse(given)
    except Unproven as error:
        if len(given) < 4096 and os.path.isfile(given):  # noqa: PTH113 - Path raises for a long name
            with suppress(Unproven):
                return VerifierKey.parse(_text(Path(given)))
        raise Invalid(f"--key: {error}.") from None


def checkpoint_from(path: Path, public: bytes) -> Checkpoint:
    text = _text(path)
    with suppress(Unproven):
        return Checkpoint.opened(text, public)
    try:
        return Checkpoint.opened(_with_its_dash(text), public)
    except Unproven as error:
        raise Invalid(f"The checkpoint {path} was refused: {error}.") from None
