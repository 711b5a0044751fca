"""The origin gate: who started a trade, and so whether it may be learned from."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from enum import StrEnum

from memory.facts.actor import Actor
from memory.facts.base import Part
from memory.words import Domain, Market, Origin, Source, TokenKind


class Sign(StrEnum):
    BOT_TOKEN = "bot_token"  # noqa: S105
    MAGIC_NUMBER = "magic_number"
    AI_SOURCE = "ai_source"
    ATTESTATION = "attestation"
    UNPROVEN_CLAIM = "unproven_claim"
    UNREADABLE = "unreadable"


class Evidence(Part):
    sign: str
    by: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Ruling:
    origin: Origin
    domain: Domain
    reason: str


_AI_MARKERS: dict[str, str] = {
    Sign.BOT_TOKEN: "Recorded by the bot {by}.",
    Sign.MAGIC_NUMBER: "Carries the expert advisor's magic number {detail}.",
    Sign.AI_SOURCE: "{by} named its source as {detail}.",
}
_MANUAL_PROOFS: dict[str, str] = {Sign.ATTESTATION: "{by} attested that it was placed by hand."}
_PERP_DOMAINS = {Origin.MANUAL: Domain.LEARNING, Origin.AUTOMATED: Domain.AUTOMATED}


def gate(market: str, evidence: Iterable[Evidence]) -> Ruling:
    """Only perps are kept from learning. Elsewhere the origin is shown, so an agent has a memory too."""
    origin, reason = _origin(list(evidence))
    domain = _PERP_DOMAINS.get(origin, Domain.QUARANTINE) if market == Market.PERP else Domain.LEARNING
    return Ruling(origin, domain, reason)


def _origin(evidence: list[Evidence]) -> tuple[Origin, str]:
    for item in evidence:
        if item.sign in _AI_MARKERS:
            return Origin.AUTOMATED, _AI_MARKERS[item.sign].format(**dict(item))
    for item in evidence:
        if item.sign not in _MANUAL_PROOFS and item.sign != Sign.UNPROVEN_CLAIM:
            return Origin.UNKNOWN, f"Its evidence could not be read: {item.detail or item.sign}."
    for item in evidence:
        if item.sign in _MANUAL_PROOFS:
            return Origin.MANUAL, _MANUAL_PROOFS[item.sign].format(**dict(item))
    if evidence:
        return Origin.UNKNOWN, f"{evidence[0].by} called it manual, which only a broker's feed can show."
    return Origin.UNKNOWN, "Nothing shows who started it."


def caller_evidence(actor: Actor, sources: Iterable[Source] = ()) -> list[Evidence]:
    evidence = [Evidence(sign=Sign.BOT_TOKEN, by=actor.name)] if actor.kind == TokenKind.BOT else []
    for source in sources:
        sign = Sign.UNPROVEN_CLAIM if source.startswith("manual_") else Sign.AI_SOURCE
        evidence.append(Evidence(sign=sign, by=actor.name, detail=source))
    return evidence


def magic_evidence(magic: object) -> list[Evidence]:
    """A program may leave its magic number at 0, so 0 shows nothing either way."""
    if magic is None or magic == "":
        return []
    text = str(magic).strip()[:40]
    try:
        return [] if Decimal(text) == 0 else [Evidence(sign=Sign.MAGIC_NUMBER, detail=text)]
    except InvalidOperation:
        return [Evidence(sign=Sign.UNREADABLE, detail=f"the magic number {text}")]
