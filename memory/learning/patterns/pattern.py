"""One segment's finding, and what is said of it."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from memory.learning.patterns.observations import Observations, Segment, segment_name
from memory.learning.patterns.sequential import Finding
from memory.learning.patterns.sides import Sides
from memory.performance.frames import Column, Mask, moment_of

ESTABLISHED, TENTATIVE = "established", "tentative"
POSITIVE, NEGATIVE, NEUTRAL = "positive", "negative", "neutral"

_TYPES = {"strategy": "strategy_ranking", "direction": "direction_bias", "symbol": "symbol_fit"}
_LIMITED = {"strategy", "session", "symbol", "direction"}


def pattern_id(about: Segment) -> str:
    spelt = json.dumps(sorted((name, value.casefold()) for name, value in about.items()))
    return "PAT-" + hashlib.sha256(spelt.encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Pattern:
    dimension: str
    segment: Segment
    finding: Finding
    round: int  # how many findings of this segment were retired before it
    observations: Observations
    compared: Mask  # the observations whose value in the dimension is known; a finding's positions count these
    inside: Mask
    explained_by: Segment | None = None
    same_as: tuple[Segment, ...] = ()  # the other names of this finding: neither passes with the other held fixed

    @property
    def id(self) -> str:
        return pattern_id(self.segment)

    @property
    def cause_id(self) -> str | None:
        return pattern_id(self.explained_by) if self.explained_by else None

    @property
    def name(self) -> str:
        return segment_name(self.segment)

    @property
    def pattern_type(self) -> str:
        return _TYPES.get(self.dimension, f"{self.dimension}_effect")

    @property
    def is_retired(self) -> bool:
        return self.finding.retired is not None

    @property
    def status(self) -> str:
        return ESTABLISHED if self.finding.established is not None and not self.is_retired else TENTATIVE

    @property
    def confidence(self) -> float:
        """1 − a p-value that is corrected for every look and every segment. Nothing is left of it at retirement."""
        return 0 if self.is_retired else min(self.finding.confidence, 0.9999)

    @property
    def established_at(self) -> datetime | None:
        return self._time(self.finding.established)

    @property
    def retired_at(self) -> datetime | None:
        return self._time(self.finding.retired)

    @cached_property
    def sides(self) -> Sides:
        return self._sides(slice(self.finding.start, None))

    @property
    def evidence(self) -> Column:
        return self.sides.evidence

    @cached_property
    def at_discovery(self) -> Sides | None:
        found = self.finding.established
        return None if found is None else self._sides(slice(self.finding.start, found + 1))

    @cached_property
    def since(self) -> Sides | None:
        """The trades that closed after it was established, and so had no part in finding it."""
        return None if self.finding.established is None else self._sides(slice(self.finding.established + 1, None))

    @cached_property
    def kind(self) -> str:
        """Neutral if retired, or if it wins more often and earns less, or the reverse."""
        (_, own), (_, rest) = self.sides.rows
        rest = rest or 0
        if self.is_retired or (own is not None and own != rest and (own > rest) != self.finding.is_better):
            return NEUTRAL
        return POSITIVE if self.finding.is_better else NEGATIVE

    @property
    def mean(self) -> float:
        return self.sides.own.mean(self.sides.unit).value or 0

    @property
    def has_limit(self) -> bool:
        """Whether a limit can be narrowed to the segment."""
        return self.segment.keys() <= _LIMITED

    @property
    def description(self) -> str:
        return f"{self._finding_in_words} {self.derivation}".rstrip()

    @cached_property
    def derivation(self) -> str:
        """Says how many of the trades have the segment's label from candles, if any has."""
        if self.dimension not in ("regime", "volatility"):
            return ""
        counts = self.observations.trades["derived"].loc[self.evidence.index].value_counts()
        derived = sum(count for fields, count in counts.items() if self.dimension in str(fields).split())
        if not derived:
            return ""
        return f"The {self.dimension} of {derived:,} of its {len(self.evidence):,} trades was derived from candles."

    @property
    def _finding_in_words(self) -> str:
        if self.is_retired and self.at_discovery and self.since:
            since = (
                f"Since then they {self.since.compared}"
                if self.since.own.trades
                else "The rest have since drawn level."
            )
            return f"Retired, as it stopped holding. {self.name} had {self.at_discovery.compared} {since}"
        if self.explained_by:
            return f"{self.name} {self.sides.compared} {self.explanation}"
        if self.status == ESTABLISHED:
            names = " or ".join(map(_in_a_sentence, self.same_as))
            shared = f" The record cannot yet tell this from the result of {names}, so they are one finding."
            return f"{self.name} {self.sides.compared}{shared if names else ''}"
        alone = "" if self.sides.rest.trades else " There are no other trades to compare them with."
        return f"{self.name} {self.sides.compared}{alone} This is tentative, and may be luck."

    @property
    def explanation(self) -> str:
        if not self.explained_by:
            return ""
        cause = _in_a_sentence(self.explained_by)
        if self.same_as:
            return f"This is explained by {cause}: the record cannot yet tell the two apart, so they are one finding."
        return f"This is explained by {cause}: with those held fixed, luck could explain what is left."

    @property
    def recommendation(self) -> str:
        if self.explained_by:
            return f"Change no limit for this, and see the finding on {_in_a_sentence(self.explained_by)}."
        if self.status == TENTATIVE:
            return "Change no limit for this. Keep recording, and let more trades decide."
        if self.kind == NEUTRAL:
            return "Win rate and mean result disagree here, so judge these trades by their mean result."
        if self.kind == POSITIVE:
            return "Keep the same process and limits, and watch whether its record since discovery holds."
        if self.mean < 0 and self.has_limit:
            return "Keep a lower size limit on these trades while this holds, and review how they are decided."
        return "Review how these trades are decided, and consider a note or a limit that covers them."

    def _sides(self, part: slice) -> Sides:
        chosen = np.zeros_like(self.compared)
        chosen[np.flatnonzero(self.compared)[part]] = True
        return Sides(self.observations, chosen & self.inside, chosen & ~self.inside)

    def _time(self, position: int | None) -> datetime | None:
        if position is None:
            return None
        return moment_of(self.observations.trades["at"].to_numpy()[self.compared][position])


def _in_a_sentence(segment: Segment) -> str:
    name = segment_name(segment)
    return name if segment.keys() & {"strategy", "symbol"} else name[0].lower() + name[1:]
