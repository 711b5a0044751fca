"""Links to a block explorer. The address comes from the settings, and only a valid hash from the caller."""

import re

from django.conf import settings

# A 32-byte hash in hex, or a 64-byte signature in base 58. All zeros stands for no transaction.
_HASH = re.compile(r"(?!(0x)?0+$)((0x)?[0-9a-fA-F]{64}|[1-9A-HJ-NP-Za-km-z]{86,88})")


def explorer_url(venue: str | None, tx_hash: str | None) -> str | None:
    address: str | None = settings.EXPLORERS.get(venue or "")
    return address.replace("{hash}", tx_hash) if address and tx_hash and _HASH.fullmatch(tx_hash) else None


def link_warnings(venue: str | None, tx_hash: str | None) -> list[str]:
    if not tx_hash or explorer_url(venue, tx_hash):
        return []
    why = "it is no transaction hash" if venue in settings.EXPLORERS else "its venue has no explorer in the settings"
    return [f"A tx_hash was kept and gets no link: {why}."]
