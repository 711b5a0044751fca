"""Profiles: saving a new version, and choosing those that score a trade."""

from collections.abc import Iterable
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from memory.errors import Invalid, Problem
from memory.evaluation.evaluators.registry import evaluator_named
from memory.evaluation.facts import ProfileSaved
from memory.facts.actor import Actor, Right
from memory.facts.rows import Rows
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.instruments.price_keys import price_key
from memory.models import Account, Profile

LONGEST_HOURS = 24 * 366


def _within_a_year(hours: Decimal) -> Decimal:
    if hours > LONGEST_HOURS:
        raise ValueError(f"must be at most {LONGEST_HOURS:,}")
    return hours


def _as_text(value: Any) -> Any:
    """The ledger holds numbers as text, and the evaluator's own schema reads them back."""
    return str(value).lower() if isinstance(value, int | float | Decimal) else value


class ProfileInput(Input):
    evaluator: fields.LowerLabel
    config: dict[fields.Label, Annotated[fields.Label, BeforeValidator(_as_text)]] = {}
    dimension: fields.LowerLabel = "direction"
    asset: fields.Symbol = "*"
    markets: Annotated[list[fields.Market], Field(max_length=10)] = []
    horizon_hours: Annotated[fields.Positive, AfterValidator(_within_a_year)] = Decimal(24)
    min_age_hours: Annotated[fields.NotNegative, AfterValidator(_within_a_year)] = Decimal(24)
    primary: bool = False
    retired: bool = False


class ProfileName(Input):
    name: fields.AccountName


def checked_profile(fields_: dict[str, Any]) -> ProfileInput:
    profile = ProfileInput.parse(fields_)
    evaluator = evaluator_named(profile.evaluator) if not profile.retired else None
    try:
        if evaluator:
            evaluator.config.parse(profile.config)
    except Problem as problem:
        raise Invalid(f"For {profile.evaluator}, the setting {problem.message}", field="config") from None
    return profile


def save_profile(*, account: Account, actor: Actor, name: str, changes: dict[str, Any]) -> Profile:
    """A change makes a new version. The runs of earlier versions stay as they are."""
    name = ProfileName.parse({"name": name}).name
    with writing(account, actor, Right.EDIT) as writer:
        earlier = writer.rows.get(Profile, name)
        stored = {field: getattr(earlier, field) for field in ProfileInput.model_fields} if earlier else {}
        profile = checked_profile(stored | changes)
        if not earlier or profile != ProfileInput.parse(stored):
            writer.record(ProfileSaved(name=name, version=earlier.version + 1 if earlier else 1, **dict(profile)))
        return writer.rows.require(Profile, name)


def active_profiles(account: Account, index: int | None = None) -> list[Profile]:
    return Rows.as_of(account, index).select(Profile, retired=False)


def chosen(profiles: Iterable[Profile], symbol: str, market: str) -> list[tuple[Profile, bool]]:
    """The most specific for each dimension and horizon, and whether it is the primary one, which comes first."""
    key = price_key(symbol)
    fitting = [
        profile
        for profile in profiles
        if (not profile.markets or market in profile.markets)
        and (fnmatchcase(symbol, profile.asset) or fnmatchcase(key, profile.asset) or key == price_key(profile.asset))
    ]
    # The latest change wins between equals.
    fitting.sort(
        key=lambda one: (len(one.asset.replace("*", "")), bool(one.markets), one.valid_from, one.key), reverse=True
    )
    primary = next((profile for profile in fitting if profile.primary), None)
    slots: dict[tuple[str, Decimal], Profile] = {}
    for profile in fitting:
        slots.setdefault((profile.dimension, profile.horizon_hours), profile)
    others = [(profile, False) for profile in slots.values() if profile is not primary]
    return [(primary, True), *others] if primary else others
