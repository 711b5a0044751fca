from typing import Any

from memory.facts.base import Amount, Fact, Moment, Part


class PricesRecorded(Fact):
    KIND = "prices.recorded"

    batch_id: str
    symbol: str
    source: str
    count: int
    intervals: list[int]
    first_at: Moment
    last_at: Moment
    digest: str
    spelt: str = ""  # the symbol as it was given, which release 0.1.0 did not keep


class PricesVoided(Fact):
    KIND = "prices.voided"

    batch_id: str
    reason: str


class ProfileSaved(Fact):
    KIND = "profile.saved"

    name: str
    version: int
    evaluator: str
    config: dict[str, str]
    dimension: str
    asset: str
    markets: list[str]
    horizon_hours: Amount
    min_age_hours: Amount
    primary: bool
    retired: bool


class PromotionDelegated(Fact):
    """Its actor lets the runner promote a profile's runs in their name, or stops that."""

    KIND = "promotion.delegated"

    profile: str
    always: bool


class MethodologySaved(Fact):
    KIND = "methodology.saved"

    name: str
    description: str
    version: int
    retired: bool


class ScoredFactor(Part):
    name: str
    raw: Amount | None = None
    normalized: Amount | None = None
    weight: Amount
    contribution: Amount | None = None
    quality: str
    missing_reason: str


class Score(Part):
    factors: list[ScoredFactor]
    value: Amount
    unit: str
    won: bool | None = None
    quality: str


class RunRecorded(Fact, Score):
    KIND = "run.recorded"
    IS_PLAIN = True

    subject: str
    hypothetical: bool
    basis: str
    profile: str
    version: int
    dimension: str
    horizon_hours: Amount
    primary: bool
    again: bool
    batches: list[str]
    snapshot: str  # JSON text


class RunPromoted(Fact):
    KIND = "run.promoted"
    IS_PLAIN = True

    run_id: str
    by: str


def run_id(index: int) -> str:
    return f"R-{index}"


def _first(name: str, evaluator: str, dimension: str, **changes: Any) -> ProfileSaved:
    usual = {"version": 1, "config": {}, "asset": "*", "markets": [], "horizon_hours": 24, "min_age_hours": 24}
    named = {"name": name, "evaluator": evaluator, "dimension": dimension, "primary": False, "retired": False}
    return ProfileSaved.model_validate(usual | named | changes)


_AGAINST_BITCOIN = {"config": {"benchmark": "BTCUSDT"}, "markets": ["spot", "perp"]}


def first_profiles() -> tuple[ProfileSaved, ...]:
    """Every account begins with these. They are part of what its first entry means, so they must never change."""
    return (
        _first("direction", "directional_return", "direction", primary=True),
        _first("excess", "directional_excess_return", "selection", **_AGAINST_BITCOIN),
        _first("hedged", "beta_adjusted_return", "alpha", **_AGAINST_BITCOIN),
        _first("net", "realised_net_pnl", "execution"),
    )
