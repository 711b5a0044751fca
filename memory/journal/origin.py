"""The origin gate: who started a trade, and so whether it may be learned from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from enum import StrEnum
from typing import NamedTuple

from memory.facts.actor import Actor
from memory.facts.base import Part
from memory.words import Domain, Market, Origin, Source, TokenKind


class Sign(StrEnum):
    BOT_TOKEN = "bot_token"  # noqa: S105
    MAGIC_NUMBER = "magic_number"
    AI_SOURCE = "ai_source"
    PROGRAM = "program"
    CONFIRMATION = "confirmation"
    SURFACE = "surface"
    ATTESTATION = "attestation"
    UNPROVEN_CLAIM = "unproven_claim"
    UNREADABLE = "unreadable"


class Evidence(Part):
    sign: str
    by: str = ""
    detail: str = ""


class Ruling(NamedTuple):
    origin: Origin
    domain: Domain
    reason: str


_AI_MARKERS: dict[str, str] = {
    Sign.BOT_TOKEN: "Recorded by the bot {by}.",
    Sign.MAGIC_NUMBER: "Carries the expert advisor's magic number {detail}.",
    Sign.PROGRAM: "Its file shows that {detail} placed it.",
    Sign.AI_SOURCE: "{by} named its source as {detail}.",
}
_MANUAL_PROOFS: dict[str, str] = {
    Sign.CONFIRMATION: "A person confirmed its preview; the assistant {by} {detail} the answer.",
    Sign.SURFACE: "The feed {by} shows that it was placed from {detail}.",
    Sign.ATTESTATION: "{by} attested that it was placed by hand.",
}
_DOUBTS: dict[str, str] = {
    Sign.UNREADABLE: "{detail} is not known, so it cannot show a manual origin.",
    Sign.UNPROVEN_CLAIM: "A manual source counts only from a feed token.",
}
_ELICITED = "A person confirmed its preview, when the server asked them through {by}."
_PERP_DOMAINS = {Origin.MANUAL: Domain.LEARNING, Origin.AUTOMATED: Domain.AUTOMATED}


@dataclass(frozen=True)
class FillEvidence:
    """What a trade's fills show. Of one that only closes, nothing counts but an AI marker."""

    evidence: Sequence[Evidence] = ()
    unproven: str = ""  # an opening fill that has no proof of its own
    mismatch: str = ""  # how they differ from the decision that they cite


_NO_FILLS = FillEvidence()


def is_marker(item: Evidence) -> bool:
    return item.sign in _AI_MARKERS


def is_proof(item: Evidence) -> bool:
    return item.sign in _MANUAL_PROOFS


def gate(market: str, evidence: Iterable[Evidence], fills: FillEvidence | None = None) -> Ruling:
    """Only perps are kept from learning. Elsewhere the origin is shown, so an agent has a memory too."""
    origin, reason = _origin(list(evidence), fills or _NO_FILLS)
    domain = _PERP_DOMAINS.get(origin, Domain.QUARANTINE) if market == Market.PERP else Domain.LEARNING
    return Ruling(origin, domain, reason)


def _origin(own: list[Evidence], fills: FillEvidence) -> tuple[Origin, str]:
    evidence = [*own, *fills.evidence]
    if marker := next(filter(is_marker, evidence), None):
        return Origin.AUTOMATED, _AI_MARKERS[marker.sign].format(**vars(marker))
    for item in evidence:
        if not is_proof(item) and item.sign != Sign.UNPROVEN_CLAIM:
            return Origin.UNKNOWN, f"Its evidence could not be read: {item.detail or item.sign}."

    # Proof of the trade covers fills that keep to its decision. Otherwise each needs its own.
    proofs = [] if fills.mismatch else list(filter(is_proof, own))
    proofs += [] if fills.unproven else filter(is_proof, fills.evidence)
    if proofs:
        is_elicited = (proofs[0].sign, proofs[0].detail) == (Sign.CONFIRMATION, "elicited")
        return Origin.MANUAL, (_ELICITED if is_elicited else _MANUAL_PROOFS[proofs[0].sign]).format(**vars(proofs[0]))
    if proof := next(filter(is_proof, own), None):
        return Origin.UNKNOWN, f"Its {proof.sign} does not cover its fills: {fills.mismatch}."
    if any(map(is_proof, evidence)):
        return Origin.UNKNOWN, f"Nothing shows who placed fill {fills.unproven}, though others were placed by hand."
    if evidence:
        return Origin.UNKNOWN, f"{evidence[0].by} called it manual, which only a broker's feed can show."
    return Origin.UNKNOWN, "Nothing shows who started it."


def caller_evidence(actor: Actor, sources: Iterable[str] = ()) -> list[Evidence]:
    is_unattended = actor.kind in (TokenKind.BOT, TokenKind.HOOK)
    evidence = [Evidence(sign=Sign.BOT_TOKEN, by=actor.name)] if is_unattended else []
    for source in dict.fromkeys(sources):
        if source not in Source.values:
            sign, detail = Sign.UNREADABLE, f"the source {source}"
        elif source.startswith("manual_"):
            sign, detail = Sign.SURFACE if actor.kind == TokenKind.FEED else Sign.UNPROVEN_CLAIM, Source(source).label
        else:
            sign, detail = Sign.AI_SOURCE, source
        evidence.append(Evidence(sign=sign, by=actor.name, detail=str(detail)))
    return evidence


def doubts(evidence: Iterable[Evidence]) -> list[str]:
    """Warnings for a caller whose evidence will not count as it may expect."""
    said = [_DOUBTS[item.sign].format(**vars(item)) for item in evidence if item.sign in _DOUBTS]
    return [text[0].upper() + text[1:] for text in dict.fromkeys(said)]


def program_evidence(program: str) -> list[Evidence]:
    return [Evidence(sign=Sign.PROGRAM, detail=program)]


def magic_evidence(magic: object) -> list[Evidence]:
    """A program may leave its magic number at 0, so 0 shows nothing either way."""
    if magic is None or magic == "":
        return []
    text = str(magic).strip()[:40]
    try:
        return [] if Decimal(text) == 0 else [Evidence(sign=Sign.MAGIC_NUMBER, detail=text)]
    except InvalidOperation:
        return [Evidence(sign=Sign.UNREADABLE, detail=f"the magic number {text}")]
