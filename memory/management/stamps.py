"""The roots that a checker names, and what verify_evidence prints of a pack's stamps."""

from pathlib import Path
from typing import Any

from cryptography import x509

from audit.proofs.stamp import LINE, NoLibrary, Stamp, verified_stamps
from memory.errors import Invalid
from memory.inputs.files import read_file
from memory.replay.packs import Contents

_MOST_BYTES = 2**20
_MOST_SHOWN = 10


def roots_from(path: Path) -> list[x509.Certificate]:
    """One certificate in DER, or any number in PEM."""
    data = read_file(path, _MOST_BYTES)
    try:
        if b"-----BEGIN" in data:
            return x509.load_pem_x509_certificates(data)
        return [x509.load_der_x509_certificate(data)]
    except (ValueError, x509.InvalidVersion):
        raise Invalid(f"--tsa-root: {path} is not a certificate in PEM or DER.") from None


def proved_by(contents: Contents, roots: list[x509.Certificate]) -> list[Stamp]:
    """With no root, nothing is proved. With one, it raises Unproven unless every stamp passes."""
    try:
        return verified_stamps(contents.summary, contents.checkpoint, roots) if roots else []
    except NoLibrary as error:
        raise Invalid(f"--tsa-root: {error}") from None


def as_json(contents: Contents, proved: list[Stamp]) -> dict[str, Any]:
    times = [{"entries": one.checkpoint.size, "existed_by": one.time} for one in proved]
    return {"stamps": {"count": _count(contents), "checked": bool(proved), "proved": times}}


def in_words(contents: Contents, proved: list[Stamp]) -> list[str]:
    if not proved:
        count = _count(contents)
        return [f"  Stamps: {count:,}, not checked. They prove no time without --tsa-root."] if count else []
    lines = [
        f"  Stamp: the first {one.checkpoint.size:,} entries existed by {one.time:%Y-%m-%d %H:%M:%S} UTC"
        for one in proved
    ]
    if len(lines) > _MOST_SHOWN:
        lines[1:-1] = [f"  Stamp: {len(lines) - 2:,} more were checked, and --json lists them"]
    if later := contents.checkpoint.size - proved[-1].checkpoint.size:
        lines.append(f"  No stamp covers the last {later:,} of the log's entries.")
    return lines


def _count(contents: Contents) -> int:
    return sum(name == LINE for name, _ in contents.summary)
